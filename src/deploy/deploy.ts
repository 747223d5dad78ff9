import type { StackAssembly } from '../assembly/assembly';
import { idOf } from '../k8s/manifest';
import { UserError } from '../k8s/user-error';
import { allFinished, cached } from './concurrency';
import { showChanges, showDeletions } from './dry-run';
import { outlastEarlierTasks } from './hooks';
import type { Inventory, Place } from './inventory';
import type { KubeObject } from './kube-object';
import {
  type Leftover,
  deleteWave,
  describeLeftover,
  doomedAmong,
  exclusivesOf,
  inReverseWaves,
  isStorage,
  leftoversOf,
  spare,
  stacksByObject,
} from './leftovers';
import { createNamespace, namespaceRef, obstacleTo } from './namespaces';
import { idOfRef, refOf } from './objects';
import { Preflight } from './preflight';
import { announce, runStacks } from './schedule';
import type { Session } from './session';
import { type Step, isNamespace, stepsOf } from './steps';
import { type Survey, namespacesOf, survey } from './survey';
import { Sync } from './sync';

/** Applies a stage's stacks wave by wave, and prunes what has left them. Throws a UserError if any fails. */
export async function deploy(session: Session): Promise<void> {
  await new Deployment(session, await survey(session)).run();
}

const stepsToRun = ({ manifests }: StackAssembly): Step[] => stepsOf(manifests, ['PreSync', 'Sync', 'PostSync']);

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
    this.#preflight = new Preflight(session);
    this.#departed = session.options.stacks.length === 0 ? found.departed : [];
  }

  async run(): Promise<void> {
    const { session, found } = this;
    await this.#examine();
    if (session.options.dryRun) return this.#show();
    this.#preflight.conclude('Nothing was changed.');
    await this.#confirm();
    this.#announce();

    await this.#createNamespaces();
    await runStacks(
      session,
      found.stacks.map((stack) => ({ name: stack.name, after: stack.dependsOn, run: () => this.#sync(stack) })),
    );
    await runStacks(
      session,
      this.#departed.map((inventory) => ({ name: inventory.name, after: [], run: () => this.#retire(inventory) })),
    );
  }

  async #examine(): Promise<void> {
    const { session, found } = this;
    const { stage } = session.options;
    const preflight = this.#preflight;
    const staying = stacksByObject(stage.stacks);
    for (const inventory of [...found.recorded.values(), ...this.#departed]) {
      const own = found.departed.includes(inventory) ? undefined : inventory.name;
      const gone = inventory.entries.filter((entry) => own === undefined || staying.get(idOfRef(entry))?.name !== own);
      const leftovers = await leftoversOf(session, inventory.name, gone, { action: 'Prune', staying });
      this.#leftovers.set(inventory, leftovers);
      await preflight.checkLeftovers(leftovers);
      // More likely a folder that was not copied than a wish to delete everything.
      if (
        doomedAmong(leftovers).length > 0 &&
        found.stacks.some(({ name, manifests }) => name === own && manifests.length === 0)
      ) {
        preflight.add(
          `stack ${own} has no objects in dist/; run "cdk8s-stages synth", or remove the stack with destroy`,
        );
      }
    }
    for (const [name, state] of found.namespaces) {
      if (state !== 'present') preflight.add(await obstacleTo(session, name, state));
    }
    for (const stack of found.stacks) {
      const skipped = stage.stacks.filter(
        (other) => stack.dependsOn.includes(other.name) && !found.stacks.includes(other),
      );
      for (const earlier of skipped) await preflight.checkDependency(stack, earlier);
      const creates =
        stack.application?.spec?.syncPolicy?.syncOptions?.includes('CreateNamespace=true') ?? !stack.application;
      if (!creates && found.namespaces.get(stack.namespace) !== 'present' && !this.#manifestOf(stack.namespace)) {
        preflight.add(
          `namespace ${stack.namespace} is not there, and the Application of ${stack.name} lacks CreateNamespace=true; make it first`,
        );
      }
    }
    await this.#check((namespace) => (found.namespaces.get(namespace) ?? 'present') === 'present');
    for (const { name, namespace } of found.strangers) {
      const fix = stage.stacks.some((stack) => stack.name === name)
        ? 'with the dist/ that put it there'
        : `with "destroy ${stage.name} ${name}"`;
      session.warn(
        `namespace ${namespace} holds a stack ${stage.name}/${name} that this dist/ does not; if it is yours and not wanted, remove it ${fix}`,
      );
    }
  }

  /** Checks the objects in some namespaces. Rights in a namespace can be known only once it exists. */
  async #check(isDue: (namespace: string) => boolean): Promise<void> {
    const checks = this.found.stacks.flatMap((stack) => [
      ...stepsOf(stack.manifests, ['PreSync', 'Sync', 'PostSync', 'SyncFail'])
        .flatMap((step) => step.manifests)
        .filter((manifest) =>
          isDue((isNamespace(manifest) ? manifest.metadata.name : manifest.metadata.namespace) ?? ''),
        )
        .map((manifest) => this.#preflight.check(stack, manifest)),
      ...(isDue(stack.namespace)
        ? [this.#preflight.require(['create', 'patch'], this.found.inventories.refOf(stack))]
        : []),
    ]);
    await allFinished(checks);
  }

  #manifestOf(namespace: string): KubeObject | undefined {
    const id = idOfRef(namespaceRef(namespace));
    return this.session.options.stage.stacks
      .flatMap(({ manifests }) => manifests)
      .find((manifest) => idOf(manifest) === id);
  }

  async #confirm(): Promise<void> {
    const { stage, confirm } = this.session.options;
    const doomed = doomedAmong([...this.#leftovers.values()].flat());
    const prune =
      doomed.length > 0 &&
      `delete ${doomed.length === 1 ? '1 object that has' : `${doomed.length} objects that have`} left dist/`;
    if (!stage.production && !prune) return;
    const target = `Deploy to ${stage.production ? 'the production stage' : 'stage'} ${stage.name}`;
    await confirm(prune ? `${target}, and ${prune}` : target, doomed.map(describeLeftover));
  }

  #announce(): void {
    const stacks = this.found.stacks.map((stack) => ({ name: stack.name, waves: stepsToRun(stack) }));
    announce(this.session, 'deploy', [...stacks, ...this.#departed.map(({ name }) => ({ name, waves: [] }))]);
  }

  async #show(): Promise<void> {
    const { session, found } = this;
    this.#announce();
    for (const [name, stack] of this.#missingNamespaces()) {
      if (this.#manifestOf(name)) continue;
      session.reporter.emit({ type: 'diff', stack, object: namespaceRef(name), action: 'create', changes: [] });
    }
    for (const stack of found.stacks) await showChanges(this.#preflight, stack, stepsToRun(stack));
    await showDeletions(session, [...this.#leftovers.values()].flat());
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
    const peers: Place[] = [...session.options.stage.stacks, ...found.departed];
    const record = (rest: readonly Leftover[]): Promise<void> => {
      const entries = [...rest.map(({ entry }) => entry), ...stack.manifests.map(refOf)];
      return found.inventories.write({ name: stack.name, namespace: stack.namespace, entries, peers });
    };
    await record(leftovers);

    const sync = new Sync(session, stack, this.#preflight.untouchable);
    const steps = stepsToRun(stack);
    const [waves, afterwards] = [
      steps.filter(({ phase }) => phase !== 'PostSync'),
      steps.filter(({ phase }) => phase === 'PostSync'),
    ];
    try {
      for (const step of waves) {
        const last = step.phase === 'Sync' && step === waves.at(-1);
        await sync.runStep(step, { last, before: () => this.#makeWayFor(stack, step) });
      }
      await this.#prune(leftovers);
      if (leftovers.length > 0) await record(leftovers.filter(({ fate }) => fate === 'keep' || fate === 'moved'));
      for (const step of afterwards) await sync.runStep(step);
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
  async #makeWayFor(stack: StackAssembly, { manifests }: Step): Promise<void> {
    const doomed = doomedAmong([...this.#leftovers.values()].flat());
    if (doomed.length === 0) return;
    await outlastEarlierTasks(
      this.session,
      stack.name,
      manifests,
      doomed.map(({ live }) => live),
    );
    const needed = new Set(manifests.flatMap(exclusivesOf));
    const inTheWay = doomed.filter(({ live }) => exclusivesOf(live).some((thing) => needed.has(thing)));
    await allFinished(
      inTheWay.map((leftover) => cached(this.#deletions, leftover, () => deleteWave(this.session, [leftover]))),
    );
  }

  async #prune(leftovers: readonly Leftover[]): Promise<void> {
    for (const [, wave] of inReverseWaves(leftovers.filter((leftover) => !this.#deletions.has(leftover)))) {
      await deleteWave(this.session, wave);
    }
    await spare(this.session, leftovers);
  }

  /** Prunes a stack that has left dist/. Its inventory stays as long as claims do, for `destroy` to find them. */
  async #retire(inventory: Inventory): Promise<void> {
    const { inventories } = this.found;
    const leftovers = this.#leftovers.get(inventory)!;
    const claims = leftovers.filter(({ fate, live }) => fate === 'keep' && isStorage(live));
    if (claims.length > 0) await inventories.write({ ...inventory, entries: leftovers.map(({ entry }) => entry) });
    await this.#prune(leftovers);
    if (claims.length > 0) await inventories.write({ ...inventory, entries: claims.map(({ entry }) => entry) });
    else await inventories.remove(inventory);
  }
}
