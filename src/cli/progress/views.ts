import type { Writable } from 'node:stream';
import { paint } from '../../base/color';
import type { RunEvent, Reporter } from '../../cluster/events';
import { jsonLine } from '../../cluster/json-line';
import { Sink, type SinkLimits } from './sink';
import { Wording, describeDropped } from './wording';

/** Shows a run's events on one stream. */
export abstract class View implements Reporter {
  constructor(readonly sink: Sink) {}

  abstract emit(event: RunEvent): void;

  /** Leaves the terminal to something else, such as a login prompt, until that has ended. */
  aside<T>(work: () => Promise<T>): Promise<T> {
    return work();
  }

  room(): Promise<void> {
    return this.sink.room();
  }
}

/** One event a line, as JSON. */
export class JsonView extends View {
  constructor(stream: Writable, limits?: SinkLimits) {
    super(new Sink(stream, (lines) => `${timed({ type: 'dropped', lines })}\n`, limits));
  }

  emit(event: RunEvent): void {
    if (event.type !== 'log') return this.sink.write(`${timed(event)}\n`);
    const { lines, source, ...origin } = event;
    const start = `${timed(origin).slice(0, -1)},"line":`;
    this.sink.offer(lines.length, () => lines.map((line) => `${start}${jsonLine(line)}}\n`).join(''));
  }
}

function timed(event: object): string {
  return jsonLine({ time: new Date().toISOString(), ...event });
}

/** Plain lines, for a pipe or a CI log. */
export class PlainView extends View {
  protected readonly wording: Wording;
  #dryRun = false;

  constructor(stream: Writable & { isTTY?: boolean }, limits?: SinkLimits) {
    super(new Sink(stream, describeDropped, limits));
    this.wording = new Wording((style, text) => paint(stream, style, text));
  }

  emit(event: RunEvent): void {
    if (event.type === 'log') return this.sink.offer(event.lines.length, () => this.wording.log(event));
    if (event.type === 'start') this.#dryRun = event.dryRun;
    const lines = this.wording.lines(event);
    const quiet = this.#dryRun && event.type === 'object' && event.status === 'unchanged';
    if (lines.length > 0 && !quiet) this.sink.write(`${lines.join('\n')}\n`);
  }
}
