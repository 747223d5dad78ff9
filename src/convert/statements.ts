import { addTo } from '../k8s/data';
import { slugOf } from '../k8s/names';
import { Names, camelCase } from './identifiers';
import type { Group } from './match';
import type { Code } from './print';
import type { ConstructName, Patch, Unit } from './unit';

export interface MergedPatch extends Patch {
  /** Whether the field's type takes the value in every stage. */
  readonly isTyped: boolean;
  readonly condition?: Code;
}

/** One `new` in the Stack's constructor. */
export interface Statement {
  readonly construct: ConstructName;
  readonly id: string;
  readonly variable: string;
  /** What it is in each stage that has it, by the stage's index. */
  readonly units: ReadonlyMap<number, Unit>;
  props?: unknown;
  readonly patches: MergedPatch[];
  condition?: Code;
  /** Whether another construct's props name its variable. */
  isUsed?: boolean;
}

export function isWorkload({ construct }: { construct: ConstructName }): boolean {
  return !['Config', 'Claim', 'Resource'].includes(construct);
}

/** Ids and variables for the groups, in the order of the code: what others use first, and what is optional last. */
export function statementsFor(groups: readonly Group[], stageCount: number, variables: Names): Statement[] {
  const ids = new Names(Object.getOwnPropertyNames(Object.prototype).map(slugOf));
  const firstOf = ({ units }: Group): Unit => units.values().next().value!;
  const named = new Map<Group, Statement>();
  // Workloads choose first, so that they go by their bare names.
  for (const group of groups.toSorted((a, b) => Number(isWorkload(firstOf(b))) - Number(isWorkload(firstOf(a))))) {
    const {
      construct,
      manifests: [main],
    } = firstOf(group);
    const stem = slugOf(group.stem).slice(0, 80);
    const kind = slugOf(construct === 'Resource' ? main.kind : construct) || 'object';
    const qualified = !stem ? kind : stem.endsWith(kind) && construct === 'Resource' ? stem : `${stem}-${kind}`;
    const id = construct === 'Resource' || !stem ? ids.take(qualified) : ids.take(stem, qualified);
    const variable = variables.take(camelCase(id), camelCase(id, kind));
    named.set(group, { construct, id, variable, units: group.units, patches: [] });
  }
  const rank = (group: Group): string => {
    const { construct, manifests } = firstOf(group);
    const stages = group.units.size < stageCount ? `${[...group.units.keys()]}` : '';
    return `${stages} ${manifests[0].kind === 'Namespace' ? 0 : construct === 'Config' || construct === 'Claim' ? 1 : 2}`;
  };
  const ranked = new Map<string, Statement[]>();
  for (const group of groups) addTo(ranked, rank(group), named.get(group)!);
  return [...ranked.keys()].sort().flatMap((key) => ranked.get(key)!);
}
