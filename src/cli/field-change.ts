import type { FieldChange } from '../k8s/diff';
import { HIDDEN } from '../k8s/secrets';

const CONTEXT_LINES = 2;
/** Above this many pairs of lines, a changed block is shown whole rather than searched for common lines. */
const MAX_LINE_PAIRS = 1_000_000;

/** Text with its control characters spelled out, so that nothing in a manifest can drive a terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, (character) =>
    character === '\t' ? character : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** A change as lines to print. Each starts with `+`, `-`, `~` or a space. */
export function describeChange({ path, before, after }: FieldChange): string[] {
  const show = (value: unknown): string => (value === HIDDEN ? value : JSON.stringify(value));
  const lines = (): string[] => {
    if (before === undefined) return [`+ ${path}: ${show(after)}`];
    if (after === undefined) return [`- ${path}: ${show(before)}`];
    if (path.endsWith('[*]')) return [`~ ${path.slice(0, -'[*]'.length)}, order: ${show(before)} -> ${show(after)}`];
    if (typeof before === 'string' && typeof after === 'string' && `${before}${after}`.includes('\n')) {
      return [`~ ${path}:`, ...withContext(diffLines(before.split('\n'), after.split('\n')))];
    }
    return [`~ ${path}: ${show(before)} -> ${show(after)}`];
  };
  return lines().map(printable);
}

function diffLines(before: string[], after: string[]): string[] {
  const marked = (mark: string, lines: string[]): string[] => lines.map((line) => `${mark}     ${line}`);
  const shortest = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shortest && before[head] === after[head]) head++;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [a, b] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];

  const middle: string[] = [];
  let [i, j] = [0, 0];
  if (a.length * b.length <= MAX_LINE_PAIRS) {
    // common[i][j] is the length of the longest common subsequence of a from i and b from j.
    const common = Array.from({ length: a.length + 1 }, () => new Uint32Array(b.length + 1));
    for (let x = a.length - 1; x >= 0; x--) {
      const [row, below] = [common[x]!, common[x + 1]!];
      for (let y = b.length - 1; y >= 0; y--) {
        row[y] = a[x] === b[y] ? below[y + 1]! + 1 : Math.max(below[y]!, row[y + 1]!);
      }
    }
    while (i < a.length && j < b.length) {
      const mark = a[i] === b[j] ? ' ' : common[i + 1]![j]! >= common[i]![j + 1]! ? '-' : '+';
      middle.push(...marked(mark, [mark === '+' ? b[j]! : a[i]!]));
      if (mark !== '+') i++;
      if (mark !== '-') j++;
    }
  }
  return [
    ...marked(' ', before.slice(0, head)),
    ...middle,
    ...marked('-', a.slice(i)),
    ...marked('+', b.slice(j)),
    ...marked(' ', before.slice(before.length - tail)),
  ];
}

/** The changed lines and their neighbours, with dots where others are left out between them. */
function withContext(lines: string[]): string[] {
  const shown: string[] = [];
  let last: number | undefined;
  lines.forEach((line, at) => {
    const near = lines.slice(Math.max(0, at - CONTEXT_LINES), at + CONTEXT_LINES + 1);
    if (near.every((other) => other.startsWith(' '))) return;
    if (last !== undefined && last < at - 1) shown.push('      ...');
    shown.push(line);
    last = at;
  });
  return shown;
}
