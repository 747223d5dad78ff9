import { paint } from '../base/color';
import { plural } from '../base/text';
import type { Plan } from '../plan/report';
import { printable } from './field-change';
import { allowFlagsOf, headingOf, linesOf, subjectOf, summaryOf } from './plan-lines';

const COLORS: Record<string, 'green' | 'red' | 'yellow' | undefined> = {
  '+': 'green',
  '-': 'red',
  '=': 'yellow',
  '!': 'yellow',
};

/** A plan for a terminal, coloured if `stream` is one. */
export function planText(plan: Plan, stream: { isTTY?: boolean }): string {
  const blocks: string[][] = [];
  if (plan.dangers.length > 0) {
    blocks.push([
      paint(stream, 'bold', plural(plan.dangers.length, 'danger')),
      ...plan.dangers.flatMap((danger) => [
        `  ${paint(stream, 'red', danger.type)}  ${printable(`${subjectOf(danger)}: ${danger.message}`)}`,
        `${' '.repeat(danger.type.length + 4)}${paint(stream, 'dim', printable(danger.fix))}`,
      ]),
      ...allowFlagsOf(plan).map(({ what, flags }) => printable(`  If the ${what} are meant, run plan with ${flags}`)),
    ]);
  }
  if (plan.allowed?.length) {
    blocks.push([
      paint(stream, 'bold', 'Allowed'),
      ...plan.allowed.map(
        (danger) =>
          `  ${paint(stream, 'yellow', danger.type)}  ${printable(`${subjectOf(danger)}: ${danger.message}`)}`,
      ),
    ]);
  }
  for (const stack of plan.stacks) {
    const lines = linesOf(stack).map(({ mark, text, nested }) => {
      const [line, color] = [`${mark} ${text}`, COLORS[mark]];
      return `${nested ? '      ' : '  '}${color ? paint(stream, color, line) : line}`;
    });
    blocks.push([paint(stream, 'bold', printable(headingOf(stack))), ...lines]);
  }
  if (plan.notes.length > 0) blocks.push(plan.notes.map((note) => paint(stream, 'yellow', `! ${printable(note)}`)));
  blocks.push([printable(summaryOf(plan))]);
  return `${blocks.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}
