import { isSyncSupport } from '../assembly/annotations';
import type { StackAssembly } from '../assembly/assembly';
import { UserError, messageOf } from '../base/errors';
import { ApiError } from '../cluster/api';
import { allFinished } from '../cluster/concurrency';
import { refOf } from '../cluster/objects';
import type { KubeObject } from '../k8s/kube-object';
import { idOf, titleOf } from '../k8s/manifest';
import { definedType, holdsOthers } from '../kinds/extensions';
import { podsOf, runsOnce } from '../kinds/pods';
import { healthOf, isStillRunning } from '../model/health';
import { isHook } from '../model/hooks';
import { type SyncStep, batchesOf } from '../model/steps';
import { type Applied, deleteAndReport } from './apply';
import { hasDeletePolicy, start } from './hooks';
import { describeRefusal } from './refusals';
import { inWave } from './schedule';
import type { Session } from './session';
import { untilHealthy } from './wait';

/** Runs the waves of one stack. */
export class Sync {
  readonly #hooks = new Map<KubeObject, KubeObject>();

  constructor(
    readonly session: Session,
    readonly stack: StackAssembly,
    /** The ids of objects to pass over, each with the reason. */
    readonly leftAlone: ReadonlyMap<string, string> = new Map(),
  ) {}

  /**
   * Applies a wave and waits for it. Argo CD does not wait for the last wave at all; we wait for its workloads, but
   * not for a load balancer or for what is suspended.
   */
  async runStep(step: SyncStep, { last = false, before = async () => {} } = {}): Promise<void> {
    await inWave(this.session, this.stack.name, step, async () => {
      await before();
      const failed = new AbortController();
      const failures: unknown[] = [];
      const fail = (error: unknown): void => {
        failures.push(error);
        failed.abort();
      };
      const waits: Promise<void>[] = [];
      for (const batch of batchesOf(step.manifests)) {
        if (failed.signal.aborted) break;
        const work = async (manifest: KubeObject): Promise<void> => {
          const applied = await this.#apply(manifest);
          if (!applied || (last && this.session.model.kindOf(manifest).external)) return;
          // A user's Job is left to end even when its neighbour fails, so that the next run does not meet it half way.
          const signal = runsOnce(manifest) && !isSyncSupport(manifest) ? undefined : failed.signal;
          const options = { signal, maySuspend: last && !isHook(manifest), fresh: applied.status === 'created' };
          const wait = untilHealthy(this.session, this.stack.name, applied.live, options).catch(fail);
          if (definedType(manifest)) await wait;
          else waits.push(wait);
        };
        await Promise.all(batch.map((manifest) => work(manifest).catch(fail)));
      }
      await Promise.all(waits);
      if (failures.length === 0) return;
      throw (
        failures.find((error) => !(error instanceof UserError)) ??
        new UserError([...new Set(failures.map(messageOf))].join('\n'))
      );
    });
  }

  /** Follows the delete policies. As in Argo CD, they depend on the result of the whole sync. */
  async cleanUp(policy: 'HookSucceeded' | 'HookFailed'): Promise<void> {
    const remove = async ([hook, started]: [KubeObject, KubeObject]): Promise<void> => {
      const live = hasDeletePolicy(hook, policy) ? await this.session.objects.get(refOf(started)) : undefined;
      if (live && !isStillRunning(live)) await deleteAndReport(this.session, this.stack.name, live);
    };
    await allFinished([...this.#hooks].map(remove));
  }

  /** Deletes every hook that has run, whatever its policy. */
  async removeHooks(): Promise<void> {
    const hooks = [...this.#hooks.values()].filter((live) => !holdsOthers(live));
    await allFinished(hooks.map((live) => deleteAndReport(this.session, this.stack.name, live)));
    this.#hooks.clear();
  }

  async #apply(manifest: KubeObject): Promise<Applied | undefined> {
    const { session, stack } = this;
    const subject = { stack: stack.name, object: refOf(manifest) };
    if (this.leftAlone.has(idOf(manifest))) {
      session.say(subject, 'unchanged', this.leftAlone.get(idOf(manifest)));
      return undefined;
    }
    try {
      await session.objects.untilServed(subject.object);
      const applied = await start(session, stack, manifest);
      if (isHook(manifest)) this.#hooks.set(manifest, applied.live);
      for (const hold of ['paused', 'suspend']) {
        if (!podsOf(manifest, session.model) || !applied.live.spec[hold] || manifest.spec[hold]) continue;
        session.warn(`${titleOf(manifest)} has spec.${hold} on the cluster and not in dist/, so it starts no new pod`);
      }
      const old = applied.status === 'unchanged' && runsOnce(manifest) && healthOf(applied.live)?.state === 'degraded';
      const attached = applied.status === 'attached' ? 'it was running already' : undefined;
      const note = old ? 'it failed earlier; delete it to run it again' : attached;
      session.say({ stack: stack.name, object: refOf(applied.live) }, applied.status, note);
      return applied;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const message = describeRefusal(manifest, error);
      session.say(subject, 'failed', message.slice(titleOf(manifest).length + 2));
      throw new UserError(message);
    }
  }
}
