import { stripVTControlCharacters } from 'node:util';
import type { Style } from '../../base/color';
import { plural } from '../../base/text';
import type { RunEvent, LogEvent, Problem, ResultEvent, Subject, WaveRef } from '../../cluster/events';
import { describeChange, printable } from '../field-change';

export type Paint = (style: Style, text: string) => string;

const STYLES: Partial<Record<string, Style>> = {
  ready: 'green',
  succeeded: 'green',
  failed: 'red',
  deleted: 'yellow',
  skipped: 'yellow',
  '+': 'green',
  '-': 'red',
  '~': 'yellow',
};
const MARKS = { create: '+', update: '~', recreate: '~', run: '>', delete: '-' };
const WOULD = { create: 'to create', update: 'to update', recreate: 'to recreate', run: 'to run', delete: 'to delete' };

export const waveName = ({ phase, wave }: WaveRef): string =>
  phase === 'Sync' || phase === 'Delete' ? `wave ${wave}` : `${phase} wave ${wave}`;

export const titleOfSubject = ({ object }: Pick<Subject, 'object'>): string => `${object.kind} ${object.name}`;

export function duration(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole}s`;
  const [large, small, units] = whole < 3600 ? [whole / 60, whole % 60, 'ms'] : [whole / 3600, (whole / 60) % 60, 'hm'];
  return `${Math.floor(large)}${units[0]}${String(Math.floor(small)).padStart(2, '0')}${units[1]}`;
}

/** A log line without its colours, and with any other control character spelled out. */
export function harmless(line: string): string {
  if (/^[\t -~]*$/.test(line)) return line;
  return printable(stripVTControlCharacters(line.replace(/\r+$/, '')).replaceAll('\r', ' '));
}

export const describeDropped = (lines: number): string =>
  `(${plural(lines, 'log line')} dropped: the output was not read fast enough)\n`;

export const describeCounts = (order: readonly string[], counts: ReadonlyMap<string, number>): string =>
  order.flatMap((what) => (counts.has(what) ? `${counts.get(what)} ${what}` : [])).join(', ');

/** The lines below a problem's message. */
export function problemDetails({ pod, lastLines = [], fix }: Problem): string[] {
  return [
    ...(lastLines.length > 0 ? [`  last lines of pod ${pod}:`] : []),
    ...lastLines.map((line) => `  | ${harmless(line.length > 1000 ? `${line.slice(0, 1000)}...` : line)}`),
    ...(fix ? [`  fix: ${printable(fix)}`] : []),
  ];
}

/** Puts events into lines of text, for a pipe and for a terminal's history alike. */
export class Wording {
  readonly #counts = new Map<string, number>();
  #command = '';

  constructor(readonly paint: Paint) {}

  log({ source, lines }: LogEvent): string {
    const prefix = this.paint('dim', `${printable(source)} | `);
    return lines.map((line) => `${prefix}${harmless(line)}\n`).join('');
  }

  /** The lines for any other event. */
  lines(event: Exclude<RunEvent, LogEvent>): string[] {
    const styled = (key: string, text: string): string =>
      STYLES[key] ? this.paint(STYLES[key], printable(text)) : printable(text);
    const note = (message: string | undefined): string => (message ? ` (${printable(message)})` : '');
    switch (event.type) {
      case 'start': {
        const { command, stage, context, server, dryRun } = event;
        this.#command = `${command} ${stage}${dryRun ? ' --dry-run' : ''}`;
        return [this.paint('bold', printable(`${this.#command}: context ${context}, ${server}`))];
      }
      case 'wave': {
        const time = event.seconds === undefined ? '' : ` after ${duration(event.seconds)}`;
        const status = event.status === 'started' ? '' : ` ${styled(event.status, event.status)}${time}`;
        return [`${event.stack}: ${waveName(event)}${status}`];
      }
      case 'stack': {
        const how = event.status === 'skipped' ? note(event.message) : ` after ${duration(event.seconds)}`;
        return [`${event.stack}: ${styled(event.status, event.status)}${how}`];
      }
      case 'object':
        this.#tally(event.status);
        return [
          `${event.stack}: ${printable(titleOfSubject(event))} ${styled(event.status, event.status)}${note(event.message)}`,
        ];
      case 'diff': {
        this.#tally(WOULD[event.action]);
        const mark = MARKS[event.action];
        const changes = event.changes.flatMap(describeChange).map((line) => `    ${styled(line[0]!, line)}`);
        return [styled(mark, `${mark} ${event.stack}: ${event.action} ${titleOfSubject(event)}`), ...changes];
      }
      case 'problem':
        return [
          `${event.stack}: ${printable(titleOfSubject(event))}: ${this.paint('red', printable(event.message))}`,
          ...problemDetails(event),
        ];
      case 'state':
        return [
          `${event.stack}: ${printable(event.message)}`,
          ...(event.fix ? [`  fix: ${printable(event.fix)}`] : []),
        ];
      case 'warning':
        return [`${this.paint('yellow', 'warning')}  ${printable(event.message)}`];
      case 'dropped':
        return [describeDropped(event.lines).trimEnd()];
      case 'result':
        return event.status === 'succeeded' && !event.stacks ? [this.#summary(event)] : [];
    }
  }

  #tally(what: string): void {
    this.#counts.set(what, (this.#counts.get(what) ?? 0) + 1);
  }

  #summary({ seconds }: ResultEvent): string {
    const order = [...Object.values(WOULD), 'created', 'configured', 'deleted', 'kept', 'unchanged'];
    const counts = describeCounts(order, this.#counts);
    return `${this.paint('green', `${this.#command} succeeded`)} after ${duration(seconds)}: ${counts || 'nothing to do'}`;
  }
}

/** What to say on stderr of a run that did not succeed. */
export function describeEnd({ status, message = '', running }: ResultEvent, command: string, paint: Paint): string[] {
  const label = status === 'failed' ? paint('red', 'error') : paint('yellow', 'interrupted');
  const lines = message.split('\n').map((line, index) => `${index === 0 ? `${label}  ` : '  '}${printable(line)}`);
  if (running.length === 0)
    return status === 'failed' || command === 'status'
      ? lines
      : [...lines, 'Nothing that it started is still running in the cluster.'];
  return [
    ...lines,
    'Still running in the cluster:',
    ...running.map((item) =>
      printable(
        `  ${titleOfSubject(item)}${item.object.namespace ? ` in ${item.object.namespace}` : ''}: ${item.message}`,
      ),
    ),
    `Run ${command} again to go on${command === 'deploy' ? '; it attaches to a running hook' : ''}.`,
  ];
}
