/** A longer line is given in pieces, so that a log with no line breaks cannot fill the memory. */
export const MAX_LINE_BYTES = 64 * 1024;

const TIMESTAMP = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d)$/;
const LONGEST_TIMESTAMP = 35;
const REMEMBERED_TIMES = 4096;
const NOTHING = Buffer.alloc(0);

/**
 * Turns the responses to log requests with `timestamps=true` into lines, each of them once.
 *
 * A request can only start at a whole second, so a resumed one repeats lines. Times do not say which are new: they
 * can be equal, and stdout's and stderr's can be out of order. But the order of lines never changes, so we skip up
 * to the last line given, which we know as the nth with its time.
 */
export class LogCursor {
  /** Set when a resumed response lacks the last line given: the node has rotated its file, or it is another run's. */
  gap = false;
  #last?: { time: string; nth: number };
  #latest = '';
  #counts = new Map<string, number>();
  #olderCounts = new Map<string, number>();
  /** How many more lines with the last one's time are repeats. */
  #repeats = 0;
  #rest: Buffer = NOTHING;
  /** The time of the long line whose next piece is due. */
  #continued?: string;

  /** The newest time of any line given, or `''`. */
  get latest(): string {
    return this.#latest;
  }

  /** Whether this response has come as far as the last line given, and holds no more. */
  get caughtUp(): boolean {
    return this.#last !== undefined && this.#repeats === 0 && this.#rest.length === 0;
  }

  /** What to ask for. A response to an earlier value is as good. */
  get sinceTime(): string | undefined {
    return (
      this.#last && `${new Date(Date.parse(`${this.#last.time.slice(0, 19)}Z`) - 1000).toISOString().slice(0, 19)}Z`
    );
  }

  /** Starts on a new response. */
  resume(): void {
    this.#rest = NOTHING;
    this.#continued = undefined;
    this.#repeats = this.#last?.nth ?? 0;
    this.gap = false;
  }

  /** The new lines that a chunk completes. */
  push(chunk: Buffer): string[] {
    const data = this.#rest.length > 0 ? Buffer.concat([this.#rest, chunk]) : chunk;
    const lines: string[] = [];
    let start = 0;
    for (;;) {
      const end = data.indexOf(10, start);
      if ((end < 0 ? data.length : end) - start > MAX_LINE_BYTES) {
        let cut = start + MAX_LINE_BYTES;
        for (let back = 0; back < 3 && (data[cut]! & 0xc0) === 0x80; back++) cut--;
        this.#continued = this.#take(data, start, cut, lines);
        start = cut;
      } else if (end >= 0) {
        this.#take(data, start, end, lines);
        this.#continued = undefined;
        start = end + 1;
      } else break;
    }
    this.#rest = data.subarray(start);
    return lines;
  }

  /** The last line of a whole log, if it has no line break. After a cut, what is left is half a line: do not ask. */
  finish(): string[] {
    return this.#rest.length > 0 ? this.push(Buffer.from('\n')) : [];
  }

  /** Adds the line if it is new, and returns its time. */
  #take(data: Buffer, start: number, end: number, lines: string[]): string | undefined {
    let time = this.#continued;
    if (time === undefined) {
      const space = data.indexOf(32, start);
      if (space < 0 || space >= end || space - start > LONGEST_TIMESTAMP) return undefined;
      time = sortableTime(data.toString('latin1', start, space));
      // With no time it is the kubelet's own complaint, or the end of a line that began before `sinceTime`.
      if (time === undefined) return undefined;
      start = space + 1;
    }
    if (this.#repeats > 0) {
      if (time === this.#last!.time) this.#repeats--;
      if (time <= this.#latest) return time;
      this.#repeats = 0;
      this.gap = true;
    }
    const nth = (this.#counts.get(time) ?? this.#olderCounts.get(time) ?? 0) + 1;
    if (this.#counts.size >= REMEMBERED_TIMES) [this.#olderCounts, this.#counts] = [this.#counts, new Map()];
    this.#counts.set(time, nth);
    this.#last = { time, nth };
    if (time > this.#latest) this.#latest = time;
    lines.push(data.toString('utf8', start, end));
    return time;
  }
}

/** The time in UTC with nine decimals, in which form later times sort later. */
function sortableTime(text: string): string | undefined {
  const match = TIMESTAMP.exec(text);
  if (!match) return undefined;
  const [, seconds, fraction = '', zone] = match;
  if (zone === 'Z' && fraction.length === 9) return text;
  const utc = new Date(`${seconds}${zone}`).toJSON();
  return utc ? `${utc.slice(0, 19)}.${fraction.padEnd(9, '0')}Z` : undefined;
}
