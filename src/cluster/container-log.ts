import type { IncomingMessage } from 'node:http';
import { messageOf } from '../base/errors';
import { hasStatus, ignoring } from './api';
import type { Client } from './client';
import { Sleeper } from './concurrency';
import type { ContainerStatus } from './diagnose';
import type { LogEvent } from './events';
import { LogCursor } from './log-cursor';

export const LAST_LINES = 10;
/** How many responses in a row may break with nothing new before we stop asking. */
const BREAKS = 8;

export interface LogSource {
  /** The pod's log in the API. */
  readonly path: string;
  readonly origin: Omit<LogEvent, 'lines'>;
  /** Whether the node may start the container again in the same pod. */
  readonly restarts: boolean;
}

interface Reading {
  /** How many lines were new. */
  readonly lines: number;
  /** Whether it ended with no error. A stream can still end early, so only one that adds nothing shows the end. */
  readonly whole: boolean;
  readonly empty: boolean;
}

/**
 * Streams one container's log, through cuts and restarts, until told that no more will be written.
 *
 * A request cannot name a run of the container. It gets the node's current or previous one, the node may be ahead of
 * the status that we have seen, and it removes a run as soon as the next has ended. So we always read the previous run
 * before the current one, and know that a run is lost by having seen fewer endings than there were runs.
 */
export class ContainerLog {
  readonly done: Promise<void>;
  lastLines: string[] = [];
  readonly #cursor = new LogCursor();
  readonly #sleeper = new Sleeper();
  /** The runs that were read to their end: the time of the last line or, for one that wrote nothing, its number. */
  readonly #endings = new Set<string | number>();
  #status: ContainerStatus;
  #finishing = false;
  #following?: IncomingMessage;

  constructor(
    readonly client: Client,
    readonly source: LogSource,
    status: ContainerStatus,
  ) {
    this.#status = status;
    this.done = this.#run().catch((error) => {
      // The pod may be deleted with its Job. In any case the result does not come from the log.
      if (hasStatus(error, 404) || client.api.closed) return;
      client.warn(`the log of ${source.origin.source} cannot be read: ${messageOf(error)}`);
    });
  }

  update(status: ContainerStatus): void {
    const moved =
      status.restartCount !== this.#status.restartCount || !status.state?.running !== !this.#status.state?.running;
    this.#status = status;
    if (moved) this.#sleeper.wake();
  }

  finish(): void {
    this.#finishing = true;
    this.#sleeper.wake();
    this.#stopFollowing();
  }

  /** The stream of a container that has stopped for good is never cut: it may be the only way to a rotated file. */
  #stopFollowing(): void {
    if (this.#finishing && (this.#status.state?.running || this.source.restarts)) this.#following?.destroy();
  }

  async #run(): Promise<void> {
    for (let emptyReads = 0; ;) {
      const { restartCount, state } = this.#status;
      const finishing = this.#finishing;
      const writing = Boolean(state?.running) && !finishing;
      const { lines, whole } = await this.#readCurrent(writing);
      emptyReads = lines > 0 ? 0 : emptyReads + 1;
      if (writing || !whole) {
        if (finishing && emptyReads > BREAKS) throw new Error('its stream keeps breaking');
        await this.#sleeper.sleep(Math.min(25 * 2 ** emptyReads, 1000));
      } else if (lines === 0 || (finishing && state?.running)) {
        if (restartCount > 0 && this.#endings.size < restartCount + (state?.running ? 0 : 1)) this.#warnOfLoss();
        if (finishing) return;
        await this.#sleeper.sleep(60_000);
      }
    }
  }

  async #readCurrent(writing: boolean): Promise<Reading> {
    // A container that we know as stopped may be running again, and only a followed response ends when its run does.
    const follow = writing || (this.source.restarts && !this.#finishing);
    // Opened first, since that settles which run it is: a restart from here on cannot put one between the two.
    const response = await this.#open({ follow });
    if (!response) return { lines: 0, whole: true, empty: true };
    // The container may have been restarted while the request was on its way.
    const run = this.#status.restartCount;
    try {
      if (this.source.restarts) await this.#readPrevious(run - 1);
      this.#following = follow ? response : undefined;
      this.#stopFollowing();
      const expectsGap = this.source.restarts && this.#endings.has(this.#cursor.latest);
      const reading = await this.#read(response, expectsGap);
      if (reading.whole && reading.lines === 0) this.#noteEnding(reading.empty ? run : undefined, writing);
      return reading;
    } finally {
      this.#following = undefined;
      response.destroy();
    }
  }

  async #readPrevious(run: number): Promise<void> {
    for (let emptyReads = 0; emptyReads <= BREAKS;) {
      const { latest } = this.#cursor;
      const response = await this.#open({ previous: true });
      if (!response) return;
      const { lines, whole, empty } = await this.#read(response, this.#endings.has(latest));
      // Once we have a line, an empty answer may also be a run that ended before it.
      if (whole && lines === 0) return this.#noteEnding(empty && !latest && run >= 0 ? run : undefined);
      emptyReads = lines > 0 ? 0 : emptyReads + 1;
      if (!whole) await this.client.api.pause(25 * emptyReads);
    }
  }

  /** Nothing if the node has no such run. */
  #open(query: { follow?: boolean; previous?: boolean }): Promise<IncomingMessage | undefined> {
    const { path, origin } = this.source;
    const all = { ...query, container: origin.container, timestamps: true, sinceTime: this.#cursor.sinceTime };
    return this.client.api.stream(path, all).catch(ignoring(400));
  }

  async #read(response: IncomingMessage, expectsGap: boolean): Promise<Reading> {
    this.#cursor.resume();
    let [lines, empty] = [0, true];
    try {
      for await (const chunk of response) {
        empty = false;
        const batch = this.#cursor.push(chunk);
        if (this.#cursor.gap && !expectsGap) this.#warnOfLoss();
        lines += this.#emit(batch);
        await this.client.reporter.room();
      }
    } catch {
      return { lines, whole: false, empty };
    }
    // A response that had all arrived when we closed it gives no error, and none of what was still unread.
    return { lines, whole: response.readableEnded, empty };
  }

  /** After a whole response that added nothing. That of a running container may have been ended within a line. */
  #noteEnding(silentRun: number | undefined, writing = false): void {
    if (!writing) this.#emit(this.#cursor.finish());
    if (this.#cursor.caughtUp) this.#endings.add(this.#cursor.latest);
    else if (silentRun !== undefined) this.#endings.add(silentRun);
  }

  #warnOfLoss(): void {
    const { source } = this.source.origin;
    this.client.warn(`the node rotated or removed part of the log of ${source}; lines may be missing`);
  }

  #emit(lines: string[]): number {
    if (lines.length === 0) return 0;
    this.lastLines = [...this.lastLines, ...lines.slice(-LAST_LINES)].slice(-LAST_LINES);
    this.client.reporter.emit({ ...this.source.origin, lines });
    return lines.length;
  }
}
