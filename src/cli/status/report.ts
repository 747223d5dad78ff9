import type { ObjectCause, StackStatus } from '../../cluster/events';
import { short } from '../../status/verdict';
import { describeChange, printable } from '../field-change';
import { type Paint, problemDetails, titleOfSubject, waveName } from '../progress/wording';

const MOST_OBJECTS = 10;
const UNDER_WAY: readonly StackStatus['state'][] = ['not-seen', 'not-synced', 'syncing', 'waiting-for-stack'];

/** A table with a row for each stack. */
export function tableOf(stacks: readonly StackStatus[], paint: Paint): string[] {
  const header = ['STACK', 'STATE', 'COMMIT', 'CONTENT', 'SYNC', 'HEALTH', 'WAVE'];
  const rows = stacks.map(({ name, state, revision, hasContent, sync, health, wave }) =>
    [
      name,
      state,
      revision && short(revision),
      hasContent === undefined ? undefined : hasContent ? 'same' : 'other',
      sync,
      health,
      wave && waveName(wave).replace('wave ', ''),
    ].map((cell) => printable(cell || '-')),
  );
  const widths = header.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column]!.length)));
  const padded = (row: string[]): string[] => row.map((cell, column) => cell.padEnd(widths[column]!));
  const lines = rows.map(padded).map(([name, state, ...rest], at) => {
    const { state: key } = stacks[at]!;
    return [name, paint(key === 'ready' ? 'green' : UNDER_WAY.includes(key) ? 'yellow' : 'red', state!), ...rest];
  });
  return [paint('dim', padded(header).join('  ')), ...lines.map((cells) => cells.join('  ').trimEnd())];
}

/** Why a stack is not ready, and the fix. */
export function causeOf({ name, message, fix, objects, changes = [] }: StackStatus, paint: Paint): string[] {
  const describe = (cause: ObjectCause): string[] => [
    printable(`${titleOfSubject(cause)}: ${cause.message}`),
    ...(cause.problems ?? []).flatMap((problem) => [
      `  ${paint('red', printable(problem.message))}`,
      ...problemDetails(problem),
    ]),
  ];
  const details = [
    ...changes.flatMap(describeChange),
    ...objects.slice(0, MOST_OBJECTS).flatMap(describe),
    ...(objects.length > MOST_OBJECTS ? [`and ${objects.length - MOST_OBJECTS} more`] : []),
    ...(fix ? [`fix: ${printable(fix)}`] : []),
  ];
  return [`${paint('bold', name)}: ${printable(message)}`, ...details.map((line) => `  ${line}`)];
}

export const notReady = (stacks: readonly StackStatus[]): StackStatus[] =>
  stacks.filter(({ state }) => state !== 'ready');
