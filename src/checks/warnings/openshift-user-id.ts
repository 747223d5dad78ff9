import { mapsIn } from '../../k8s/data';
import { idFor } from '../../k8s/manifest';
import { containersOf } from '../../k8s/pods';
import type { BuiltInCheck } from '../check';
import { StageIndex } from './stage-index';

/** OpenShift gives each project its own range of ids, and by default refuses a pod that asks for one outside it. */
export const openshiftUserId: BuiltInCheck = {
  id: 'openshift-user-id',
  severity: 'warning',
  stage({ stage, report }) {
    if (stage.platform !== 'openshift') return;
    const index = StageIndex.of(stage);
    const exempt = accountsWithConstraints(index);
    for (const { manifest, pods } of index.workloads) {
      const { securityContext, serviceAccountName, serviceAccount } = pods.spec;
      const users = [securityContext, ...containersOf(pods.spec).map((container) => container.securityContext)];
      const fixed = [
        ...users.map((context) => ['runAsUser', context?.runAsUser] as const),
        ['fsGroup', securityContext?.fsGroup] as const,
      ].filter(([, id]) => typeof id === 'number' && id < FIRST_ALLOTTED_ID);
      const account = serviceAccountName ?? serviceAccount ?? 'default';
      if (fixed.length === 0 || exempt.has(idFor('', manifest.metadata.namespace, account))) continue;
      const named = [...new Set(fixed.map((field) => field.join(' ')))].join(' and ');
      report(
        manifest,
        `sets ${named}, so OpenShift's restricted policy refuses its pods; leave ids to OpenShift ` +
          '(null removes a default), or grant its account an SCC such as nonroot-v2',
      );
    }
  },
};

/** Projects' ranges start here: whoever writes such an id took it from the project. */
const FIRST_ALLOTTED_ID = 1_000_000_000;

/** The accounts that the stage lets use some other SecurityContextConstraints. */
function accountsWithConstraints(index: StageIndex): Set<string> {
  const accounts = new Set<string>();
  const rbac = 'rbac.authorization.k8s.io';
  for (const binding of [...index.ofType(`RoleBinding.${rbac}`), ...index.ofType(`ClusterRoleBinding.${rbac}`)]) {
    const { kind, name } = binding.roleRef ?? {};
    const role = index.find(`${kind}.${rbac}`, kind === 'Role' ? binding.metadata.namespace : undefined, name);
    const resources = mapsIn<{ resources?: string[] }>(role?.rules).flatMap((rule) => rule.resources);
    if (!/^system:openshift:scc:/.test(name) && !resources.includes('securitycontextconstraints')) continue;
    for (const subject of mapsIn<{ name: string; namespace?: string }>(binding.subjects)) {
      accounts.add(idFor('', subject.namespace ?? binding.metadata.namespace, subject.name));
    }
  }
  for (const { users } of index.ofType('SecurityContextConstraints.security.openshift.io')) {
    for (const user of [users].flat()) {
      const [, namespace, name] = /^system:serviceaccount:(.+):(.+)$/.exec(user) ?? [];
      if (name) accounts.add(idFor('', namespace, name));
    }
  }
  return accounts;
}
