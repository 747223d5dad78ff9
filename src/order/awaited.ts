import { isHook, mayNeverBeHealthy } from '../assembly/annotations';
import { groupOf, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';

const GROUND = new Set(['Namespace', 'ResourceQuota', 'LimitRange']);
const PASSIVE = new Set([
  ...GROUND,
  'ConfigMap',
  'Secret',
  'Service',
  'ServiceAccount',
  'PersistentVolumeClaim',
  'PodDisruptionBudget.policy',
  'NetworkPolicy.networking.k8s.io',
  'ImageStream.image.openshift.io',
  'BuildConfig.build.openshift.io',
  ...['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'].map((kind) => `${kind}.rbac.authorization.k8s.io`),
]);

/** Whether the object must be there before any pod is, although no pod names it. */
export function isGround(manifest: Manifest): boolean {
  return GROUND.has(typeOf(manifest));
}

export function isClaim(manifest: Manifest): boolean {
  return typeOf(manifest) === 'PersistentVolumeClaim';
}

/** The spec of a custom resource, whose fields we can only guess at. */
export function customSpecOf(manifest: Manifest): unknown {
  const group = groupOf(manifest.apiVersion);
  const isBuiltIn =
    !group.includes('.') || /^(?:networking|apiextensions)\.k8s\.io$|^(?:build|image)\.openshift\.io$/.test(group);
  return isBuiltIn ? undefined : manifest.spec;
}

export function goesLast(manifest: Manifest): boolean {
  return mayNeverBeHealthy(manifest) && !isHook(manifest);
}

/** The objects of a group that it is safe and enough to wait for: those that run, or else those that support them. */
export function awaitedAmong(group: readonly Manifest[]): Manifest[] {
  const safe = group.filter((manifest) => !goesLast(manifest));
  const active = safe.filter((manifest) => !PASSIVE.has(typeOf(manifest)));
  return active.length > 0 ? active : safe;
}
