import { type StageEntry, findNamed } from '../assembly/assembly';
import { UserError } from '../base/errors';
import { isRemoval, type Danger, type Plan } from './report';

/**
 * Takes the deletions in these stages or stacks out of the dangers, with the outages that the same objects cause.
 * `known` is what either side of the plan has.
 */
export function allowDeletions(plan: Plan, scopes: readonly string[], known: readonly StageEntry[]): Plan {
  if (scopes.length === 0) return plan;
  for (const scope of scopes) {
    const [, stageName, stackName] = /^([^/]+)(?:\/([^/]+))?$/.exec(scope) ?? [];
    if (!stageName) throw new UserError(`--allow-delete takes STAGE or STAGE/STACK, and "${scope}" is neither`);
    findNamed([...new Map(known.map((stage) => [stage.name, stage])).values()], stageName, 'stage', 'dist/');
    const stacks = [
      ...known.flatMap(({ name, stacks }) => (name === stageName ? stacks.map((stack) => stack.name) : [])),
      // A project, or an Application that is written by hand, has a heading of its own and is in no index.
      ...plan.stacks.flatMap(({ stage, stack }) => (stage === stageName ? stack : [])),
    ];
    const named = [...new Set(stacks)].map((name) => ({ name }));
    if (stackName) findNamed(named, stackName, 'stack', `stage ${stageName}`);
  }

  const isMeant = (danger: Danger): boolean =>
    isRemoval(danger) && (scopes.includes(danger.stage) || scopes.includes(`${danger.stage}/${danger.stack}`));
  const objectOf = ({ stage, apiVersion, kind, namespace, name }: Danger): string =>
    [stage, apiVersion, kind, namespace, name].join(' ');
  const deleted = new Set(plan.dangers.filter(isMeant).map(objectOf));
  const isAllowed = (danger: Danger): boolean =>
    isMeant(danger) || (danger.type === 'outage' && deleted.has(objectOf(danger)));
  return {
    ...plan,
    dangers: plan.dangers.filter((danger) => !isAllowed(danger)),
    allowed: plan.dangers.filter(isAllowed),
  };
}
