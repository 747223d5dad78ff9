import { addTo, mapsIn } from '../../k8s/data';
import { groupOf, idFor } from '../../k8s/manifest';
import type { Manifest, PodSpec, Subject } from '../../k8s/types';
import type { StageIndex } from './stage-index';

export const RBAC = 'rbac.authorization.k8s.io';

/** The bindings among some objects, by the id of each account that they name. */
export function bindingsByAccount(manifests: readonly Manifest[]): Map<string, Manifest[]> {
  const bindings = new Map<string, Manifest[]>();
  for (const binding of manifests) {
    if (!binding.kind.endsWith('RoleBinding') || groupOf(binding.apiVersion) !== RBAC) continue;
    for (const { kind, name, namespace } of mapsIn<Subject>(binding.subjects)) {
      if (kind === 'ServiceAccount')
        addTo(bindings, idFor(kind, namespace ?? binding.metadata.namespace, name), binding);
    }
  }
  return bindings;
}

export function bindingsIn(index: StageIndex): Map<string, Manifest[]> {
  return bindingsByAccount([...index.ofType(`RoleBinding.${RBAC}`), ...index.ofType(`ClusterRoleBinding.${RBAC}`)]);
}

export function accountNameOf(spec: PodSpec): string {
  return spec.serviceAccountName ?? spec.serviceAccount ?? 'default';
}

/** Whether a binding lets its accounts use one of OpenShift's SecurityContextConstraints. */
export function grantsConstraints(binding: Manifest, index: StageIndex): boolean {
  const { kind, name } = binding.roleRef ?? {};
  const role = index.find(`${kind}.${RBAC}`, kind === 'Role' ? binding.metadata.namespace : undefined, name);
  const resources = mapsIn<{ resources?: string[] }>(role?.rules).flatMap((rule) => rule.resources);
  return /^system:openshift:scc:/.test(name) || resources.includes('securitycontextconstraints');
}
