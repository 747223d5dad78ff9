import { isRecord, partOf } from '../assembly/annotations';
import type { StackAssembly } from '../assembly/assembly';
import { cached } from '../base/data';
import { UserError } from '../base/errors';
import { ignoring } from '../cluster/api';
import { allFinished } from '../cluster/concurrency';
import { idOfRef, refOf } from '../cluster/objects';
import type { KubeObject } from '../k8s/kube-object';
import { isNamespace } from '../kinds/core';
import { isStorage } from '../kinds/storage';
import { applicationHasOption } from '../model/applications';
import { exclusivesOf } from '../model/fate';
import { SYNC_PHASES, isHook } from '../model/hooks';
import { earlierStacksOf } from '../model/stack-order';
import { type SyncStep, stepsOf } from '../model/steps';
import { isEntryOf } from './attribution';
import { showChanges, showDeletions } from './dry-run';
import { awaitEarlierTasks } from './hooks';
import { type Entry, type Inventory, locationKey } from './inventory';
import {
  type Leftover,
  deleteWave,
  deletionsAmong,
  describeLeftover,
  inReverseWaves,
  keepLeftovers,
  leftoversOf,
  stacksByObject,
} from './leftovers';
import { createNamespace, namespaceOf, namespaceRef, obstacleTo } from './namespaces';
import { Preflight } from './preflight';
import { isAnonymous } from './repository';
import { announce, runStacks } from './schedule';
import type { Session } from './session';
import { type Survey, namespacesOf, survey } from './survey';
import { mayShareHosts, untilSwitchedOver } from './switch-over';
import { Sync } from './sync';

/** Applies a stage's stacks wave by wave, and prunes what has left them. Throws a UserError if any fails. */
export async function deploy(session: Session): Promise<void> {
  await new Deployment(session, await survey(session)).run();
}

class Deployment {
  readonly #preflight: Preflight;
  readonly #leftovers = new Map<Inventory, Leftover[]>();
  readonly #deletions = new Map<Leftover, Promise<void>>();
  /** Stacks that have left dist/ are pruned only by a deploy of the whole stage. */
  readonly #departed: readonly Inventory[];

  constructor(
    readonly session: Session,
    readonly found: Survey,
  ) {
    this.#preflight = new Preflight(session, found.attribution);
    this.#departed = session.options.stacks.length === 0 ? found.departed : [];
  }

  get #allLeftovers(): Leftover[] {
    return [...this.#leftovers.values()].flat();
  }

  async run(): Promise<void> {
    const { session, found } = this;
    await this.#examine();
    if (session.options.dryRun) return this.#show();
    this.#preflight.conclude('Nothing was changed.');
    await this.#confirm();
    this.#announce();

    await this.#createNamespaces();
    const earlier = earlierStacksOf(session.options.stage);
    await runStacks(
      session,
      found.stacks.map((stack) => ({
        name: stack.name,
        after: earlier.get(stack.name)!,
        run: () => this.#sync(stack),
      })),
    );
    await runStacks(
      session,
      this.#departed.map((inventory) => ({
        name: inventory.name,
        after: [],
        run: () => this.#pruneRemovedStack(inventory),
      })),
    );
    if (session.options.takeOver) await this.#dropEmptiedInventories();
  }

  async #examine(): Promise<void> {
    const { session, found } = this;
    const { stage } = session.options;
    const preflight = this.#preflight;
    const staying = stacksByObject(stage.stacks);
    const policy = { action: 'Prune', staying, attribution: found.attribution } as const;
    for (const inventory of [...found.recorded.values(), ...this.#departed]) {
      const own = found.departed.includes(inventory) ? undefined : inventory.name;
      const gone = inventory.entries.filter((entry) => own === undefined || staying.get(idOfRef(entry))?.name !== own);
      const leftovers = await leftoversOf(session, inventory.name, gone, policy);
      this.#leftovers.set(inventory, leftovers);
      await preflight.checkLeftovers(leftovers);
    }
    preflight.checkDistIsWhole(this.#allLeftovers, stage.stacks);
    for (const [name, state] of found.namespaces) {
      if (state !== 'present') preflight.add(await obstacleTo(session, name, state, this.#mayCreate(name)));
    }
    for (const stack of found.stacks) {
      const skipped = stage.stacks.filter(
        (other) => stack.dependsOn.includes(other.name) && !found.stacks.includes(other),
      );
      for (const earlier of skipped) await preflight.checkDependency(stack, earlier);
    }
    await this.#check((namespace) => (found.namespaces.get(namespace) ?? 'present') === 'present');
    for (const { name, manifests, stubs } of found.stacks) {
      if (manifests.length === 0 && !stubs?.length) session.warn(`stack ${name} has no objects in dist/`);
    }
    this.#warnOfUnknownStacks();
  }

  /** Warns of stacks with no known repository that may be ours, because one of ours is new or has their name. */
  #warnOfUnknownStacks(): void {
    const { session, found } = this;
    const { stage, stacks: named } = session.options;
    const isNew = found.recorded.size < found.stacks.length;
    for (const other of found.others) {
      const { name, namespace } = other;
      const namesake = stage.stacks.find((stack) => stack.name === name);
      const hasMoved = named.length === 0 && namesake && namesake.namespace !== namespace;
      const wasPeer = [...found.recorded.values()].some(
        ({ peers }) => !namesake && peers.some((peer) => locationKey(peer) === locationKey(other)),
      );
      if (!isAnonymous(other.repository) || !(isNew || hasMoved || wasPeer)) continue;
      const fix = namesake ? 'with the dist/ that put it there' : `with "destroy ${stage.name} ${name} --take-over"`;
      session.warn(
        `namespace ${namespace} holds a stack ${stage.name}/${name} that may be another repository's, so it is not pruned; if it is yours and not wanted, remove it ${fix}`,
      );
    }
  }

  /** Deletes the inventories whose objects have all been taken over, as after the App has been renamed. */
  async #dropEmptiedInventories(): Promise<void> {
    const { others, stacks, inventories } = this.found;
    const manifests = stacks.flatMap((stack) => stack.manifests);
    const isTaken = (entry: Entry): boolean => manifests.some((manifest) => isEntryOf(entry, manifest));
    for (const other of others) {
      if (other.entries.length > 0 && other.entries.every(isTaken))
        await inventories.delete(other).catch(ignoring(403));
    }
  }

  /** Checks the objects in some namespaces. Rights in a namespace can be known only once it exists. */
  async #check(isDue: (namespace: string) => boolean): Promise<void> {
    const checks = this.found.stacks.flatMap((stack) => {
      const manifests = stepsOf(stack.manifests, [...SYNC_PHASES, 'SyncFail']).flatMap((step) => step.manifests);
      const due = manifests.filter((manifest) => isDue(namespaceOf(manifest) ?? ''));
      const inventory = this.found.inventories.refOf(stack);
      const own = due.map((manifest) => this.#preflight.check(stack, manifest));
      return isDue(stack.namespace) ? [...own, this.#preflight.require(['create', 'patch'], inventory)] : own;
    });
    await allFinished(checks);
  }

  /** Whether Argo CD would create the namespace: it is in dist/, or an Application asks for it. */
  #mayCreate(name: string): boolean {
    const asksForIt = ({ namespace, application }: StackAssembly): boolean =>
      namespace === name && (!application || applicationHasOption(application, 'CreateNamespace=true'));
    return this.#manifestOf(name) !== undefined || this.found.stacks.some(asksForIt);
  }

  #manifestOf(namespace: string): KubeObject | undefined {
    const manifests = this.session.options.stage.stacks.flatMap((stack) => stack.manifests);
    return manifests.find((manifest) => isNamespace(manifest) && manifest.metadata.name === namespace);
  }

  async #confirm(): Promise<void> {
    const { stage, confirm } = this.session.options;
    // Each release supersedes some copies, gates and hooks, and to delete those loses nothing.
    const deletions = deletionsAmong(this.#allLeftovers).filter(
      ({ live }) => !isRecord(live) && !(partOf(live) && isHook(live)),
    );
    const prune =
      deletions.length > 0 &&
      `delete ${deletions.length === 1 ? '1 object that has' : `${deletions.length} objects that have`} left dist/`;
    if (!stage.production && !prune) return;
    const target = `Deploy to ${stage.production ? 'the production stage' : 'stage'} ${stage.name}`;
    await confirm(prune ? `${target}, and ${prune}` : target, deletions.map(describeLeftover));
  }

  #announce(): void {
    const stacks = this.found.stacks.map((stack) => ({ name: stack.name, waves: stepsOf(stack.manifests) }));
    announce(this.session, 'deploy', [...stacks, ...this.#departed.map(({ name }) => ({ name, waves: [] }))]);
  }

  async #show(): Promise<void> {
    const { session, found } = this;
    this.#announce();
    for (const [name, stack] of this.#missingNamespaces()) {
      if (this.#manifestOf(name) || !this.#mayCreate(name)) continue;
      session.reporter.emit({ type: 'diff', stack, object: namespaceRef(name), action: 'create', changes: [] });
    }
    for (const stack of found.stacks) await showChanges(this.#preflight, stack, stepsOf(stack.manifests));
    await showDeletions(session, this.#allLeftovers);
    this.#preflight.conclude('A deploy would be refused.');
  }

  /** Each with a stack that needs it. */
  #missingNamespaces(): Map<string, string> {
    const all = this.found.stacks.flatMap((stack) => namespacesOf(stack).map((name) => [name, stack.name] as const));
    return new Map(all.filter(([name]) => this.found.namespaces.get(name) !== 'present'));
  }

  async #createNamespaces(): Promise<void> {
    const missing = this.#missingNamespaces();
    await allFinished(
      [...missing].map(([name, stack]) => createNamespace(this.session, stack, name, this.#manifestOf(name))),
    );
    await this.#check((namespace) => missing.has(namespace));
    this.#preflight.conclude(
      `Nothing was changed, except that ${[...missing.keys()].join(', ')} now exist${missing.size === 1 ? 's' : ''}.`,
    );
  }

  async #sync(stack: StackAssembly): Promise<void> {
    const { session, found } = this;
    const recorded = found.recorded.get(stack.name);
    const leftovers = (recorded && this.#leftovers.get(recorded)) ?? [];
    const peers = [...session.options.stage.stacks, ...found.departed];
    const record = (rest: readonly Leftover[]): Promise<void> => {
      const entries = [...rest.map(({ entry }) => entry), ...stack.manifests.map(refOf)];
      return found.inventories.write({ name: stack.name, namespace: stack.namespace, entries, peers });
    };
    await record(leftovers);

    const sync = new Sync(session, stack, this.#preflight.leftAlone);
    const steps = stepsOf(stack.manifests);
    const waves = steps.filter(({ phase }) => phase !== 'PostSync');
    try {
      for (const step of waves) {
        const last = step.phase === 'Sync' && step === waves.at(-1);
        await sync.runStep(step, { last, before: () => this.#makeWayFor(stack, step) });
      }
      const due = deletionsAmong(leftovers).filter((leftover) => !this.#deletions.has(leftover));
      await untilSwitchedOver(
        session,
        stack,
        due.map(({ live }) => live),
      );
      await this.#prune(leftovers);
      if (leftovers.length > 0) await record(leftovers.filter(({ fate }) => fate === 'keep' || fate === 'moved'));
      for (const step of steps.slice(waves.length)) await sync.runStep(step);
    } catch (error) {
      if (error instanceof UserError) await this.#afterFailure(sync);
      throw error;
    }
    await sync.cleanUp('HookSucceeded');
  }

  /** What goes wrong here has been shown, and must not hide the first failure. */
  async #afterFailure(sync: Sync): Promise<void> {
    const warn = (error: unknown): void => {
      if (!(error instanceof UserError)) throw error;
      this.session.warn(`${sync.stack.name}, after its failure: ${error.message}`);
    };
    const runHooks = async (): Promise<void> => {
      for (const step of stepsOf(sync.stack.manifests, ['SyncFail'])) await sync.runStep(step);
    };
    await runHooks().catch(warn);
    await sync.cleanUp('HookFailed').catch(warn);
  }

  /** Old objects serve until the new ones are ready, unless they hold what a new one needs. */
  async #makeWayFor(stack: StackAssembly, { manifests }: SyncStep): Promise<void> {
    const deletions = deletionsAmong(this.#allLeftovers);
    if (deletions.length === 0) return;
    const old = deletions.map(({ live }) => live);
    await awaitEarlierTasks(this.session, stack.name, manifests, old);
    const needed = new Set(manifests.flatMap((manifest) => exclusivesOf(manifest, this.session.model)));
    const inTheWay = deletions.filter(
      ({ live }) =>
        !mayShareHosts(live, this.session.model) &&
        exclusivesOf(live, this.session.model).some((thing) => needed.has(thing)),
    );
    await allFinished(
      inTheWay.map((leftover) => cached(this.#deletions, leftover, () => deleteWave(this.session, [leftover]))),
    );
  }

  async #prune(leftovers: readonly Leftover[]): Promise<void> {
    for (const [, wave] of inReverseWaves(leftovers.filter((leftover) => !this.#deletions.has(leftover)))) {
      await deleteWave(this.session, wave);
    }
    await keepLeftovers(this.session, leftovers);
  }

  /** Prunes a stack that has left dist/. Its inventory stays as long as claims do, for `destroy` to find them. */
  async #pruneRemovedStack(inventory: Inventory): Promise<void> {
    const { inventories } = this.found;
    const leftovers = this.#leftovers.get(inventory)!;
    const claims = leftovers.filter(({ fate, live }) => fate === 'keep' && isStorage(live));
    if (claims.length > 0) await inventories.write({ ...inventory, entries: leftovers.map(({ entry }) => entry) });
    await this.#prune(leftovers);
    if (claims.length > 0) await inventories.write({ ...inventory, entries: claims.map(({ entry }) => entry) });
    else await inventories.remove(inventory);
  }
}
