import { nameOf } from '../../k8s/manifest';
import { MANAGED_BY_LABEL } from '../../model/applications';
import type { BuiltInCheck } from '../check';

/** Finds a Namespace without the label that gives OpenShift GitOps its rights. */
export const openshiftManagedBy: BuiltInCheck = {
  id: 'openshift-managed-by',
  severity: 'warning',
  types: ['Namespace'],
  object(namespace, { stage, stack, report }) {
    const argoCd = stack.application?.metadata.namespace;
    if (stage.platform !== 'openshift' || !argoCd || nameOf(namespace) === argoCd) return;
    if (namespace.metadata.labels?.[MANAGED_BY_LABEL]) return;
    report(
      namespace,
      `OpenShift GitOps is Forbidden to write in it; add the label ${MANAGED_BY_LABEL}: ${argoCd}, or use a Project`,
    );
  },
};
