import { text } from 'node:stream/consumers';
import { cached, getKey } from '../base/data';
import type { KubeObject } from '../k8s/kube-object';
import type { Client } from './client';
import { ContainerLog, LAST_LINES } from './container-log';
import { containerStatusesOf, hasStarted } from './diagnose';
import type { Subject } from './events';
import { LogCursor } from './log-cursor';

/** What Argo CD adds to a hook's `generateName`, which would fill half of each line. */
const RUN_SUFFIX = /-[\da-f]{7}-(?:presync|sync|postsync|syncfail)-\d+$/;

const logPath = (namespace: string | undefined, pod: string): string =>
  `/api/v1/namespaces/${namespace}/pods/${pod}/log`;

/** Whether the pod's policy or, as for a sidecar, the container's own may start it again. */
function mayRestart({ spec }: KubeObject, name: string): boolean {
  const container = [...(spec.initContainers ?? []), ...spec.containers].find((each) => each.name === name);
  return (container?.restartPolicy ?? spec.restartPolicy) !== 'Never' || container?.restartPolicyRules !== undefined;
}

/** Streams the logs of a Job's pods, as they come. */
export class PodLogs {
  readonly #logs = new Map<string, ContainerLog>();

  constructor(
    readonly client: Client,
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
            `${this.subject.stack}/${this.subject.object.name.replace(RUN_SUFFIX, '')}` +
            (this.parallel ? `#${index ?? name.slice(-5)}` : '') +
            (status.name === pod.spec.containers[0].name ? '' : `/${status.name}`);
          const origin = { type: 'log', ...this.subject, pod: name, container: status.name, source } as const;
          const path = logPath(pod.metadata.namespace, name);
          return new ContainerLog(this.client, { path, origin, restarts: mayRestart(pod, status.name) }, status);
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
  { api }: Client,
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
