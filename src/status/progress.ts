import type { StackAssembly } from '../assembly/assembly';
import { type Reporter, type StackStatus, type WaveRef, secondsSince, waveRefOf } from '../cluster/events';
import { type ObjectRef, idOfRef } from '../cluster/objects';
import { stepsOf } from '../model/steps';

/** Turns one stack's successive readings into the events that a deploy would give. */
export class Progress {
  readonly waves: readonly WaveRef[];
  readonly #started = performance.now();
  readonly #explained = new Set<string>();
  #waiting = new Map<string, { object: ObjectRef; message: string }>();
  #said = '';
  #moved = performance.now();
  /** How many waves have passed, and when the next began if it is running. */
  #passed = 0;
  #waveStarted?: number;

  constructor(
    readonly stack: StackAssembly,
    readonly reporter: Reporter,
  ) {
    this.waves = stepsOf(stack.manifests).map(waveRefOf);
  }

  /** How long nothing has changed. */
  get idleMs(): number {
    return performance.now() - this.#moved;
  }

  note({ name: stack, state, message, fix, wave, objects }: StackStatus, isLast: boolean): void {
    const { reporter } = this;
    const at = wave ? this.waves.findIndex((each) => each.phase === wave.phase && each.wave === wave.wave) : -1;
    const isOver = ['ready', 'unhealthy'].includes(state) && (this.#passed > 0 || this.#waveStarted !== undefined);
    if (at >= 0 || isOver) this.#moveTo(isOver ? this.waves.length : at);
    if (this.#said !== message) {
      [this.#said, this.#moved] = [message, performance.now()];
      // The report at the end has the last fix.
      reporter.emit({ type: 'state', stack, state, message, fix: isLast ? undefined : fix });
    }
    if (isLast) return;

    const awaited = ['syncing', 'waiting-for-stack', 'unhealthy'].includes(state) ? objects : [];
    for (const { object, message, problems = [] } of awaited) {
      if (this.#waiting.get(idOfRef(object))?.message !== message) {
        this.#moved = performance.now();
        reporter.emit({ type: 'object', stack, object, status: 'waiting', message });
      }
      for (const problem of problems) {
        const key = `${idOfRef(object)}/${problem.reason}/${problem.container}/${problem.exitCode}`;
        if (!this.#explained.has(key)) reporter.emit({ type: 'problem', stack, object, ...problem });
        this.#explained.add(key);
      }
    }
    const now = new Map(awaited.map((cause) => [idOfRef(cause.object), cause]));
    // One that has gone from a retry's list is not ready, but about to be made again.
    if (at >= 0 && awaited.length > 0)
      for (const [id, { object }] of this.#waiting)
        if (!now.has(id)) reporter.emit({ type: 'object', stack, object, status: 'ready' });
    this.#waiting = now;
  }

  end({ name: stack, state, message }: StackStatus): void {
    if (state === 'failed' && this.#waveStarted !== undefined) this.#endWave('failed');
    const result = state === 'ready' ? { status: 'succeeded' as const } : { status: 'failed' as const, message };
    this.reporter.emit({ type: 'stack', stack, ...result, seconds: secondsSince(this.#started) });
  }

  #moveTo(at: number): void {
    if (at === this.#passed && (this.#waveStarted !== undefined || at === this.waves.length)) return;
    // A retry starts from the first wave again.
    if (at < this.#passed && this.#waveStarted !== undefined) this.#endWave('failed');
    for (; this.#passed < at; this.#passed++) this.#endWave('succeeded');
    this.#passed = at;
    this.#waiting.clear();
    const wave = this.waves[at];
    if (!wave) return;
    this.#moved = this.#waveStarted = performance.now();
    this.reporter.emit({ type: 'wave', stack: this.stack.name, ...wave, status: 'started', seconds: 0 });
  }

  /** A wave that came and went between two readings has no time. */
  #endWave(status: 'succeeded' | 'failed'): void {
    const seconds = this.#waveStarted === undefined ? undefined : secondsSince(this.#waveStarted);
    this.reporter.emit({ type: 'wave', stack: this.stack.name, ...this.waves[this.#passed]!, status, seconds });
    this.#waveStarted = undefined;
  }
}
