import type { StackAssembly, StageAssembly } from '../assembly/assembly';
import { idOf } from '../k8s/manifest';
import { podsOf } from '../k8s/pods';
import { Inventories, type Inventory, type Place, placeKey } from './inventory';
import { type NamespaceState, stateOf } from './namespaces';
import { idOfRef } from './objects';
import type { Session } from './session';
import { isNamespace } from './steps';

/** What the cluster holds of a stage, before anything is changed. */
export interface Survey {
  readonly inventories: Inventories;
  /** The stacks of dist/ that the run is about. */
  readonly stacks: readonly StackAssembly[];
  readonly namespaces: ReadonlyMap<string, NamespaceState>;
  /** Their inventories, by name. */
  readonly recorded: ReadonlyMap<string, Inventory>;
  /** The inventories of stacks that have left dist/, or their namespace. */
  readonly departed: readonly Inventory[];
  /** Inventories of a stage of this name that nothing ties to this dist/. */
  readonly strangers: readonly Inventory[];
}

/** A stack's own namespace, and those that it defines. */
export function namespacesOf({ namespace, manifests }: StackAssembly): string[] {
  return [...new Set([namespace, ...manifests.filter(isNamespace).map(({ metadata }) => metadata.name!)])];
}

export async function survey(session: Session): Promise<Survey> {
  const { stage, stacks: named } = session.options;
  const stacks = stage.stacks.filter(({ name }) => named.length === 0 || named.includes(name));
  const inventories = new Inventories(session.objects, stage.name);
  const names = [...new Set(stacks.flatMap(namespacesOf))];
  const namespaces = new Map(
    await Promise.all(names.map(async (name) => [name, await stateOf(session, name)] as const)),
  );
  const read = (place: Place): Promise<Inventory | undefined> | undefined =>
    namespaces.get(place.namespace) === 'present' ? inventories.read(place) : undefined;
  const own = (await Promise.all(stacks.map(read))).flatMap((inventory) => inventory ?? []);
  const departed = await inventories.peersOf(own, stage.stacks);

  // No other stack's inventory leads to one that was renamed, or that was only ever deployed by name.
  const strangers: Inventory[] = [];
  const isNew = own.length < stacks.length || stacks.length < named.length || stacks.length === 0;
  if (isNew || named.length === 0) {
    const known = new Set([...stage.stacks, ...departed].map(placeKey));
    const deployed = new Set(own.map(placeKey));
    const found = await inventories.search([...names, ...named.map((name) => `${name}-${stage.name}`)]);
    for (const inventory of found.filter((place) => !known.has(placeKey(place)))) {
      const isOurs = inventory.peers.some((peer) => deployed.has(placeKey(peer))) || isRenamed(inventory, stage);
      if (isOurs) departed.push(inventory);
      else if (isNew || stage.stacks.some(({ name }) => name === inventory.name)) strangers.push(inventory);
    }
  }
  return {
    inventories,
    stacks,
    namespaces,
    recorded: new Map(own.map((inventory) => [inventory.name, inventory])),
    departed,
    strangers,
  };
}

/** Whether a workload that the inventory lists is now in another stack in the same namespace. */
function isRenamed({ namespace, entries }: Inventory, stage: StageAssembly): boolean {
  const ids = new Set(entries.filter((entry) => entry.namespace === namespace).map(idOfRef));
  return stage.stacks.some(
    (stack) =>
      stack.namespace === namespace && stack.manifests.some((manifest) => podsOf(manifest) && ids.has(idOf(manifest))),
  );
}
