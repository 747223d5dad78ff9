import { paint } from '../base/color';
import { plural } from '../base/text';
import type { Plan } from '../plan/report';
import { printable } from './field-change';
import { allowFlagsOf, summaryOf } from './plan-lines';
import { type DangerEntry, outlineOf } from './plan-outline';

const COLORS: Record<string, 'green' | 'red' | 'yellow' | undefined> = {
  '+': 'green',
  '-': 'red',
  '=': 'yellow',
  '!': 'yellow',
};

/** A plan for a terminal, coloured if `stream` is one. */
export function planText(plan: Plan, stream: { isTTY?: boolean }, long?: boolean): string {
  const { dangers, allowed, sections, legend } = outlineOf(plan, long);
  const entry = ({ type, subject, message, places, fix }: DangerEntry, isAllowed: boolean): string[] => [
    `  ${paint(stream, isAllowed ? 'yellow' : 'red', type)}  ${subject}: ${message}`,
    ...[...places, ...(isAllowed ? [] : [paint(stream, 'dim', fix)])].map((line) => ' '.repeat(type.length + 4) + line),
  ];
  const blocks: string[][] = [];
  if (dangers.length > 0) {
    blocks.push([
      paint(stream, 'bold', plural(plan.dangers.length, 'danger')),
      ...dangers.flatMap((danger) => entry(danger, false)),
      ...allowFlagsOf(plan).map(({ what, flags }) => printable(`  If the ${what} are meant, run plan with ${flags}`)),
    ]);
  }
  if (allowed.length > 0)
    blocks.push([paint(stream, 'bold', 'Allowed'), ...allowed.flatMap((danger) => entry(danger, true))]);
  for (const [at, { heading, lines, follows }] of sections.entries()) {
    const painted = lines.map(({ mark, text, nested }) => {
      const [line, color] = [`${mark} ${text}`, COLORS[mark]];
      return `${nested ? '      ' : '  '}${color ? paint(stream, color, line) : line}`;
    });
    if (!follows || !sections[at - 1]?.follows) blocks.push([]);
    blocks.at(-1)!.push([...heading.map((line) => paint(stream, 'bold', line)), ...painted].join('\n'));
  }
  if (plan.notes.length > 0) blocks.push(plan.notes.map((note) => paint(stream, 'yellow', `! ${printable(note)}`)));
  blocks.push([...(legend ? [paint(stream, 'dim', legend)] : []), printable(summaryOf(plan))]);
  return `${blocks.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}
