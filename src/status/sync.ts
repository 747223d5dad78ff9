// Where a sync is, and what holds it up or made it fail.
import { isCreatedOnce, partOf } from '../assembly/annotations';
import type { StackAssembly } from '../assembly/assembly';
import { type ObjectCause, type WaveRef, waveRefOf } from '../cluster/events';
import { idOfRef } from '../cluster/objects';
import { idOf, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { isCustom } from '../kinds';
import type { Kind } from '../kinds/kind';
import { isHook } from '../model/hooks';
import { stepsOf } from '../model/steps';
import { type Operation, type ResourceEntry, hasFailed, refOfEntry } from './application';
import { REFUSAL, fixFor } from './fixes';
import { type Verdict, short } from './verdict';
import type { Workloads } from './workloads';

function manifestOf({ manifests }: StackAssembly, entry: ResourceEntry): Manifest | undefined {
  const id = idOfRef(refOfEntry(entry));
  const isGenerated = ({ kind, metadata }: Manifest): boolean =>
    kind === entry.kind && !metadata.name && entry.name.startsWith(metadata.generateName!);
  return manifests.find((manifest) => idOf(manifest) === id) ?? manifests.find(isGenerated);
}

function waveOf(stack: StackAssembly, entries: readonly ResourceEntry[]): WaveRef | undefined {
  const known = entries.map((entry) => ({ phase: entry.syncPhase, manifest: manifestOf(stack, entry) }));
  const step = stepsOf(stack.manifests).find((step) =>
    known.some(({ phase, manifest }) => phase === step.phase && step.manifests.includes(manifest!)),
  );
  return step && waveRefOf(step);
}

/** One sync of a stack. */
export class SyncReading {
  constructor(
    readonly stack: StackAssembly,
    readonly operation: Operation,
    readonly workloads: Workloads,
  ) {}

  get #application(): string {
    return this.stack.application!.metadata.name!;
  }

  get #awaited(): ResourceEntry[] {
    return this.operation.resources.filter(({ hookPhase }) => hookPhase === 'Running');
  }

  /** The stacks that its running hooks wait for. */
  get awaitedStacks(): string[] {
    const hooks = this.#awaited.flatMap((entry) => manifestOf(this.stack, entry) ?? []);
    const waits = hooks.filter((hook) => partOf(hook) === 'stack-wait');
    const env: { name: string; value: string }[] = waits.flatMap(({ spec }) => spec.template.spec.containers[0].env);
    return env.filter(({ name }) => name === 'STACK').map(({ value }) => value);
  }

  /** Shows the logs of hooks that have ended, since a short one may never be seen running. */
  async showEndedHooks(shown: Set<string>): Promise<void> {
    for (const entry of this.operation.resources) {
      const key = `${this.stack.name} ${this.operation.revision} ${entry.name}`;
      if (!entry.hookType || entry.hookPhase !== 'Succeeded' || shown.has(key)) continue;
      shown.add(key);
      await this.workloads.inspect(this.stack.name, refOfEntry(entry), { withLog: true });
    }
  }

  async running(): Promise<Verdict> {
    const { stack, operation } = this;
    if (operation.resources.some(hasFailed) || /Retrying attempt/.test(operation.message)) {
      const { message, objects, wave } = await this.failed();
      const next = /Retrying attempt/.test(operation.message) ? '; Argo CD will try again' : '';
      return { state: 'syncing', message: `${message}${next}`, objects, wave };
    }
    const causes = await Promise.all(this.#awaited.map((entry) => this.#causeOf(entry)));
    const objects = causes.flatMap((cause) => cause ?? []);
    const wave = waveOf(stack, this.#awaited) ?? waveOf(stack, operation.resources.slice(-1));
    // A Job that has failed holds nothing up: Argo CD is about to notice. A pod that fails its probe may be slow to start.
    const reasons = objects.flatMap(({ problems = [] }) => problems.map(({ reason }) => reason));
    const isStuck = reasons.some((reason) => reason !== 'exit' && reason !== 'probe');
    const message = `the sync of ${short(operation.revision)} is ${isStuck ? 'stuck' : 'running'}`;
    const doubt = isStuck ? 'that takes a commit' : reasons.includes('probe') && 'the app needs a fix to become ready';
    const fix = doubt ? `if ${doubt}, push it and then ${terminate(this.#application)}` : undefined;
    // A Job has a deadline of its own, and may rightly run for hours.
    const atWork = !isStuck && this.#awaited.some((entry) => this.#kindOf(entry).runs === 'once');
    const pruning = this.#awaited.length === 0 && /waiting for/.test(operation.message) ? `: ${operation.message}` : '';
    return {
      state: 'syncing',
      message: message + pruning,
      fix,
      wave,
      objects,
      patienceMs: atWork ? Infinity : undefined,
    };
  }

  async failed(): Promise<Verdict> {
    const { stack, operation } = this;
    const entries = operation.resources.filter(hasFailed);
    const causes = await Promise.all(entries.map((entry) => this.#causeOf(entry)));
    const objects = causes.flatMap((cause) => cause ?? []);
    const messages = [operation.message, ...entries.map(({ message }) => message ?? '')];
    const isRefused = messages.some((message) => REFUSAL.test(message));
    const what = `the sync of ${short(operation.revision)}`;
    return {
      state: isRefused ? 'refused' : 'failed',
      message: `${isRefused ? `the AppProject refused ${what}` : `${what} failed`}${objects.length > 0 ? '' : `: ${operation.message}`}`,
      fix: fixFor(messages) ?? this.#wayOut(entries),
      wave: isRefused ? undefined : waveOf(stack, entries),
      objects,
      patienceMs: 0,
    };
  }

  #kindOf(entry: ResourceEntry): Kind {
    return this.workloads.kinds.of(typeOf(refOfEntry(entry)));
  }

  #wayOut(entries: readonly ResourceEntry[]): string {
    const again = `"argocd app sync ${this.#application}"`;
    const manifests = entries.flatMap((entry) => manifestOf(this.stack, entry) ?? []);
    if (manifests.some((manifest) => partOf(manifest) === 'task' && !isHook(manifest)))
      return `a failed on-change Task never runs again: change it, or delete its Job and run ${again}`;
    if (manifests.some(isCreatedOnce))
      return `a chart's install Job is created only once: push the fix, delete the Job and run ${again}`;
    const warning = entries.some(({ syncPhase }) => syncPhase !== 'PostSync')
      ? '; do not sync one object, since self-heal would then apply and prune the rest, whatever has failed'
      : '';
    return `push a fix, or try again with ${again}${warning}`;
  }

  async #causeOf(entry: ResourceEntry): Promise<ObjectCause | undefined> {
    const object = refOfEntry(entry);
    const { message = '' } = entry;
    if (entry.status === 'SyncFailed') return { object, message };
    const found = await this.workloads.inspect(this.stack.name, object, { withLog: true });
    if (found?.state === 'missing' && hasFailed(entry))
      return {
        object,
        message: `${message}; it has since been deleted, with its log, which "status --wait" shows during a sync`,
      };
    if (found && (found.state !== 'healthy' || !hasFailed(entry))) {
      const { state, ...cause } = found;
      return state === 'healthy' ? undefined : cause;
    }
    if (hasFailed(entry)) return { object, message };
    const kind = this.#kindOf(entry);
    const doubt = doubtAbout(kind);
    // Until Argo CD next looks, everything that it has just applied counts as running.
    const mayHaveHealth = kind.health || isCustom(typeOf(object));
    const named = mayHaveHealth && this.operation.message.includes(`/${entry.kind}/${entry.name}`);
    return doubt || named || kind.template ? { object, message: doubt ?? 'not yet healthy' } : undefined;
  }
}

/** Why an object whose health we do not read may be what Argo CD waits for. */
export function doubtAbout({ unhealthyBecause, bindsOnUse }: Kind): string | undefined {
  return (
    unhealthyBecause ??
    (bindsOnUse ? 'is healthy only once it is bound, which takes a StorageClass and a pod' : undefined)
  );
}

export const terminate = (application: string): string =>
  `end the sync with "argocd app terminate-op ${application}", since it blocks newer commits`;
