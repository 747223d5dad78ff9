import { plural } from '../base/text';
import type { Plan } from '../plan/report';
import { printable } from './field-change';
import { allowFlagsOf, countsOf, summaryOf } from './plan-lines';
import { type DangerEntry, type Line, type Section, outlineOf } from './plan-outline';

/** GitHub takes 65,536 characters in a comment. This is in bytes, and leaves room for a line that a workflow adds. */
const LIMIT = 64_000;
/** What the lines that say what was left out may take. */
const RESERVE = 600;
const LONGEST_LINE = 400;
/** Each section gets at least this many bytes, so that a huge one does not crowd out the others. */
const SMALLEST_SHARE = 2_000;
/** Up to this many stacks are shown unfolded. */
const MOST_OPEN = 3;
const SEE_ALL = 'run `cdk8s-stages plan --long` to see everything';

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
  const parts = printable(text).split(/"((?:kubectl|git|cdk8s-stages) [^"]*)"/);
  const escape = (part: string): string =>
    part.replace(/[\\`*_[\]<>&~$|]/g, '\\$&').replace(/[@#](?=\w)|:(?=\S)/g, '$&<!---->');
  return parts.map((part, at) => (at % 2 === 1 ? code(part) : escape(part))).join('');
}

/** Its places and its fix are never shortened. */
function dangerItem({ type, subject, message, places, fix }: DangerEntry, withFix: boolean): string {
  const rows = places.length > 0 ? places.join('\n').replaceAll(/\n +/g, ' ').split('\n') : [];
  const details = [...rows.map(code), ...(withFix ? [prose(fix)] : [])].map((detail) => `  - ${detail}\n`);
  return `- **${type}** ${code(shortened(subject))}: ${prose(shortened(message))}\n${details.join('')}`;
}

/** A stack can be folded. What repeats cannot, and has its places above it as comments. */
function sectionText({ stack, heading, lines }: Section, share: number, open: boolean): string {
  const written = (list: readonly Line[], cut = (text: string): string => text): string[] =>
    list.map(({ mark, text, nested }) => `${mark} ${nested ? '    ' : ''}${cut(text)}\n`);
  const fits = (list: string[]): string[] | undefined => (size(list.join('')) <= share ? list : undefined);
  const all = written(lines);
  // Where not all fits, objects and effects say more than fields do.
  const outline = (): Line[] => lines.filter(({ mark, nested }) => !nested || mark === '>');
  const shown = fits(all) ?? fits(written(lines, shortened)) ?? fitting(written(outline(), shortened), share);
  const body = [...(stack ? [] : heading.map((line) => `# ${line}\n`)), ...shown].join('');
  const fence = fenceFor(body, 3);
  const loss =
    shown.length < all.length ? `${plural(all.length - shown.length, 'line')} left out` : 'Long lines are cut short';
  const cut = shown === all ? '' : `\n${loss}; ${SEE_ALL}.\n`;
  const block = `${fence}diff\n${body}${fence}\n${cut}`;
  if (!stack) return block;
  const title = shortened(heading.join(' ')).replace(/[&<>@#]/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<details${open ? ' open' : ''}><summary><code>${title}</code> ${countsOf([stack])}</summary>\n\n${block}\n</details>\n\n`;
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

/** The most that any one may take, if all that need less are whole. */
function largestShare(sizes: readonly number[], room: number): number {
  for (const [at, own] of sizes.toSorted((a, b) => a - b).entries()) {
    if (own > room / (sizes.length - at)) return room / (sizes.length - at);
    room -= own;
  }
  return Infinity;
}

/** A plan as a pull request comment that GitHub accepts, however large the change. */
export function planMarkdown(plan: Plan, long?: boolean): string {
  const { dangers, allowed, sections, legend } = outlineOf(plan, long);
  let text = `### Plan\n\n${prose(shortened(summaryOf(plan)))}${legend ? `\n${prose(legend)}` : ''}\n`;
  const room = (): number => LIMIT - RESERVE - size(text);
  /** `counts` says how many of the noun each item stands for. */
  const append = (heading: string, items: Iterable<string>, counts: number[], noun: string, most: number): void => {
    if (counts.length === 0) return;
    const kept = fitting(items, Math.min(most, room()));
    const rest = counts.slice(kept.length).reduce((sum, count) => sum + count, 0);
    text += `${heading}${kept.join('')}`;
    if (rest > 0) text += `\n**${plural(rest, `more ${noun}`)}** did not fit; ${SEE_ALL}.\n`;
  };
  const appendDangers = (title: string, entries: readonly DangerEntry[], most: number): void => {
    const items = entries.map((entry) => dangerItem(entry, entries === dangers));
    append(
      `\n#### ${title}\n\n`,
      items,
      entries.map(({ count }) => count),
      'danger',
      most,
    );
  };

  appendDangers('Dangers', dangers, LIMIT * 0.7);
  for (const { what, flags } of allowFlagsOf(plan))
    text += `\nIf the ${what} are meant, run plan with ${code(printable(flags))}.\n`;
  appendDangers('Allowed', allowed, room() * 0.5);
  const notes = plan.notes.map((note) => `- ${prose(note)}\n`);
  append(
    '\n#### Notes\n\n',
    notes,
    notes.map(() => 1),
    'note',
    room() * 0.7,
  );

  const open = sections.filter(({ stack }) => stack).length <= MOST_OPEN;
  const whole = sections.map((section) => sectionText(section, Infinity, open));
  const share = Math.max(SMALLEST_SHARE, largestShare(whole.map(size), room()));
  function* texts(): Iterable<string> {
    for (const [at, section] of sections.entries())
      yield size(whole[at]!) <= share ? whole[at]! : sectionText(section, share - RESERVE, open);
  }
  append(
    '\n',
    texts(),
    sections.map(() => 1),
    legend ? 'section' : 'stack',
    LIMIT,
  );
  // What repeats shares one block of code.
  return text.replace(/^(`{3,})\n\1diff\n/gm, '');
}
