import type { StageEntry } from '../assembly/assembly';
import { isRemoval, type Danger, type Plan } from './report';
import { isIn, vetScope } from './scopes';

/** The stages and stacks, as `STAGE` or `STAGE/STACK`, in which some dangers are meant. */
export interface Allowed {
  readonly allowDelete?: readonly string[];
  readonly allowOutage?: readonly string[];
}

/** Takes what is meant out of the dangers: outages, and deletions with the outages of the same objects. `known` is what either side of the plan has. */
export function withoutAllowed(
  plan: Plan,
  { allowDelete = [], allowOutage = [] }: Allowed,
  known: readonly StageEntry[],
): Plan {
  if (allowDelete.length + allowOutage.length === 0) return plan;
  for (const scope of allowDelete) vetScope('--allow-delete', scope, plan, known);
  for (const scope of allowOutage) vetScope('--allow-outage', scope, plan, known);
  const isMeant = (danger: Danger): boolean => isRemoval(danger) && isIn(allowDelete, danger);
  const objectOf = ({ stage, apiVersion, kind, namespace, name }: Danger): string =>
    [stage, apiVersion, kind, namespace, name].join(' ');
  const deleted = new Set(plan.dangers.filter(isMeant).map(objectOf));
  const isAllowed = (danger: Danger): boolean =>
    isMeant(danger) || (danger.type === 'outage' && (deleted.has(objectOf(danger)) || isIn(allowOutage, danger)));
  return {
    ...plan,
    dangers: plan.dangers.filter((danger) => !isAllowed(danger)),
    allowed: plan.dangers.filter(isAllowed),
  };
}
