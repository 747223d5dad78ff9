import { compareText, getKey } from '../base/data';
import type { KubeObject } from '../k8s/kube-object';
import { annotationOf, typeOf } from '../k8s/manifest';
import { conditionOf, isObserved } from '../kinds/health';
import type { Client } from './client';
import { type Diagnosis, diagnoseEvent, diagnosePod } from './diagnose';
import type { Watch } from './watch';

const REVISION = 'deployment.kubernetes.io/revision';
const labelOf = ({ metadata }: KubeObject, key: string): string | undefined => getKey(metadata.labels, key);

/** A Job's pods as the server has them now. */
export async function podsOfJob({ objects }: Client, { metadata, spec }: KubeObject): Promise<KubeObject[]> {
  const labelSelector = Object.entries(spec.selector?.matchLabels ?? {})
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
  const pods = { apiVersion: 'v1', kind: 'Pod', namespace: metadata.namespace };
  const { items } = await objects.list(pods, { labelSelector });
  return items.filter((pod) => pod.metadata.ownerReferences?.some(({ uid }) => uid === metadata.uid));
}

/** The pods of one workload, and what is wrong with them. */
export class PodWatch {
  readonly #pods: Watch;
  readonly #events: Watch;
  readonly #replicaSets?: Watch;
  /** Older events may be about a fault that has been fixed. */
  readonly #since: number;

  constructor(
    readonly client: Client,
    workload: KubeObject,
    listener: () => void,
    /** How old an event may be and still count. */
    eventAgeMs = 3000,
  ) {
    const open = (apiVersion: string, kind: string): Watch =>
      client.watches.open({ apiVersion, kind, namespace: workload.metadata.namespace }, listener);
    this.#pods = open('v1', 'Pod');
    this.#events = open('v1', 'Event');
    if (typeOf(workload) === 'Deployment.apps') this.#replicaSets = open('apps/v1', 'ReplicaSet');
    this.#since = client.api.now() - eventAgeMs;
  }

  /** Resolves once there is something to diagnose from. */
  async loaded(): Promise<void> {
    await Promise.all([this.#pods.loaded, this.#events.loaded, this.#replicaSets?.loaded]);
  }

  /** The pods of the workload's newest spec, oldest first. Older pods are ignored: this deploy may be their fix. */
  current(live: KubeObject, listed?: readonly KubeObject[]): KubeObject[] {
    if (live.kind === 'Pod') return [live];
    const pods = listed ?? this.#makersOf(live).flatMap((maker) => this.#pods.of(maker));
    const isNewest = (pod: KubeObject): boolean => {
      if (live.kind === 'StatefulSet') return labelOf(pod, 'controller-revision-hash') === live.status.updateRevision;
      if (live.kind !== 'DaemonSet') return true;
      return labelOf(pod, 'pod-template-generation') === annotationOf(live, 'deprecated.daemonset.template.generation');
    };
    const born = ({ metadata }: KubeObject): string => metadata.creationTimestamp ?? '';
    return pods.filter(isNewest).sort((a, b) => compareText(born(a), born(b)));
  }

  diagnose(live: KubeObject): Diagnosis[] {
    const refusal = this.#pods.refusal ?? this.#replicaSets?.refusal;
    if (refusal) this.client.warn(`logs and the faults of pods are not shown: that needs ${refusal}`);
    const current = this.current(live);
    const pods = current.filter(
      (pod) => !pod.metadata.deletionTimestamp && conditionOf(pod, 'Ready')?.status !== 'True',
    );
    const events = [...this.#makersOf(live), ...pods]
      .flatMap((object) => this.#events.of(object))
      .filter((event) => Date.parse(event.lastTimestamp ?? event.eventTime) >= this.#since);
    const failure = conditionOf(live, 'ReplicaFailure');
    if (failure?.status === 'True' && isObserved(live)) events.push({ ...live, ...failure });
    return [
      ...pods.flatMap((pod) => diagnosePod(pod, this.client.api.now())),
      ...events.flatMap((event) => diagnoseEvent(event, this.client.api.now()) ?? []),
      ...(live.kind === 'StatefulSet' && current.length === 0 ? this.#blockers(live) : []),
    ];
  }

  /** A StatefulSet that starts its pods in order never replaces a broken one, even once its spec is fixed. */
  #blockers(live: KubeObject): Diagnosis[] {
    if (!isObserved(live)) return [];
    const { namespace } = live.metadata;
    return this.#pods
      .of(live)
      .filter((pod) => !pod.metadata.deletionTimestamp)
      .flatMap((pod) => diagnosePod(pod, this.client.api.now()))
      .map((diagnosis) => ({
        ...diagnosis,
        fatal: false,
        message: `the old pod ${diagnosis.pod} holds the update back: ${diagnosis.message}`,
        fix: `kubectl delete pod ${diagnosis.pod} --namespace ${namespace}`,
      }));
  }

  /** The objects that make the workload's newest pods. */
  #makersOf(live: KubeObject): KubeObject[] {
    if (live.kind === 'Job') return [live];
    if (!isObserved(live)) return [];
    const revision = annotationOf(live, REVISION);
    return this.#replicaSets?.of(live).filter((set) => annotationOf(set, REVISION) === revision) ?? [live];
  }
}
