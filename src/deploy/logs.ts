import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { getKey } from '../k8s/data';
import { messageOf } from '../k8s/user-error';
import { hasStatus } from './api';
import { Bell, cached } from './concurrency';
import { type ContainerStatus, containerStatusesOf, hasStarted } from './diagnose';
import type { LogEvent, Subject } from './events';
import type { KubeObject } from './kube-object';
import { LogCursor } from './log-cursor';
import type { Session } from './session';

const LAST_LINES = 10;
const logPath = (namespace: string | undefined, pod: string): string =>
  `/api/v1/namespaces/${namespace}/pods/${pod}/log`;

/** Streams one container's log, through cuts and restarts, until told that no more will be written. */
class ContainerLog {
  readonly done: Promise<void>;
  lastLines: string[] = [];
  readonly #cursor = new LogCursor();
  readonly #bell = new Bell();
  #status: ContainerStatus;
  #finishing = false;
  #following?: IncomingMessage;

  constructor(
    readonly session: Session,
    readonly path: string,
    readonly origin: Omit<LogEvent, 'lines'>,
    status: ContainerStatus,
  ) {
    this.#status = status;
    this.done = this.#run().catch((error) => {
      // The pod may be deleted with its Job. In any case the result does not come from the log.
      if (hasStatus(error, 404) || session.api.closed) return;
      session.warn(`the log of ${origin.source} cannot be read: ${messageOf(error)}`);
    });
  }

  update(status: ContainerStatus): void {
    const moved =
      status.restartCount !== this.#status.restartCount || !status.state?.running !== !this.#status.state?.running;
    this.#status = status;
    if (moved) this.#bell.ring();
  }

  finish(): void {
    this.#finishing = true;
    this.#bell.ring();
    this.#stopFollowing();
  }

  /** The stream of a container that has stopped is never cut: it may be the only way left to a rotated file. */
  #stopFollowing(): void {
    if (this.#finishing && this.#status.state?.running) this.#following?.destroy();
  }

  async #run(): Promise<void> {
    let run = 0;
    for (let fruitless = 0; ;) {
      const { restartCount, state } = this.#status;
      const finishing = this.#finishing;
      const restarted = restartCount > run;
      if (restarted) await this.#read({ previous: true }, { final: true });
      run = restartCount;
      const follow = Boolean(state?.running) && !finishing;
      const { lines, whole } = await this.#read({ follow }, { sameRun: !restarted });
      fruitless = lines > 0 ? 0 : fruitless + 1;
      if (follow || !whole) {
        if (finishing && fruitless > 8) throw new Error('its stream keeps breaking');
        await this.#bell.sleep(Math.min(25 * 2 ** fruitless, 1000));
      } else if (lines === 0 || (finishing && state?.running)) {
        // A stream can also end early with no error. So only a response that adds nothing shows the log to be whole.
        this.#emit(this.#cursor.finish());
        if (finishing) return;
        await this.#bell.sleep(60_000);
      }
    }
  }

  async #read(
    query: { follow?: boolean; previous?: boolean },
    { final = false, sameRun = false },
  ): Promise<{ lines: number; whole: boolean }> {
    const { container, source } = this.origin;
    const sinceTime = this.#cursor.resume();
    let response: IncomingMessage;
    try {
      response = await this.session.api.stream(this.path, { ...query, container, timestamps: true, sinceTime });
    } catch (error) {
      // The container is between two runs, or the node no longer has it.
      if (hasStatus(error, 400)) return { lines: 0, whole: true };
      throw error;
    }
    this.#following = query.follow ? response : undefined;
    this.#stopFollowing();
    let lines = 0;
    try {
      for await (const chunk of response) {
        const batch = this.#cursor.push(chunk);
        if (this.#cursor.gap && sameRun)
          this.session.warn(`the node rotated the log of ${source}; lines may be missing`);
        lines += this.#emit(batch);
        await this.session.reporter.room();
      }
    } catch {
      return { lines, whole: false };
    } finally {
      this.#following = undefined;
    }
    if (final) this.#emit(this.#cursor.finish());
    return { lines, whole: true };
  }

  #emit(lines: string[]): number {
    if (lines.length === 0) return 0;
    this.lastLines = [...this.lastLines, ...lines.slice(-LAST_LINES)].slice(-LAST_LINES);
    this.session.reporter.emit({ ...this.origin, lines });
    return lines.length;
  }
}

/** Streams the logs of a Job's pods, as they come. */
export class PodLogs {
  readonly #logs = new Map<string, ContainerLog>();

  constructor(
    readonly session: Session,
    readonly subject: Subject,
    /** Whether several pods run at once, whose lines must be told apart. */
    readonly parallel: boolean,
  ) {}

  update(pods: readonly KubeObject[]): void {
    for (const pod of pods) {
      const name = pod.metadata.name!;
      for (const status of containerStatusesOf(pod).filter(hasStarted)) {
        cached(this.#logs, `${name}/${status.name}`, () => {
          const index = getKey(pod.metadata.annotations, 'batch.kubernetes.io/job-completion-index');
          const source =
            `${this.subject.stack}/${this.subject.object.name}` +
            (this.parallel ? `#${index ?? name.slice(-5)}` : '') +
            (status.name === pod.spec.containers[0].name ? '' : `/${status.name}`);
          const origin = { type: 'log', ...this.subject, pod: name, container: status.name, source } as const;
          return new ContainerLog(this.session, logPath(pod.metadata.namespace, name), origin, status);
        }).update(status);
      }
    }
  }

  /** Reads what is left of every log. */
  async finish(): Promise<void> {
    for (const log of this.#logs.values()) log.finish();
    await Promise.all([...this.#logs.values()].map((log) => log.done));
  }

  lastLinesOf(pod: string, container: string): string[] | undefined {
    return this.#logs.get(`${pod}/${container}`)?.lastLines;
  }
}

/** The last lines of a container that has stopped, or none if they cannot be had. */
export async function fetchLastLines(
  { api }: Session,
  namespace: string | undefined,
  pod: string,
  container: string,
): Promise<string[]> {
  const query = { container, tailLines: LAST_LINES, limitBytes: 256 * 1024, timestamps: true };
  // It may have been started again since, and have written nothing yet.
  for (const previous of [false, true]) {
    const log = await api
      .stream(logPath(namespace, pod), { ...query, previous })
      .then(text)
      .catch(() => '');
    const cursor = new LogCursor();
    const lines = [...cursor.push(Buffer.from(log)), ...cursor.finish()];
    if (lines.length > 0) return lines;
  }
  return [];
}
