import { firstIdOf, type StackAssembly } from '../assembly/assembly';
import { isNamespace } from '../kinds/core';
import { Attribution, isOwnInventory } from './attribution';
import { Inventories, type Inventory, locationKey, swapId } from './inventory';
import { type NamespaceState, stateOf } from './namespaces';
import { correctNamespaces } from './scopes';
import type { Session } from './session';

/** What the cluster holds of a stage, before anything is changed. */
export interface Survey {
  readonly inventories: Inventories;
  readonly attribution: Attribution;
  /** The stacks of dist/ that the run is about. */
  readonly stacks: readonly StackAssembly[];
  readonly namespaces: ReadonlyMap<string, NamespaceState>;
  /** Their inventories, by name. */
  readonly recorded: ReadonlyMap<string, Inventory>;
  /** The inventories of stacks that have left dist/, or their namespace. */
  readonly departed: readonly Inventory[];
  /** The inventories of a stage of this name that are, or may be, another repository's. */
  readonly others: readonly Inventory[];
}

/** A stack's own namespace, and those that it defines. */
export function namespacesOf({ namespace, manifests }: StackAssembly): string[] {
  return [...new Set([namespace, ...manifests.filter(isNamespace).map(({ metadata }) => metadata.name!)])];
}

export async function survey(session: Session): Promise<Survey> {
  const { stage, stacks: named, repository } = session.options;
  const stacks = stage.stacks.filter(({ name }) => named.length === 0 || named.includes(name));
  await correctNamespaces(session, stacks);
  const names = [...new Set(stacks.flatMap(namespacesOf))];
  const namespaces = new Map(
    await Promise.all(names.map(async (name) => [name, await stateOf(session, name)] as const)),
  );

  const inventories = new Inventories(session.objects, stage, repository);
  const present = stacks.filter(({ namespace }) => namespaces.get(namespace) === 'present');
  const all = await inventories.findAll(present, [
    ...names,
    ...named.map((name) => `${swapId(stage, name)}-${firstIdOf(stage)}`),
  ]);
  const ours = all.filter((inventory) => isOwnInventory(inventory, stage, repository));
  const others = all.filter((inventory) => !ours.includes(inventory));
  const own = inventories.keep(ours, others);
  const [selected, inDist] = [new Set(present.map(locationKey)), new Set(stage.stacks.map(locationKey))];
  return {
    inventories,
    attribution: new Attribution(session.options, own, others),
    stacks,
    namespaces,
    recorded: new Map(
      own.filter((location) => selected.has(locationKey(location))).map((found) => [found.name, found]),
    ),
    departed: own.filter((location) => !inDist.has(locationKey(location))),
    others,
  };
}
