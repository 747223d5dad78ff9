import { compareText } from '../base/data';
import { slugOf } from '../k8s/names';
import type { ConstructName, ConstructSpec, Patch } from './construct-spec';
import { Names, camelCase } from './identifiers';
import type { MatchedConstruct } from './match';
import type { Expression } from './print';

export interface MergedPatch extends Patch {
  /** Whether the field's type takes the value in every stage. */
  readonly isTyped: boolean;
  readonly condition?: Expression;
}

/** One `new` in the Stack's constructor. */
export interface Statement {
  readonly construct: ConstructName;
  readonly id: string;
  readonly variable: string;
  /** What it is in each stage that has it, by the stage's index. */
  readonly byStage: ReadonlyMap<number, ConstructSpec>;
  props?: unknown;
  readonly patches: MergedPatch[];
  condition?: Expression;
  /** Whether another construct's props name its variable. */
  isUsed?: boolean;
}

export function isWorkload({ construct }: { construct: ConstructName }): boolean {
  return !['Config', 'Claim', 'Project', 'Resource'].includes(construct);
}

/** Ids and variables for the groups, in the order of the code: what others use first, and what is optional last. */
export function statementsFor(groups: readonly MatchedConstruct[], stageCount: number, variables: Names): Statement[] {
  const ids = new Names(Object.getOwnPropertyNames(Object.prototype).map(slugOf));
  const firstOf = ({ byStage }: MatchedConstruct): ConstructSpec => byStage.values().next().value!;
  const named = new Map<MatchedConstruct, Statement>();
  // Workloads choose first, so that they go by their bare names.
  for (const group of groups.toSorted((a, b) => Number(isWorkload(firstOf(b))) - Number(isWorkload(firstOf(a))))) {
    const { construct, manifests } = firstOf(group);
    const baseName = slugOf(group.baseName).slice(0, 80);
    const kind = slugOf(construct === 'Resource' ? manifests[0].kind : construct) || 'object';
    const namesKind = construct === 'Resource' && baseName.endsWith(kind);
    const qualified = namesKind ? baseName : [baseName, kind].filter(Boolean).join('-');
    const id =
      construct === 'Resource' || construct === 'Project' || !baseName
        ? ids.take(qualified)
        : ids.take(baseName, qualified);
    const variable = variables.take(camelCase(id), camelCase(id, kind));
    named.set(group, { construct, id, variable, byStage: group.byStage, patches: [] });
  }
  const rank = (group: MatchedConstruct): string => {
    const { construct, manifests } = firstOf(group);
    const stages = group.byStage.size < stageCount ? `${[...group.byStage.keys()]}` : '';
    return `${stages} ${manifests[0].kind === 'Namespace' ? 0 : construct === 'Config' || construct === 'Claim' ? 1 : 2}`;
  };
  return groups.toSorted((a, b) => compareText(rank(a), rank(b))).map((group) => named.get(group)!);
}
