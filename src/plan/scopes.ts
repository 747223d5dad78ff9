// Stages and stacks as the command line names them: `STAGE` or `STAGE/STACK`.
import { type StageEntry, findNamed } from '../assembly/assembly';
import { UserError } from '../base/errors';
import { plural } from '../base/text';
import type { Plan } from './report';

export const isIn = (scopes: readonly string[], { stage, stack }: { stage: string; stack: string }): boolean =>
  scopes.includes(stage) || scopes.includes(`${stage}/${stack}`);

/** `known` is what either side of the plan has, and `taker` is the flag or command that was given the scope. */
export function vetScope(taker: string, scope: string, plan: Plan, known: readonly StageEntry[]): void {
  const [, stageName, stackName] = /^([^/]+)(?:\/([^/]+))?$/.exec(scope) ?? [];
  if (!stageName) throw new UserError(`${taker} takes STAGE or STAGE/STACK, and "${scope}" is neither`);
  findNamed([...new Map(known.map((stage) => [stage.name, stage])).values()], stageName, 'stage', 'dist/');
  const stacks = [
    ...known.flatMap(({ name, stacks }) => (name === stageName ? stacks.map((stack) => stack.name) : [])),
    // A project, or an Application that is written by hand, has a heading of its own and is in no index.
    ...plan.stacks.flatMap(({ stage, stack }) => (stage === stageName ? stack : [])),
  ];
  const named = [...new Set(stacks)].map((name) => ({ name }));
  if (stackName) findNamed(named, stackName, 'stack', `stage ${stageName}`);
}

/** The part of a plan that is in these scopes, with a note on what that leaves out. With no scopes, all of it. */
export function narrowed(plan: Plan, scopes: readonly string[], known: readonly StageEntry[]): Plan {
  if (scopes.length === 0) return plan;
  for (const scope of scopes) vetScope('plan', scope, plan, known);
  const isShown = (item: { stage: string; stack: string }): boolean => isIn(scopes, item);
  const leftOut = (noun: string, all: readonly { stage: string; stack: string }[]): string[] => {
    const stages = all.filter((item) => !isShown(item)).map(({ stage }) => stage);
    return stages.length > 0 ? [`${plural(stages.length, noun)} in ${[...new Set(stages)].join(', ')}`] : [];
  };
  const rest = [...leftOut('danger', plan.dangers), ...leftOut('changed stack', plan.stacks)].join(', and ');
  return {
    ...plan,
    dangers: plan.dangers.filter(isShown),
    ...(plan.allowed && { allowed: plan.allowed.filter(isShown) }),
    stacks: plan.stacks.filter(isShown),
    notes: [...(rest ? [`this shows only ${scopes.join(', ')}, and leaves out ${rest}`] : []), ...plan.notes],
  };
}
