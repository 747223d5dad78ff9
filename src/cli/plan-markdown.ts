import { plural } from '../base/text';
import type { Danger, Plan, StackPlan } from '../plan/report';
import { printable } from './field-change';
import { allowFlagsOf, countsOf, headingOf, linesOf, subjectOf, summaryOf } from './plan-lines';

/** GitHub takes 65,536 characters in a comment. This is in bytes, and leaves room for a line that a workflow adds. */
const LIMIT = 64_000;
/** What the lines that say what was left out may take. */
const RESERVE = 600;
const LONGEST_LINE = 400;
/** Each stack gets at least this many bytes, so that one huge stack does not crowd out the others. */
const SMALLEST_SHARE = 2_000;
/** Up to this many stacks are shown unfolded. */
const MOST_OPEN = 3;
const SEE_ALL = 'run `cdk8s-stages plan` to see everything';

const size = (text: string): number => Buffer.byteLength(text);

function shortened(text: string): string {
  const characters = text.length > LONGEST_LINE ? [...text.slice(0, 2 * LONGEST_LINE)] : [];
  return characters.length > LONGEST_LINE ? `${characters.slice(0, LONGEST_LINE).join('')}...` : text;
}

function fenceFor(text: string, shortest: number): string {
  return '`'.repeat(Math.max(shortest, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
}

function code(text: string): string {
  const fence = fenceFor(text, 1);
  return fence.length > 1 ? `${fence} ${text} ${fence}` : `${fence}${text}${fence}`;
}

/** Text that stays text, with commands as code. GitHub finds no mention or link across an empty comment. */
function prose(text: string): string {
  const parts = shortened(printable(text)).split(/"((?:kubectl|git|cdk8s-stages) [^"]*)"/);
  const escape = (part: string): string =>
    part.replace(/[\\`*_[\]<>&~$|]/g, '\\$&').replace(/[@#](?=\w)|:(?=\S)/g, '$&<!---->');
  return parts.map((part, at) => (at % 2 === 1 ? code(part) : escape(part))).join('');
}

function allowedItem(danger: Danger): string {
  const subject = code(shortened(printable(subjectOf(danger))));
  return `- **${danger.type}** ${subject}: ${prose(danger.message)}\n`;
}

const dangerItem = (danger: Danger): string => `${allowedItem(danger)}  - ${prose(danger.fix)}\n`;

function diffLines(stack: StackPlan): string[] {
  return linesOf(stack).map(({ mark, text, nested }) => `${mark} ${nested ? '    ' : ''}${shortened(text)}\n`);
}

function stackSection(stack: StackPlan, share: number, open: boolean): string {
  const lines = diffLines(stack);
  // Where not all fits, objects and effects say more than fields do.
  const outline = { ...stack, objects: stack.objects.map((object) => ({ ...object, fields: [] })) };
  const shown = size(lines.join('')) > share ? fitting(diffLines(outline), share) : lines;
  const body = shown.join('');
  const fence = fenceFor(body, 3);
  const cut = shown === lines ? '' : `\n${plural(lines.length - shown.length, 'line')} left out; ${SEE_ALL}.\n`;
  const heading = shortened(printable(headingOf(stack))).replace(
    /[&<>@#]/g,
    (character) => `&#${character.charCodeAt(0)};`,
  );
  const summary = `<summary><code>${heading}</code> ${countsOf([stack])}</summary>`;
  return `\n<details${open ? ' open' : ''}>${summary}\n\n${fence}diff\n${body}${fence}\n${cut}\n</details>\n`;
}

/** As many of the first items as fit. */
function fitting(items: Iterable<string>, room: number): string[] {
  const kept: string[] = [];
  for (const item of items) {
    room -= size(item);
    if (room < 0) break;
    kept.push(item);
  }
  return kept;
}

/** A plan as a pull request comment that GitHub accepts, however large the change. */
export function planMarkdown(plan: Plan): string {
  let text = `### Plan\n\n${prose(summaryOf(plan))}\n`;
  const room = (): number => LIMIT - RESERVE - size(text);
  const append = (heading: string, items: Iterable<string>, total: number, noun: string, most: number): void => {
    if (total === 0) return;
    const kept = fitting(items, Math.min(most, room()));
    text += `${heading}${kept.join('')}`;
    if (kept.length < total) text += `\n**${plural(total - kept.length, `more ${noun}`)}** did not fit; ${SEE_ALL}.\n`;
  };

  append('\n#### Dangers\n\n', plan.dangers.map(dangerItem), plan.dangers.length, 'danger', LIMIT * 0.75);
  for (const { what, flags } of allowFlagsOf(plan))
    text += `\nIf the ${what} are meant, run plan with ${code(shortened(printable(flags)))}.\n`;
  const allowed = (plan.allowed ?? []).map(allowedItem);
  append('\n#### Allowed\n\n', allowed, allowed.length, 'danger', LIMIT * 0.5);
  const notes = plan.notes.map((note) => `- ${prose(note)}\n`);
  append('\n#### Notes\n\n', notes, notes.length, 'note', LIMIT * 0.1);

  // If some must go, production stays.
  const stacks = [...plan.stacks].sort((a, b) => Number(b.production) - Number(a.production));
  function* sections(left: number): Iterable<string> {
    for (const [at, stack] of stacks.entries()) {
      const share = Math.max(SMALLEST_SHARE, left / (stacks.length - at) - RESERVE);
      const section = stackSection(stack, share, stacks.length <= MOST_OPEN);
      left -= size(section);
      yield section;
    }
  }
  append('', sections(room()), stacks.length, 'stack', LIMIT);
  return text;
}
