import type { Style } from '../../base/color';
import type { RunEvent, WaveRef } from '../../cluster/events';
import { idOfRef } from '../../cluster/objects';
import { printable } from '../field-change';
import { type Paint, describeCounts, duration, titleOfSubject, waveName } from './wording';

interface WaveState extends WaveRef {
  status: 'pending' | 'started' | 'succeeded' | 'failed';
  started: number;
  seconds?: number;
  readonly counts: Map<string, number>;
  /** What the wave waits for, by id. */
  readonly waiting: Map<string, { text: string; since: number }>;
}

interface StackProgress {
  readonly name: string;
  status?: 'succeeded' | 'failed' | 'skipped';
  /** What `status` last said of it. */
  note?: string;
  readonly waves: WaveState[];
}

const SYMBOLS: Record<WaveState['status'], [string, Style]> = {
  pending: ['·', 'dim'],
  started: ['>', 'yellow'],
  succeeded: ['✓', 'green'],
  failed: ['✗', 'red'],
};
const COUNTED = ['created', 'configured', 'attached', 'deleted', 'unchanged'];
const MOST_WAITING = 6;

const pending = ({ phase, wave }: WaveRef): WaveState => ({
  phase,
  wave,
  status: 'pending',
  started: 0,
  counts: new Map(),
  waiting: new Map(),
});

/** The progress of every stack by wave, as lines that fit a terminal. Times are in milliseconds. */
export class Board {
  #stacks: StackProgress[] = [];

  constructor(readonly paint: Paint) {}

  /** Returns whether the board shows the event, so that it needs no line of its own. */
  note(event: RunEvent, now: number): boolean {
    if (event.type === 'start')
      this.#stacks = event.stacks.map(({ name, waves }) => ({ name, waves: waves.map(pending) }));
    if (event.type !== 'wave' && event.type !== 'object' && event.type !== 'stack' && event.type !== 'state')
      return false;
    const stack = this.#stacks.find(({ name, status }) => name === event.stack && !status);
    if (!stack) return false;
    if (event.type === 'state') {
      stack.note = event.message;
      return false;
    }
    if (event.type === 'stack') {
      stack.status = event.status;
      return event.status !== 'skipped';
    }
    if (event.type === 'wave') {
      let wave = stack.waves.find(({ phase, wave }) => phase === event.phase && wave === event.wave);
      if (!wave) stack.waves.push((wave = pending(event)));
      wave.status = event.status;
      wave.seconds = event.seconds;
      if (event.status === 'started') {
        wave.started = now;
        // Argo CD may try a sync again.
        for (const later of stack.waves.slice(stack.waves.indexOf(wave) + 1))
          Object.assign(later, pending(later), { seconds: undefined });
      }
      wave.waiting.clear();
      return true;
    }
    const wave = stack.waves.find(({ status }) => status === 'started');
    if (!wave) return false;
    const id = idOfRef(event.object);
    const since = wave.waiting.get(id)?.since ?? now;
    if (event.status === 'waiting') wave.waiting.set(id, { text: `${titleOfSubject(event)}: ${event.message}`, since });
    else wave.waiting.delete(id);
    wave.counts.set(event.status, (wave.counts.get(event.status) ?? 0) + 1);
    return event.status === 'waiting' || event.status === 'ready' || event.status === 'unchanged';
  }

  /** With too few rows, only the waves that are running or have failed are shown. */
  render(now: number, columns: number, rows: number): string[] {
    const all = this.#stacks.filter(({ waves, note }) => waves.length > 0 || note);
    const full = all.flatMap((stack) => this.#stackLines(stack, stack.waves, now, columns));
    if (full.length <= rows) return full;
    const active = all.flatMap((stack) => {
      const waves = stack.waves.filter(({ status }) => status === 'started' || status === 'failed');
      return waves.length > 0 || (stack.note && !stack.status) ? this.#stackLines(stack, waves, now, columns) : [];
    });
    const done = `${all.filter(({ status }) => status === 'succeeded').length} of ${all.length} stacks done`;
    return [...active.slice(0, Math.max(0, rows - 1)), this.paint('dim', fit(done, columns))];
  }

  #stackLines(stack: StackProgress, waves: readonly WaveState[], now: number, columns: number): string[] {
    const width = Math.max(...stack.waves.map((wave) => waveName(wave).length));
    const isIdle = stack.note && stack.waves.every(({ status }) => status === 'pending');
    const row = (indent: string, text: string, seconds?: number): string => {
      const time = seconds === undefined ? '' : duration(seconds);
      const room = Math.max(0, columns - indent.length - 7);
      return time ? `${fit(text, room).padEnd(room)}${time.padStart(7)}` : fit(text, room).trimEnd();
    };
    return [
      this.paint('bold', fit(stack.name, columns)),
      ...(stack.note ? [fit(`  ${stack.note}`, columns)] : []),
      ...(isIdle ? [] : waves).flatMap((wave) => {
        const [symbol, style] = SYMBOLS[wave.status];
        const counts = describeCounts(COUNTED, wave.counts);
        const seconds = wave.status === 'started' ? (now - wave.started) / 1000 : wave.seconds;
        const waiting = [...wave.waiting.values()];
        return [
          `  ${this.paint(style, symbol)} ${row('    ', `${waveName(wave).padEnd(width)}  ${counts}`, seconds)}`,
          ...waiting
            .slice(0, MOST_WAITING)
            .map(({ text, since }) => `      ${row('      ', text, (now - since) / 1000)}`),
          ...(waiting.length > MOST_WAITING ? [`      and ${waiting.length - MOST_WAITING} more`] : []),
        ];
      }),
    ];
  }
}

function fit(text: string, columns: number): string {
  const safe = printable(text);
  return safe.length <= columns ? safe : `${safe.slice(0, Math.max(0, columns - 1))}…`;
}
