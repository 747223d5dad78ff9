import { idFor } from '../../k8s/manifest';
import { accountNameOf, containersOf } from '../../k8s/pods';
import { isFromChart } from '../../model/helm';
import { grantsConstraints } from '../../model/rights';
import { StageModel } from '../../model/stage-model';
import type { BuiltInCheck } from '../check';

/**
 * Finds a fixed `runAsUser` or `fsGroup`, unless the stage grants the account an SCC. OpenShift gives each project its
 * own range of ids, and by default refuses a pod that asks for one outside it.
 */
export const openshiftUserId: BuiltInCheck = {
  id: 'openshift-user-id',
  severity: 'warning',
  workload(manifest, { spec }, { model, stage, report }) {
    if (stage.platform !== 'openshift') return;
    const fixed = [
      ...[spec, ...containersOf(spec)].map(({ securityContext }) => ['runAsUser', securityContext?.runAsUser]),
      ['fsGroup', spec.securityContext?.fsGroup],
    ].filter(([, id]) => typeof id === 'number' && id < FIRST_ALLOTTED_ID);
    if (fixed.length === 0 || hasConstraints(manifest.metadata.namespace, accountNameOf(spec), model)) return;
    const named = [...new Set(fixed.map((field) => field.join(' ')))].join(' and ');
    const how = isFromChart(manifest)
      ? "set them to null in the chart's values, or patch them out"
      : 'null removes a default';
    const fix = `leave ids to OpenShift (${how}), or grant its account an SCC such as nonroot-v2`;
    report(manifest, `sets ${named}, so OpenShift's restricted policy refuses its pods; ${fix}`);
  },
};

/** Projects' ranges start here: whoever writes such an id took it from the project. */
const FIRST_ALLOTTED_ID = 1_000_000_000;

/** Whether the stage lets an account use some other SecurityContextConstraints. */
function hasConstraints(namespace: string | undefined, account: string, model: StageModel): boolean {
  const bindings = model.bindings.get(idFor('ServiceAccount', namespace, account)) ?? [];
  const users = model.ofType('SecurityContextConstraints.security.openshift.io').flatMap((scc) => scc.users);
  return (
    users.includes(`system:serviceaccount:${namespace}:${account}`) ||
    bindings.some((binding) => grantsConstraints(binding, model))
  );
}
