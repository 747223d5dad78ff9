import { idFor } from '../../k8s/manifest';
import { containersOf } from '../../k8s/pods';
import type { BuiltInCheck } from '../check';
import { accountNameOf, bindingsIn, grantsConstraints } from './bindings';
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
      const { securityContext } = pods.spec;
      const users = [securityContext, ...containersOf(pods.spec).map((container) => container.securityContext)];
      const fixed = [
        ...users.map((context) => ['runAsUser', context?.runAsUser] as const),
        ['fsGroup', securityContext?.fsGroup] as const,
      ].filter(([, id]) => typeof id === 'number' && id < FIRST_ALLOTTED_ID);
      const account = idFor('ServiceAccount', manifest.metadata.namespace, accountNameOf(pods.spec));
      if (fixed.length === 0 || exempt.has(account)) continue;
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
  for (const [account, bindings] of bindingsIn(index)) {
    if (bindings.some((binding) => grantsConstraints(binding, index))) accounts.add(account);
  }
  for (const { users } of index.ofType('SecurityContextConstraints.security.openshift.io')) {
    for (const user of [users].flat()) {
      const [, namespace, name] = /^system:serviceaccount:(.+):(.+)$/.exec(user) ?? [];
      if (name) accounts.add(idFor('ServiceAccount', namespace, name));
    }
  }
  return accounts;
}
