// Which findings are one mistake, for printing.
import { cached } from '../../base/data';
import type { DetailedFinding } from './findings';

/** The findings of one line of code that say the same about different stages, constructs or objects. */
export interface FindingGroup {
  readonly findings: [DetailedFinding, ...DetailedFinding[]];
  /** On the last group that is printed for a line and check: how many of their findings are left out. */
  omitted: number;
}

/** How many messages that differ only in their values are printed for one line and check. */
const MAX_ALIKE = 10;
/** How many messages of any sort are printed for one line and check. */
const MAX_PER_LINE = 100;

/** What one check has found in one line of code. */
interface Line {
  readonly firstPath: string;
  readonly printed: FindingGroup[];
  readonly byText: Map<string, FindingGroup>;
  readonly countByShape: Map<string, number>;
  omitted: number;
}

/** The groups to print, in the order of their first findings. */
export function groupFindings(findings: readonly DetailedFinding[]): FindingGroup[] {
  const groups: FindingGroup[] = [];
  const lines = new Map<string, Line>();
  for (const finding of findings) {
    const { severity, check, location, path } = finding;
    const line = cached(lines, `${severity} ${check} ${location}`, (): Line => {
      return { firstPath: path, printed: [], byText: new Map(), countByShape: new Map(), omitted: 0 };
    });
    const { names = [], text = finding.message } = finding.parts ?? {};
    const general = withoutNames(text, [...names, ...path.split('/')]);
    // A stage may be named like a word of the message, so the text as it stands counts too.
    const known = line.byText.get(text) ?? line.byText.get(general);
    if (known) {
      known.findings.push(finding);
      continue;
    }
    const shape = general.replace(/"[^"]*"|'[^']*'|\S*\d\S*/g, '*');
    const alike = line.countByShape.get(shape) ?? 0;
    // The faults of one construct, such as an Include, do not come from a loop.
    if (line.printed.length >= MAX_PER_LINE || (alike >= MAX_ALIKE && path !== line.firstPath)) {
      line.omitted++;
      continue;
    }
    const group: FindingGroup = { findings: [finding], omitted: 0 };
    line.countByShape.set(shape, alike + 1);
    line.byText.set(text, group).set(general, group);
    line.printed.push(group);
    groups.push(group);
  }
  for (const { printed, omitted } of lines.values()) printed.at(-1)!.omitted = omitted;
  return groups;
}

/** The text with a mark in place of each of these names. */
export function withoutNames(text: string, names: readonly (string | undefined)[]): string {
  // A name that is not valid may be the mistake itself, and a number may be a value.
  const valid = names.filter((name): name is string => /^[a-z][a-z\d.-]*$/.test(name ?? ''));
  return valid
    .sort((a, b) => b.length - a.length)
    .reduce(withoutName, text)
    .replace(/\0-[\da-f]{6,12}\b/g, '\0');
}

function withoutName(text: string, name: string): string {
  return text.replaceAll(name, (_, at: number) => {
    const around = `${text[at - 1] ?? ''}${text[at + name.length] ?? ''}`;
    // A name that stands alone in quotes is the value that the message is about.
    return /\w/.test(around) || around === '""' ? name : '\0';
  });
}
