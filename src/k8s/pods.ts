import { getKey, isPlainMap, mapsIn } from './data';
import { typeOf } from './manifest';
import type { Container, Manifest, ObjectMeta, PodSpec } from './types';

/** The pods that an object makes. */
export interface Pods {
  readonly metadata?: ObjectMeta;
  readonly spec: PodSpec;
  /** The fields that lead from the object to the pod template; none for a Pod. */
  readonly path: readonly string[];
}

const TEMPLATE = ['spec', 'template'];
const TEMPLATE_PATHS = new Map<string, readonly string[]>([
  ['Pod', []],
  ['ReplicationController', TEMPLATE],
  ['Deployment.apps', TEMPLATE],
  ['StatefulSet.apps', TEMPLATE],
  ['DaemonSet.apps', TEMPLATE],
  ['ReplicaSet.apps', TEMPLATE],
  ['Job.batch', TEMPLATE],
  ['CronJob.batch', ['spec', 'jobTemplate', ...TEMPLATE]],
  ['DeploymentConfig.apps.openshift.io', TEMPLATE],
  ['Rollout.argoproj.io', TEMPLATE],
]);

/** The pod template of a workload of any kind. Its `metadata` and `spec` are the object's own, not copies. */
export function podsOf(manifest: Manifest): Pods | undefined {
  const path = TEMPLATE_PATHS.get(typeOf(manifest));
  if (!path) return undefined;
  let template: Manifest | undefined = manifest;
  for (const field of path) template = template?.[field];
  const spec: PodSpec | undefined = template?.spec;
  return spec && isPlainMap(spec as unknown) ? { metadata: template?.metadata, spec, path } : undefined;
}

/** A pod's init containers and containers, in the order in which they start. */
export function containersOf(spec: PodSpec): Container[] {
  return [...mapsIn(spec.initContainers), ...mapsIn(spec.containers)];
}

/** A pod's native sidecars: the init containers that go on running. */
export function sidecarsOf(spec: PodSpec): Container[] {
  return mapsIn(spec.initContainers).filter(({ restartPolicy }) => restartPolicy === 'Always');
}

/** Whether the object's pods run to completion. */
export function isBatch(manifest: Manifest): boolean {
  return manifest.kind === 'Job' || manifest.kind === 'CronJob';
}

/** Finds the workloads that a Service selects, without comparing every Service with every workload. */
export class PodIndex {
  readonly #byLabel = new Map<string, { workload: Manifest; labels: Record<string, string> }[]>();

  constructor(manifests: Iterable<Manifest>) {
    for (const workload of manifests) {
      const labels = podsOf(workload)?.metadata?.labels ?? {};
      for (const [key, value] of Object.entries(labels)) {
        const label = `${workload.metadata.namespace}/${key}=${value}`;
        const known = this.#byLabel.get(label);
        if (known) known.push({ workload, labels });
        else this.#byLabel.set(label, [{ workload, labels }]);
      }
    }
  }

  /** The workloads of a namespace whose pods have all these labels. An empty selector selects none. */
  select(namespace: string | undefined, selector: Record<string, string> | undefined): Manifest[] {
    const wanted = Object.entries(selector ?? {});
    if (wanted.length === 0) return [];
    return wanted
      .map(([key, value]) => this.#byLabel.get(`${namespace}/${key}=${value}`) ?? [])
      .reduce((fewest, candidates) => (candidates.length < fewest.length ? candidates : fewest))
      .filter(({ labels }) => wanted.every(([key, value]) => getKey(labels, key) === value))
      .map(({ workload }) => workload);
  }
}

/** Text for a container's `command`, `args` or `env` that must arrive as it is, although Kubernetes expands those. */
export function escapeExpansion(text: string): string {
  return text.replace(/\$+(?=\()|\$\$+/g, (dollars) => dollars + dollars);
}
