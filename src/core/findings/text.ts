// Findings as a terminal shows them.
import { paint } from '../../base/color';
import { plural } from '../../base/text';
import type { DetailedFinding } from './findings';
import { type FindingGroup, groupFindings, withoutNames } from './groups';

type Stream = { isTTY?: boolean };

/** How many other places are all named. Of more, there are only some examples. */
const MAX_NAMED = 6;
const EXAMPLES = 3;

/** Prints each mistake once, with where else it applies. */
export function formatFindings(findings: readonly DetailedFinding[], stream: Stream = {}): string {
  const groups =
    process.env.CDK8S_STAGES_FINDINGS === 'all'
      ? findings.map((finding): FindingGroup => ({ findings: [finding], omitted: 0 }))
      : groupFindings(findings);
  const text = groups.map((group) => formatGroup(group, stream)).join('');
  if (groups.length === findings.length) return text;
  const { severity } = findings[0]!;
  const all = plural(findings.length, findings.every((other) => other.severity === severity) ? severity : 'finding');
  const note = `${all} are shown as ${plural(groups.length, 'message')}; set CDK8S_STAGES_FINDINGS=all to see each one`;
  return `${text}${paint(stream, 'dim', note)}\n`;
}

function formatGroup({ findings, omitted }: FindingGroup, stream: Stream): string {
  const { severity, check, path, message, location } = findings[0];
  const indent = ' '.repeat(severity.length + 2);
  const label = paint(stream, severity === 'error' ? 'red' : 'yellow', severity);
  const text = printable(`${path || 'app'}: ${message}`).replaceAll('\n', `\n${indent}`);
  const notes = [
    location && `at ${location}`,
    findings.length > 1 && printable(otherPlaces(findings)),
    omitted > 0 && `not shown: ${omitted} more of [${check}] from this line, with other values`,
  ];
  const lines = notes.map((note) => (note ? `${indent}${paint(stream, 'dim', note)}\n` : ''));
  return `${label}  ${text}  [${check}]\n${lines.join('')}`;
}

/** A name from an included file must not drive the terminal. */
function printable(text: string): string {
  // eslint-disable-next-line no-control-regex
  return text.replace(/[\0-\x09\x0b-\x1f\x7f-\x9f]/g, '\ufffd');
}

/** The other objects of the first finding's construct, and then the other constructs or their stages. */
function otherPlaces(findings: FindingGroup['findings']): string {
  const [first] = findings;
  const titleOf = (finding: DetailedFinding): string => finding.parts?.title ?? '';
  const generalTitleOf = (finding: DetailedFinding): string => withoutNames(titleOf(finding), finding.path.split('/'));
  const here = findings.filter(({ path }) => path === first.path);
  const objects = new Set(here.map(titleOf).filter((title) => title && title !== titleOf(first)));
  const named = new Set(['', ...here.map(generalTitleOf)]);
  const places = new Set<string>();
  for (const other of findings) {
    if (other.path === first.path) continue;
    places.add(named.has(generalTitleOf(other)) ? other.path : `${other.path} (${titleOf(other)})`);
  }

  const withinStage = (path: string): string => path.replace(/^[^/]*/, '');
  const stages = [...places].every((place) => withinStage(place) === withinStage(first.path))
    ? [...places].map((place) => place.split('/')[0]!)
    : undefined;
  const parts = [
    objects.size > 0 && listOf([...objects], 'object'),
    places.size > 0 && (stages ? listOf(stages, 'stage', true) : listOf([...places], 'place')),
  ].filter(Boolean);
  return parts.length > 0 ? `also in ${parts.join(', and in ')}` : `${findings.length} times`;
}

function listOf(names: readonly string[], noun: string, withNoun = false): string {
  const join = (some: readonly string[]): string =>
    some.length > 1 ? `${some.slice(0, -1).join(', ')} and ${some.at(-1)}` : some[0]!;
  if (names.length > MAX_NAMED) return `${names.length} other ${noun}s, such as ${join(names.slice(0, EXAMPLES))}`;
  return withNoun ? `${noun}${names.length > 1 ? 's' : ''} ${join(names)}` : join(names);
}
