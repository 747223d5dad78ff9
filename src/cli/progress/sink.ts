import { EventEmitter, once } from 'node:events';
import type { Writable } from 'node:stream';

const CHUNK_BYTES = 64 * 1024;

export interface SinkLimits {
  /** How much may wait for the reader before log lines are dropped. */
  readonly queueBytes: number;
  /** How long, over the whole run, a reader that is behind may hold logs back. */
  readonly patienceMs: number;
  /** How long to wait at the end for a reader that takes nothing. */
  readonly flushMs: number;
}

const LIMITS: SinkLimits = { queueBytes: 16 * 1024 * 1024, patienceMs: 15_000, flushMs: 10_000 };

/** Output that never blocks, never fails and holds a bounded amount, however slowly it is read. */
export class Sink {
  readonly #queue: Buffer[] = [];
  readonly #events = new EventEmitter().setMaxListeners(0);
  #bytes = 0;
  #writing = false;
  #closed = false;
  #dropped = 0;
  #patience: number;

  constructor(
    readonly stream: Writable,
    /** The text that stands for lines that were dropped. */
    readonly describeDropped: (lines: number) => string,
    readonly limits = LIMITS,
  ) {
    this.#patience = limits.patienceMs;
    stream.on('error', () => this.#close());
  }

  /** Whether all that was written has gone out. */
  get idle(): boolean {
    return !this.#writing;
  }

  /** Writes what must not be lost. */
  write(text: string): void {
    if (this.#closed) return;
    const data = Buffer.from(this.#dropped > 0 ? this.describeDropped(this.#dropped) + text : text);
    this.#dropped = 0;
    for (let start = 0; start < data.length; start += CHUNK_BYTES)
      this.#queue.push(data.subarray(start, start + CHUNK_BYTES));
    this.#bytes += data.length;
    this.#pump();
  }

  /** Writes log lines, or counts them if the reader is too far behind. It goes on again once that has caught up. */
  offer(lines: number, text: () => string): void {
    const limit = this.limits.queueBytes / (this.#dropped > 0 ? 2 : 1);
    if (this.#bytes > limit) this.#dropped += lines;
    else if (!this.#closed) this.write(text());
  }

  /** Gives a reader that is a little slower than the log the chance to miss nothing. */
  async room(): Promise<void> {
    while (this.#bytes > this.limits.queueBytes / 4 && this.#patience > 0) {
      const started = performance.now();
      await this.#progress(this.#patience);
      this.#patience -= performance.now() - started;
    }
  }

  /** Waits for as long as the reader keeps reading. Returns the number of lines that it never got. */
  async flush(milliseconds = this.limits.flushMs): Promise<number> {
    this.write('');
    while (this.#writing && (await this.#progress(milliseconds)));
    let lines = 0;
    for (const chunk of this.#queue) for (let at = -1; (at = chunk.indexOf(10, at + 1)) >= 0;) lines++;
    return lines;
  }

  /** Whether a write ended within this time. */
  async #progress(milliseconds: number): Promise<boolean> {
    const signal = AbortSignal.timeout(Math.ceil(milliseconds));
    return Boolean(await once(this.#events, 'progress', { signal }).catch(() => false));
  }

  /** One write at a time, so that the queue stays here, where it is counted. */
  #pump(): void {
    const chunk = this.#queue[0];
    if (this.#writing || !chunk) return;
    this.#writing = true;
    this.stream.write(chunk, (error) => {
      if (error || this.#closed) return this.#close();
      this.#writing = false;
      this.#queue.shift();
      this.#bytes -= chunk.length;
      this.#pump();
      this.#events.emit('progress');
    });
  }

  #close(): void {
    this.#closed = true;
    this.#writing = false;
    this.#queue.length = this.#bytes = 0;
    this.#events.emit('progress');
  }
}
