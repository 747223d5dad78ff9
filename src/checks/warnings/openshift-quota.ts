import type { BuiltInCheck } from '../check';
import { likewise } from '../wording';

/** Finds a quota or limit range, which OpenShift GitOps may not write by default. */
export const openshiftQuota: BuiltInCheck = {
  id: 'openshift-quota',
  severity: 'warning',
  stack({ stage, stack, report }) {
    if (stage.platform !== 'openshift' || !stack.application) return;
    const [first, ...others] = stack.manifests.filter(({ kind }) => kind === 'ResourceQuota' || kind === 'LimitRange');
    if (!first) return;
    report(
      first,
      `OpenShift GitOps may not write it by default${likewise(others)}, so the sync is Forbidden; have an ` +
        'administrator grant its application controller resourcequotas and limitranges, then suppress this',
    );
  },
};
