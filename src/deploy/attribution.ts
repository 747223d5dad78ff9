// Tells this repository's inventories and objects from those of other repositories with a stage of the same name.
import type { StageAssembly } from '../assembly/assembly';
import { refOf } from '../cluster/objects';
import type { KubeObject } from '../k8s/kube-object';
import { annotationOf, typeOf } from '../k8s/manifest';
import { type Entry, type Inventory, type StackLocation, locationKey } from './inventory';
import { REPOSITORY, ownersOf } from './ownership';
import { type Repository, describeRepository } from './repository';
import type { SessionOptions } from './session';

/** An entry of a cluster-scoped kind may have a namespace, which the cluster ignores. */
export function isEntryOf(entry: Entry, object: KubeObject): boolean {
  const { name, namespace } = refOf(object);
  const named = entry.name === name || entry.name === `${object.metadata.generateName}*`;
  return named && typeOf(entry) === typeOf(object) && (!namespace || entry.namespace === namespace);
}

const lists = ({ entries }: Inventory, object: KubeObject): boolean =>
  entries.some((entry) => isEntryOf(entry, object));

const names = ({ peers }: Inventory, location: StackLocation): boolean =>
  peers.some((peer) => locationKey(peer) === locationKey(location));

/**
 * The inventories that are this repository's. One that records its repository says so itself. One that does not counts
 * only if dist/ continues it, or if it and such an inventory were written as stacks of one stage. `vacant` are
 * the locations that are known to have no inventory any more.
 */
export function ownInventories(
  all: readonly Inventory[],
  stage: StageAssembly,
  repository: Repository,
  vacant: ReadonlySet<string>,
): Inventory[] {
  const proven = all.filter((inventory) => repository.whose(inventory.repository) === 'ours');
  const unknown = all.filter((inventory) => repository.whose(inventory.repository) === 'unknown');
  const locations = new Set(stage.stacks.map(locationKey));
  const manifests = stage.stacks.flatMap((stack) => stack.manifests);

  // A stage that has both lost and gained a stack looks just like another repository that shares one stack's name.
  const hasOtherStacks = ({ name, peers }: Inventory): boolean => {
    const inDist = (name: string): boolean => stage.stacks.some((stack) => stack.name === name);
    const lost = !inDist(name) || peers.some((peer) => !inDist(peer.name) && !vacant.has(locationKey(peer)));
    return lost && stage.stacks.some((stack) => stack.name !== name && !peers.some((peer) => peer.name === stack.name));
  };
  const isClaimOfDist = ({ uid, name }: Entry): boolean =>
    uid !== undefined &&
    manifests.some(({ spec, metadata }) => spec?.volumeClaimTemplates && name.includes(`-${metadata.name}-`));
  const isContinued = (inventory: Inventory): boolean =>
    locations.has(locationKey(inventory)) &&
    (proven.length === 0 || proven.some((own) => names(own, inventory) || names(inventory, own))) &&
    (manifests.some((manifest) => lists(inventory, manifest)) || inventory.entries.some(isClaimOfDist));

  const own = [...proven];
  const vouches = (other: Inventory, inventory: Inventory): boolean =>
    (!proven.includes(other) && other.repository === inventory.repository) ||
    other.peers.some(
      (peer) => locationKey(peer) === locationKey(inventory) && peer.repository === (inventory.repository ?? ''),
    );
  const isLinked = (inventory: Inventory): boolean =>
    own.some((other) => names(inventory, other) && vouches(other, inventory));
  const isOpen = (inventory: Inventory): boolean =>
    !hasOtherStacks(inventory) && !own.some((other) => locationKey(other) === locationKey(inventory));
  for (;;) {
    const next = unknown.find((inventory) => isOpen(inventory) && (isContinued(inventory) || isLinked(inventory)));
    if (!next) return own;
    own.push(next);
  }
}

/** Which live objects another repository deployed. */
export class Attribution {
  readonly #own: Inventory[];
  #others: readonly Inventory[];

  constructor(
    private readonly options: Pick<SessionOptions, 'stage' | 'stageNames' | 'repository'>,
    own: readonly Inventory[] = [],
    others: readonly Inventory[] = [],
  ) {
    this.#own = [...own];
    this.#others = others;
  }

  /** Counts an inventory as ours, since the user has named it. */
  accept(inventory: Inventory): void {
    this.#own.push(inventory);
    this.#others = this.#others.filter((other) => other !== inventory);
  }

  /** The other repository's stack that deployed an object, in the words of a message. */
  otherOwnerOf(live: KubeObject): string | undefined {
    const recorded = annotationOf(live, REPOSITORY);
    const owners = ownersOf(live);
    const whose = this.options.repository.whose(recorded);
    if (owners.length === 0 || whose === 'ours' || (whose === 'unknown' && this.#mayBeOurs(live))) return undefined;
    return `stack ${owners.join(' and ')} of ${describeRepository(recorded)}`;
  }

  #mayBeOurs(live: KubeObject): boolean {
    const { stage, stageNames, repository } = this.options;
    const owners = ownersOf(live).map((owner) => owner.split('/'));
    const stack = owners.find(([name]) => name === stage.name)?.[1];
    if (stack === undefined) return repository.isAnonymous || owners.some(([name]) => stageNames.includes(name!));

    const recorded = annotationOf(live, REPOSITORY);
    const rivals = this.#others.filter((inventory) => inventory.name === stack && lists(inventory, live));
    if (recorded !== undefined && rivals.some((inventory) => inventory.repository === recorded)) return false;
    if (this.#own.some((inventory) => lists(inventory, live))) return true;
    // No inventory lists what destroy kept.
    return rivals.length === 0 && [...stage.stacks, ...this.#own].some(({ name }) => name === stack);
  }
}
