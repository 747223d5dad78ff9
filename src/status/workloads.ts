import { cached } from '../base/data';
import { UserError } from '../base/errors';
import { hasStatus } from '../cluster/api';
import type { Client } from '../cluster/client';
import { type Diagnosis, diagnoseExit } from '../cluster/diagnose';
import type { ObjectCause, Problem } from '../cluster/events';
import { PodLogs, fetchLastLines } from '../cluster/logs';
import { type ObjectRef, idOfRef, refOf } from '../cluster/objects';
import { PodWatch } from '../cluster/pod-watch';
import type { KubeObject } from '../k8s/kube-object';
import { typeOf } from '../k8s/manifest';
import type { Health } from '../kinds/health';
import { podsOf, runsOnce } from '../kinds/pods';
import { healthOf } from '../model/health';
import type { StageKinds } from '../model/stage-kinds';

/** Controllers repeat a warning ever more slowly, up to about this. */
const EVENT_AGE_MS = 20 * 60_000;

export interface Inspection extends ObjectCause {
  readonly state: Health['state'] | 'missing';
}

/** Looks at a stage's objects and their pods. That only explains a verdict, so a cluster out of reach is no error. */
export class Workloads {
  readonly #logs = new Map<string, PodLogs>();
  /** A retry or a delete policy may remove a failed hook, and its log with it. */
  readonly #failures = new Map<string, Inspection>();
  readonly #listener = (): void => {};
  #client?: Promise<Client | undefined>;

  constructor(
    readonly connect: () => Promise<Client>,
    readonly kinds: StageKinds,
    readonly warn: (message: string) => void,
    /** Whether to stream the logs of Jobs. */
    readonly follows: boolean,
  ) {}

  /** An object's health and its pods' problems. Nothing if it has no health that we know, or cannot be read. */
  async inspect(stack: string, object: ObjectRef, { withLog = false } = {}): Promise<Inspection | undefined> {
    const kind = this.kinds.of(typeOf(object));
    if (kind.goesLast || !(kind.health || kind.readyWhen)) return undefined;
    const client = await (this.#client ??= this.connect().catch((error) => this.#giveUp(error)));
    if (!client) return undefined;
    try {
      const live = await client.objects.get(object);
      if (!live) return this.#failures.get(idOfRef(object)) ?? { object, state: 'missing', message: 'is not there' };
      const health = healthOf(live, kind);
      if (!health) return undefined;
      const problems = podsOf(live, this.kinds) ? await this.#problemsOf(client, stack, live, health, withLog) : [];
      const inspection = { object, ...health, problems };
      if (health.state === 'degraded' && problems.length > 0) this.#failures.set(idOfRef(object), inspection);
      return inspection;
    } catch (error) {
      if (!hasStatus(error, 403)) return this.#giveUp(error);
      if (kind.template)
        this.warn(`pods are not shown: that needs ${await client.objects.describeRight(['get'], object)}`);
      return undefined;
    }
  }

  /** Reads to their end the logs of a stack's Jobs, but for those named. */
  async finishLogs(stack: string, running: readonly ObjectRef[] = []): Promise<void> {
    for (const logs of this.#logs.values()) {
      const { stack: owner, object } = logs.subject;
      if (owner === stack && !running.some(({ name }) => name === object.name)) await logs.finish();
    }
  }

  #giveUp(error: unknown): undefined {
    if (!(error instanceof UserError)) throw error;
    this.warn(`pods are not shown: ${error.message}`);
    this.#client = Promise.resolve(undefined);
    return undefined;
  }

  async #problemsOf(
    client: Client,
    stack: string,
    live: KubeObject,
    health: Health,
    withLog: boolean,
  ): Promise<Problem[]> {
    const streams = this.follows && withLog && runsOnce(live);
    if (health.state === 'healthy' && !streams) return [];
    const watch = new PodWatch(client, live, this.#listener, EVENT_AGE_MS);
    await watch.loaded();
    const pods = watch.current(live);
    if (streams) {
      const make = (): PodLogs => new PodLogs(client, { stack, object: refOf(live) }, live.spec.parallelism > 1);
      cached(this.#logs, live.metadata.uid!, make).update(pods);
    }
    if (health.state === 'healthy') return [];
    const exit = health.state === 'degraded' && runsOnce(live) && pods.flatMap((pod) => diagnoseExit(pod) ?? []).at(-1);
    const found = exit ? [exit] : watch.diagnose(live);
    // Each kind of problem once, however many pods have it.
    const distinct = new Map(found.map((problem) => [`${problem.reason}/${problem.container}`, problem]));
    const complete = async ({ fatal, ...problem }: Diagnosis): Promise<Problem> => {
      const { pod, container, exitCode } = problem;
      if (!pod || !container || exitCode === undefined) return problem;
      return { ...problem, lastLines: await fetchLastLines(client, live.metadata.namespace, pod, container) };
    };
    return Promise.all([...distinct.values()].map(complete));
  }
}
