// The wording of a plan, which the text and the Markdown share.
import { plural } from '../base/text';
import {
  ACTIONS,
  type Action,
  type Danger,
  type ObjectChange,
  type ObjectLocation,
  type Plan,
  type StackPlan,
  isRemoval,
} from '../plan/report';
import { describeChange, printable } from './field-change';

/** One thing that a stack's plan says: an object, one of its fields, an effect or a note. */
export interface Fact {
  readonly type: 'object' | 'effect' | 'note';
  /** The name of the object that it is about. */
  readonly subject: string;
  /** A line, and those of a field below it. Each starts with a mark that says whether something comes, goes or changes. */
  readonly text: string;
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

export const scopeOf = ({ stage, stack }: { stage: string; stack: string }): string => `${stage}/${stack}`;

function baseOf({ base: { revision, commit } }: Plan): string {
  if (!commit) return 'an empty repository';
  return commit.startsWith(revision) ? commit.slice(0, 7) : `${revision} (${commit.slice(0, 7)})`;
}

/** As in `2 created, 1 pruned`. A move between two stacks counts once. */
export function countsOf(stacks: readonly StackPlan[]): string {
  const objects = stacks.flatMap((stack) => stack.objects);
  const counted = new Set(stacks.map(scopeOf));
  const counts = ACTIONS.map((action) => {
    const matching = objects.filter((object) => object.action === action);
    const count = matching.filter(({ to }) => action !== 'move' || !to || !counted.has(scopeOf(to))).length;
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
  const objectOf = (danger: Danger): string => `${scopeOf(danger)} ${danger.kind} ${danger.name}`;
  const deleted = new Set(deletions.map(objectOf));
  const outages = dangers.filter((danger) => danger.type === 'outage' && !deleted.has(objectOf(danger)));
  const hint = (what: string, flag: string, meant: readonly Danger[]): { what: string; flags: string }[] => {
    const stacks = new Set(meant.map(scopeOf));
    const scopes = stacks.size > MOST_FLAGS ? new Set(meant.map(({ stage }) => stage)) : stacks;
    return meant.length === 0 ? [] : [{ what, flags: [...scopes].map((scope) => `${flag} ${scope}`).join(' ') }];
  };
  return [...hint('deletions', '--allow-delete', deletions), ...hint('outages', '--allow-outage', outages)];
}

export function factsOf(stack: StackPlan, hashes: Plan['hashes']): Fact[] {
  // A stack's digest is left out: it has a line for each workload, whose changes the plan shows anyway.
  const isDigest = (value: unknown): boolean =>
    typeof value === 'string' && value.includes('\n') && Boolean(hashes?.has(value));
  const namespaces = new Set(
    stack.objects.flatMap(({ kind, namespace }) => (kind !== 'Application' && namespace) || []),
  );
  const objects = stack.objects.flatMap((object): Fact[] => {
    const { action, kind, name, namespace, from, to, reason } = object;
    const fields = object.fields.filter(({ before, after }) => !isDigest(before) && !isDigest(after));
    if (action === 'change' && fields.length === 0 && object.fields.length > 0) return [];
    const where = namespaces.size > 1 && namespace && kind !== 'Application' ? ` in ${namespace}` : '';
    const remarks = [from && relation(stack, object, from, 'from'), to && relation(stack, object, to, 'to'), reason];
    const remark = remarks.filter(Boolean).join('; ');
    const head = printable(`${WORDS[action][0]} ${action.padEnd(8)} ${kind} ${name}${where}${remark && `: ${remark}`}`);
    const texts = fields.length > 0 ? fields.map((field) => [head, ...describeChange(field)].join('\n')) : [head];
    return texts.map((text) => ({ type: 'object', subject: name, text }));
  });
  const effects = stack.effects.map(({ phase, wave, kind, name, reason }): Fact => {
    const when = `${phase === 'Sync' ? '' : `${phase} `}wave ${wave}`;
    return { type: 'effect', subject: name, text: printable(`> ${when.padEnd(7)}  ${kind} ${name} ${reason}`) };
  });
  // A note on an object starts with its kind and name.
  const notes = stack.notes.map((note): Fact => ({
    type: 'note',
    subject: note.split(' ')[1] ?? '',
    text: `! ${printable(note)}`,
  }));
  return [...objects, ...effects, ...notes];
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
