import pLimit from 'p-limit';
import type { StageEntry } from '../assembly/assembly';
import { addTo, cached } from '../base/data';
import { UserError } from '../base/errors';
import { allFinished } from '../cluster/concurrency';
import { type WaveRef, secondsSince, waveRefOf } from '../cluster/events';
import { earlierStacksOf } from '../model/stack-order';
import type { Session } from './session';

/** Each running stack holds a few watches open. */
const STACKS_AT_ONCE = 16;

export interface StackJob {
  readonly name: string;
  /** The jobs that must succeed first. A name that is no job's is ignored. */
  readonly after: readonly string[];
  run(): Promise<void>;
}

/** For each stack, those that `destroy` must remove before it: the reverse of a deploy's order. */
export function laterStacksOf(stage: StageEntry): Map<string, string[]> {
  const later = new Map<string, string[]>();
  for (const [name, earlier] of earlierStacksOf(stage)) for (const other of earlier) addTo(later, other, name);
  return later;
}

/** Runs stacks side by side, each after those it follows. A failure stops only what follows it, and is thrown last. */
export async function runStacks(session: Session, jobs: readonly StackJob[]): Promise<void> {
  const limit = pLimit(STACKS_AT_ONCE);
  const results = new Map<StackJob, Promise<boolean>>();
  const failures: string[] = [];
  const resultOf = (job: StackJob, path: readonly StackJob[]): Promise<boolean> => {
    if (path.includes(job)) throw new UserError(`stack ${job.name} depends on itself; run "cdk8s-stages synth" again`);
    return cached(results, job, async () => {
      const earlier = jobs.filter((other) => job.after.includes(other.name));
      const passed = await Promise.all(earlier.map((other) => resultOf(other, [...path, job])));
      const blocker = earlier.find((_, index) => !passed[index]);
      if (!blocker) return limit(() => run(job));
      const message = `it waits for ${blocker.name}, which did not succeed`;
      session.reporter.emit({ type: 'stack', stack: job.name, status: 'skipped', seconds: 0, message });
      return false;
    });
  };
  const run = async ({ name: stack, run }: StackJob): Promise<boolean> => {
    const started = performance.now();
    try {
      await run();
      session.reporter.emit({ type: 'stack', stack, status: 'succeeded', seconds: secondsSince(started) });
      return true;
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const { message } = error;
      failures.push(...message.split('\n').map((line) => `${stack}: ${line}`));
      session.reporter.emit({ type: 'stack', stack, status: 'failed', seconds: secondsSince(started), message });
      return false;
    }
  };
  await allFinished(jobs.map((job) => resultOf(job, [])));
  if (failures.length > 0) throw new UserError(failures.join('\n'));
}

/** Does a wave's work between the events of its start and its end. */
export async function inWave(
  { reporter }: Session,
  stack: string,
  wave: WaveRef,
  work: () => Promise<void>,
): Promise<void> {
  const started = performance.now();
  const say = (status: 'started' | 'succeeded' | 'failed'): void =>
    reporter.emit({ type: 'wave', stack, ...waveRefOf(wave), status, seconds: secondsSince(started) });
  say('started');
  try {
    await work();
  } catch (error) {
    say('failed');
    throw error;
  }
  say('succeeded');
}

/** Says what is about to run. */
export function announce(
  session: Session,
  command: 'deploy' | 'destroy',
  stacks: readonly { name: string; waves: readonly WaveRef[] }[],
): void {
  const { context, server } = session.api.connection;
  const { stage, dryRun = false } = session.options;
  const listed = stacks.map(({ name, waves }) => ({ name, waves: waves.map(waveRefOf) }));
  session.reporter.emit({ type: 'start', command, stage: stage.name, context, server, dryRun, stacks: listed });
}
