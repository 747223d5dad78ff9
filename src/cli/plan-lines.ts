// The wording of a plan, which the text and the Markdown share.
import { plural } from '../base/text';
import {
  ACTIONS,
  isRemoval,
  type Action,
  type Danger,
  type ObjectChange,
  type ObjectLocation,
  type Plan,
  type StackPlan,
} from '../plan/report';
import { describeChange, printable } from './field-change';

/** A line of a stack's plan. Its mark says whether something comes, goes, changes or stays. */
export interface Line {
  readonly mark: string;
  readonly text: string;
  /** Whether it is a detail of the line above. */
  readonly nested?: boolean;
}

const WORDS: Record<Action, readonly [mark: string, done: string]> = {
  create: ['+', 'created'],
  change: ['~', 'changed'],
  recreate: ['-', 'recreated'],
  move: ['~', 'moved'],
  prune: ['-', 'pruned'],
  delete: ['-', 'deleted'],
  keep: ['=', 'kept'],
  orphan: ['=', 'orphaned'],
};

/** For more stacks than this, a hint names their stages. */
const MOST_FLAGS = 5;

function baseOf({ base: { revision, commit } }: Plan): string {
  if (!commit) return 'an empty repository';
  return commit.startsWith(revision) ? commit.slice(0, 7) : `${revision} (${commit.slice(0, 7)})`;
}

/** As in `2 created, 1 pruned`. A move between two stacks counts once. */
export function countsOf(stacks: readonly StackPlan[]): string {
  const objects = stacks.flatMap((stack) => stack.objects);
  const counts = ACTIONS.map((action) => {
    const matching = objects.filter((object) => object.action === action);
    const count = matching.filter(({ to }) => action !== 'move' || stacks.length === 1 || !to).length;
    return count > 0 ? `${count} ${WORDS[action][1]}` : '';
  });
  return counts.filter(Boolean).join(', ');
}

export function summaryOf(plan: Plan): string {
  if (plan.stacks.length === 0) return `No object changes since ${baseOf(plan)}.`;
  const dangers = plan.dangers.length > 0 ? plural(plan.dangers.length, 'danger') : 'No dangers';
  const allowed = plan.allowed?.length ? `, and ${plan.allowed.length} allowed` : '';
  return `Since ${baseOf(plan)}: ${countsOf(plan.stacks)} in ${plural(plan.stacks.length, 'stack')}. ${dangers}${allowed}.`;
}

/** For the plan's deletions and for its other outages, the flags that would say that they are meant. */
export function allowFlagsOf({ dangers }: Plan): { what: string; flags: string }[] {
  const deletions = dangers.filter(isRemoval);
  const isDeleted = (danger: Danger): boolean => deletions.some((other) => subjectOf(other) === subjectOf(danger));
  const outages = dangers.filter((danger) => danger.type === 'outage' && !isDeleted(danger));
  const hint = (what: string, flag: string, meant: readonly Danger[]): { what: string; flags: string }[] => {
    const stacks = new Set(meant.map(({ stage, stack }) => `${stage}/${stack}`));
    const scopes = stacks.size > MOST_FLAGS ? new Set(meant.map(({ stage }) => stage)) : stacks;
    return meant.length === 0 ? [] : [{ what, flags: [...scopes].map((scope) => `${flag} ${scope}`).join(' ') }];
  };
  return [...hint('deletions', '--allow-delete', deletions), ...hint('outages', '--allow-outage', outages)];
}

export function headingOf({ stage, stack, production }: StackPlan): string {
  return `${stage}/${stack}${production ? ' (production)' : ''}`;
}

export function subjectOf({ stage, stack, kind, name }: Danger): string {
  return `${stage}/${stack}: ${kind} ${name}`;
}

export function linesOf(stack: StackPlan): Line[] {
  const namespaces = new Set(
    stack.objects.flatMap(({ kind, namespace }) => (kind !== 'Application' && namespace) || []),
  );
  const lines = stack.objects.flatMap((object): Line[] => {
    const { action, kind, name, namespace, from, to, reason, fields } = object;
    const where = namespaces.size > 1 && namespace && kind !== 'Application' ? ` in ${namespace}` : '';
    const remarks = [from && relation(stack, object, from, 'from'), to && relation(stack, object, to, 'to'), reason];
    const remark = remarks.filter(Boolean).join('; ');
    return [
      { mark: WORDS[action][0], text: `${action.padEnd(8)} ${kind} ${name}${where}${remark && `: ${remark}`}` },
      ...fields.flatMap(describeChange).map((line) => ({ mark: line[0]!, text: line.slice(2), nested: true })),
    ];
  });
  if (stack.effects.length > 0) lines.push({ mark: ' ', text: 'then, in this order:' });
  for (const { phase, wave, kind, name, reason } of stack.effects) {
    const when = `${phase === 'Sync' ? '' : `${phase} `}wave ${wave}`;
    lines.push({ mark: '>', text: `${when.padEnd(7)}  ${kind} ${name} ${reason}`, nested: true });
  }
  for (const note of stack.notes) lines.push({ mark: '!', text: note });
  return lines.map((line) => ({ ...line, text: printable(line.text) }));
}

/** How an object relates to its other self, as in `renamed from web`. */
function relation(stack: StackPlan, object: ObjectChange, other: ObjectLocation, direction: 'from' | 'to'): string {
  const moves = [
    other.stage !== stack.stage || other.stack !== stack.stack ? `stack ${other.stage}/${other.stack}` : '',
    other.namespace !== object.namespace ? `namespace ${other.namespace}` : '',
  ].filter(Boolean);
  const parts = [
    other.name !== object.name ? `renamed ${direction} ${other.name}` : '',
    moves.length > 0 ? `moved ${direction} ${moves.join(', ')}` : '',
  ];
  return parts.filter(Boolean).join(', ') || `moved ${direction} another cluster`;
}
