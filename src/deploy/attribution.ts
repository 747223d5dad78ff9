// Tells this repository's inventories and objects from those of other repositories with a stage of the same name.
import type { StageAssembly } from '../assembly/assembly';
import { refOf } from '../cluster/objects';
import type { KubeObject } from '../k8s/kube-object';
import { annotationOf, typeOf } from '../k8s/manifest';
import { type Entry, type Inventory, locationKey } from './inventory';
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

/**
 * Whether an inventory is this repository's. One that records no repository is, if dist/ has its stack and one of its
 * objects.
 */
export function isOwnInventory(inventory: Inventory, stage: StageAssembly, repository: Repository): boolean {
  if (inventory.repository !== undefined) return !repository.isOther(inventory.repository);
  const stack = stage.stacks.find((location) => locationKey(location) === locationKey(inventory));
  return stack?.manifests.some((manifest) => lists(inventory, manifest)) ?? false;
}

/** Which live objects another repository deployed. */
export class Attribution {
  readonly #own: Inventory[];
  #others: readonly Inventory[];

  constructor(
    private readonly options: Pick<SessionOptions, 'stageNames' | 'repository'>,
    own: readonly Inventory[] = [],
    others: readonly Inventory[] = [],
  ) {
    this.#own = [...own];
    this.#others = others;
  }

  /** Counts an inventory as ours, since the user has named it and passed `--take-over`. */
  accept(inventory: Inventory): void {
    this.#own.push(inventory);
    this.#others = this.#others.filter((other) => other !== inventory);
  }

  /** The other repository's stack that deployed an object, in the words of a message. */
  otherOwnerOf(live: KubeObject): string | undefined {
    const recorded = annotationOf(live, REPOSITORY);
    const owners = ownersOf(live);
    const isOurs = recorded === undefined ? this.#isUnrecordedOurs(live) : !this.options.repository.isOther(recorded);
    if (owners.length === 0 || isOurs || this.#isAccepted(live, recorded)) return undefined;
    return `stack ${owners.join(' and ')} of ${describeRepository(recorded)}`;
  }

  #isAccepted(live: KubeObject, recorded: string | undefined): boolean {
    return this.#own.some((inventory) => inventory.repository === recorded && lists(inventory, live));
  }

  /** No inventory lists what `destroy` kept, or what another stage deployed, so there the stage's name decides. */
  #isUnrecordedOurs(live: KubeObject): boolean {
    if (this.#own.some((inventory) => lists(inventory, live))) return true;
    if (this.#others.some((inventory) => lists(inventory, live))) return false;
    return ownersOf(live).some((owner) => this.options.stageNames.includes(owner.split('/')[0]!));
  }
}
