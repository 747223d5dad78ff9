import { UserError } from '../base/errors';
import { ignoring } from '../cluster/api';
import { STALL_MS } from '../cluster/client';
import { Sleeper } from '../cluster/concurrency';
import { type Diagnosis, diagnoseExit } from '../cluster/diagnose';
import type { Subject } from '../cluster/events';
import { PodLogs, fetchLastLines } from '../cluster/logs';
import { refOf } from '../cluster/objects';
import { PodWatch, podsOfJob } from '../cluster/pod-watch';
import type { Watch } from '../cluster/watch';
import type { KubeObject } from '../k8s/kube-object';
import { titleOf } from '../k8s/manifest';
import { type Health, conditionOf, isObserved } from '../kinds/health';
import type { Kind } from '../kinds/kind';
import { podsOf, runsOnce } from '../kinds/pods';
import { healthOf } from '../model/health';
import type { Session } from './session';

const POLL_MS = 1000;
const STALE_FAILURE: Health = { state: 'progressing', message: 'starting a new rollout' };

export interface WaitOptions {
  /** Ends the wait early, with no result. */
  readonly signal?: AbortSignal;
  /** Whether a paused or suspended object counts as done, as it does where nothing waits behind it. */
  readonly maySuspend?: boolean;
  /** Whether the object has only just been made, so that its log is news even if it has finished. */
  readonly fresh?: boolean;
}

/** Waits until an object is healthy, showing its progress, logs and problems. Throws if it fails. */
export async function untilHealthy(
  session: Session,
  stack: string,
  applied: KubeObject,
  options: WaitOptions = {},
): Promise<void> {
  const kind = session.model.kindOf(applied);
  const health = healthOf(applied, kind);
  if (!health || (health.state === 'healthy' && !(options.fresh && runsOnce(applied)))) return;
  const wait = new Wait(session, { stack, object: refOf(applied) }, applied, kind);
  try {
    await wait.run(options);
  } finally {
    await wait.close();
  }
}

class Wait {
  readonly #sleeper = new Sleeper();
  readonly #watch: Watch;
  readonly #pods?: PodWatch;
  readonly #logs?: PodLogs;
  readonly #explained = new Set<string>();
  #live: KubeObject;
  #lastProblem?: Diagnosis;
  #polled = performance.now();

  constructor(
    readonly session: Session,
    readonly subject: Subject,
    readonly applied: KubeObject,
    readonly kind: Kind,
  ) {
    this.#live = applied;
    this.#watch = session.watches.open(subject.object, this.#sleeper.wake);
    if (podsOf(applied, session.model)) this.#pods = new PodWatch(session, applied, this.#sleeper.wake);
    if (runsOnce(applied)) this.#logs = new PodLogs(session, subject, applied.spec.parallelism > 1);
  }

  async run({ signal, maySuspend }: WaitOptions): Promise<void> {
    const { session, subject } = this;
    let [said, progressed] = ['', performance.now()];
    while (!signal?.aborted) {
      const health = this.#health();
      if (health.state === 'healthy' || (health.state === 'suspended' && maySuspend)) {
        await this.#readLogsToTheEnd();
        return session.say(subject, 'ready', health.message);
      }
      if (health.state === 'degraded') throw await this.#failure(health.message);
      // A Job's pod stops being ready a moment before the Job ends, which reads as a start.
      if (health.message !== said && !(said === 'running' && health.message === 'starting')) {
        [said, progressed] = [health.message, performance.now()];
        session.say(subject, 'waiting', said);
      }

      this.#logs?.update(this.#pods?.current(this.#live) ?? []);
      const problems = this.#pods?.diagnose(this.#live) ?? [];
      for (const problem of problems) await this.#explain(problem);
      const fatal = problems.find((problem) => problem.fatal);
      if (fatal) throw this.#fail(fatal.message);
      if (problems[0]) session.track(subject, problems[0].message);

      // These have deadlines of their own, or may rightly run for hours.
      const atWork = runsOnce(this.#live) ? problems.length === 0 : this.#live.kind === 'Deployment';
      if (atWork && health.state === 'progressing' && health !== STALE_FAILURE) progressed = performance.now();
      if (!session.options.hasTimeout && performance.now() - progressed > STALL_MS) {
        throw this.#fail(`no progress for ten minutes (${problems[0]?.message ?? said}); --timeout sets another limit`);
      }
      await this.#sleeper.sleep(POLL_MS);
      await this.#refresh();
    }
  }

  async close(): Promise<void> {
    this.session.watches.close(this.#sleeper.wake);
    await this.#logs?.finish();
  }

  #health(): Health {
    const health = healthOf(this.#live, this.kind)!;
    if (health.state !== 'degraded') return health;
    // A Deployment that has just been fixed keeps its old failure until the new rollout first moves.
    const [before, now] = [this.applied, this.#live].map((state) => conditionOf(state, 'Progressing'));
    const stale =
      now &&
      !isObserved(this.applied) &&
      before?.reason === now.reason &&
      before?.lastUpdateTime === now.lastUpdateTime;
    return stale ? STALE_FAILURE : health;
  }

  async #refresh(): Promise<void> {
    const { uid, generation = 0 } = this.applied.metadata;
    const watched = this.#watch.get(uid!);
    if (watched) {
      // A shared watch can be behind our own write.
      if ((watched.metadata.generation ?? 0) >= generation) this.#live = watched;
      return;
    }
    const last = this.#watch.lastStateOf(uid!);
    if (!last && performance.now() - this.#polled < POLL_MS) return;
    this.#polled = performance.now();
    const live = last ?? (await this.session.objects.get(this.subject.object));
    if (live?.metadata.uid === uid) this.#live = live!;
    const ended = runsOnce(this.#live) && healthOf(this.#live)?.state !== 'progressing';
    if ((last || live?.metadata.uid !== uid) && !ended) throw this.#fail('it was deleted before its result was known');
  }

  /** Asks the server for the pods, since their watch may be behind that of the Job. Returns them, oldest first. */
  async #readLogsToTheEnd(): Promise<KubeObject[]> {
    if (!this.#logs || !this.#pods) return [];
    const listed =
      this.#live.kind === 'Job' ? await podsOfJob(this.session, this.#live).catch(ignoring(403)) : undefined;
    const pods = this.#pods.current(this.#live, listed);
    this.#logs.update(pods);
    await this.#logs.finish();
    return pods;
  }

  async #failure(message: string): Promise<UserError> {
    const pods = await this.#readLogsToTheEnd();
    const exit = pods.flatMap((pod) => diagnoseExit(pod) ?? []).at(-1);
    const problems = exit ? [exit] : (this.#pods?.diagnose(this.#live) ?? []);
    for (const problem of problems) await this.#explain(problem);
    const cause = problems[0] ?? this.#lastProblem;
    return this.#fail(cause ? `${cause.message}; ${message}` : message);
  }

  /** Explains each kind of problem once, however many pods have it. */
  async #explain({ fatal, ...problem }: Diagnosis): Promise<void> {
    this.#lastProblem = problem;
    const { reason, pod, container, exitCode } = problem;
    const key = `${reason}/${container}/${exitCode}`;
    if (this.#explained.has(key)) return;
    this.#explained.add(key);
    const lastLines =
      pod && container && exitCode !== undefined
        ? ((reason === 'exit' ? this.#logs?.lastLinesOf(pod, container) : undefined) ??
          (await fetchLastLines(this.session, this.subject.object.namespace, pod, container)))
        : undefined;
    this.session.reporter.emit({ type: 'problem', ...this.subject, ...problem, lastLines });
  }

  #fail(message: string): UserError {
    this.session.say(this.subject, 'failed', message);
    return new UserError(`${titleOf(this.applied)}: ${message}`);
  }
}
