import { hookPhasesOf, waveOf } from '../assembly/annotations';
import { addTo } from '../k8s/data';
import { groupOf, typeOf } from '../k8s/manifest';
import type { Phase, WaveRef } from './events';
import type { KubeObject } from './kube-object';

/** The objects of one wave of one phase. */
export interface Step extends WaveRef {
  readonly manifests: readonly KubeObject[];
}

/** Argo CD's order within a wave. All other kinds come after these. */
const KINDS = `Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget ServiceAccount
  Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition ClusterRole
  ClusterRoleBinding Role RoleBinding Service DaemonSet Pod ReplicationController ReplicaSet Deployment
  HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService ImageStream`.split(/\s+/);

export const isNamespace = (object: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean => typeOf(object) === 'Namespace';

/** The type that a CustomResourceDefinition defines; none for any other object. */
export function definedType(manifest: KubeObject): string | undefined {
  if (manifest.kind !== 'CustomResourceDefinition' || groupOf(manifest.apiVersion) !== 'apiextensions.k8s.io') {
    return undefined;
  }
  return `${manifest.spec?.names?.kind}.${manifest.spec?.group}`;
}

/** Whether deleting the object would take along others, which may not be ours. */
export const holdsOthers = (object: KubeObject): boolean => isNamespace(object) || definedType(object) !== undefined;

/** The waves of these phases, in order. As in Argo CD, a Namespace or a definition moves up to its first user. */
export function stepsOf(manifests: readonly KubeObject[], phases: readonly Phase[]): Step[] {
  const placed = phases.flatMap((phase) =>
    manifests
      .filter((manifest) => {
        const hookPhases = hookPhasesOf(manifest);
        return hookPhases.length > 0 ? hookPhases.includes(phase) : phase === 'Sync';
      })
      .map((manifest) => ({ manifest, phase, wave: waveOf(manifest) }))
      .sort((a, b) => a.wave - b.wave),
  );
  const steps = new Map<string, WaveRef & { manifests: KubeObject[] }>();
  const stepAt = ({ phase, wave }: WaveRef): KubeObject[] => {
    const key = `${phase} ${wave}`;
    if (!steps.has(key)) steps.set(key, { phase, wave, manifests: [] });
    return steps.get(key)!.manifests;
  };
  for (const entry of placed) {
    const { manifest } = entry;
    const type = definedType(manifest);
    const uses = (other: KubeObject): boolean =>
      other === manifest || (type ? typeOf(other) === type : other.metadata.namespace === manifest.metadata.name);
    const first = type || isNamespace(manifest) ? placed.find((other) => uses(other.manifest))! : entry;
    stepAt(first).push(manifest);
  }
  return [...steps.values()];
}

/** A wave's objects in groups that may each be applied at once, in order. */
export function batchesOf(
  manifests: readonly KubeObject[],
  kindOf = (manifest: KubeObject) => manifest.kind,
): KubeObject[][] {
  const batches = new Map<number, KubeObject[]>();
  for (const manifest of manifests) {
    const rank = KINDS.indexOf(kindOf(manifest));
    addTo(batches, rank < 0 ? KINDS.length : rank, manifest);
  }
  return [...batches].sort(([a], [b]) => a - b).map(([, batch]) => batch);
}

export const waveRefOf = ({ phase, wave }: WaveRef): WaveRef => ({ phase, wave });
