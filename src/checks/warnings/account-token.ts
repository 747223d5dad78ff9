import { mapsIn } from '../../base/data';
import { idOf, titleOf } from '../../k8s/manifest';
import { accountNameOf } from '../../k8s/pods';
import type { PodSpec } from '../../k8s/types';
import { grantsConstraints } from '../../model/rights';
import type { BuiltInCheck } from '../check';

/** Finds a ServiceAccount with rights whose pods get no token, which is cdk8s-plus's default. */
export const accountToken: BuiltInCheck = {
  id: 'account-token',
  severity: 'warning',
  types: ['ServiceAccount'],
  object(account, { model, report }) {
    if (account.automountServiceAccountToken !== false) return;
    // These rights are used on the pod's behalf.
    const binding = model.bindings
      .get(idOf(account))
      ?.find((other) => other.roleRef?.name !== 'system:image-puller' && !grantsConstraints(other, model));
    if (!binding) return;
    const { namespace, name } = account.metadata;
    const users = model.workloadsIn(namespace).filter(({ pods }) => accountNameOf(pods.spec) === name);
    if (users.length === 0 || users.some(({ pods }) => decidesOnToken(pods.spec))) return;
    const fix = 'set automountServiceAccountToken: true (in cdk8s-plus, automountToken)';
    report(account, `has rights from ${titleOf(binding)}, but its pods get no token to use them with; ${fix}`);
  },
};

function decidesOnToken({ automountServiceAccountToken, volumes }: PodSpec): boolean {
  const projected = mapsIn(volumes).flatMap((volume) => mapsIn(volume.projected?.sources));
  return automountServiceAccountToken != null || projected.some((source) => source.serviceAccountToken);
}
