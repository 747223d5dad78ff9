import { PART } from '../assembly/annotations';
import { RBAC } from '../k8s/manifest';
import type { Manifest, ObjectMeta, PolicyRule } from '../k8s/types';

export interface NamespacedName {
  readonly name: string;
  readonly namespace: string;
}

export function hookAccount(account: NamespacedName): Manifest {
  return { apiVersion: 'v1', kind: 'ServiceAccount', metadata: metadataOf(account) };
}

/** A rule for one type: for the objects of those names, if any are given. */
export function rule(verbs: string[], group: string, resource: string, ...names: string[]): PolicyRule {
  return { apiGroups: [group], resources: [resource], ...(names.length > 0 && { resourceNames: names }), verbs };
}

export function readStreams(...names: string[]): PolicyRule {
  return rule(['get'], 'image.openshift.io', 'imagestreams', ...names);
}

/** A role and its binding to an account. Without a namespace, both are the cluster's. */
export function grant(
  account: NamespacedName,
  where: { name: string; namespace?: string },
  rules: PolicyRule[],
): Manifest[] {
  const kind = where.namespace === undefined ? 'ClusterRole' : 'Role';
  const role = { apiVersion: `${RBAC}/v1`, kind, metadata: metadataOf(where), rules };
  return [role, bind(account, where, { kind, name: where.name })];
}

export function bind(
  account: NamespacedName,
  where: { name: string; namespace?: string },
  role: { kind: string; name: string },
): Manifest {
  return {
    apiVersion: `${RBAC}/v1`,
    kind: where.namespace === undefined ? 'ClusterRoleBinding' : 'RoleBinding',
    metadata: metadataOf(where),
    roleRef: { apiGroup: RBAC, ...role },
    subjects: [{ kind: 'ServiceAccount', name: account.name, namespace: account.namespace }],
  };
}

function metadataOf({ name, namespace }: { name: string; namespace?: string }): ObjectMeta {
  return { name, ...(namespace !== undefined && { namespace }), annotations: { [PART]: 'rights' } };
}
