import { mapsIn } from '../../k8s/data';
import { idOf, titleOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import type { BuiltInCheck } from '../check';
import { accountNameOf, bindingsIn, grantsConstraints } from './bindings';
import { StageIndex } from './stage-index';

/** An account has rights, and no pod gets the token to use them. cdk8s-plus's accounts mount none unless asked. */
export const accountToken: BuiltInCheck = {
  id: 'account-token',
  severity: 'warning',
  stage({ stage, report }) {
    const index = StageIndex.of(stage);
    if (!index.ofType('ServiceAccount').some((account) => account.automountServiceAccountToken === false)) return;
    const wantsToken = new Map<Manifest, boolean>();
    for (const { manifest, pods } of index.workloads) {
      const account = index.find('ServiceAccount', manifest.metadata.namespace, accountNameOf(pods.spec));
      if (account?.automountServiceAccountToken !== false) continue;
      const projected = mapsIn(pods.spec.volumes).flatMap((volume) => mapsIn(volume.projected?.sources));
      const decided =
        pods.spec.automountServiceAccountToken != null || projected.some((from) => from.serviceAccountToken);
      wantsToken.set(account, !decided && wantsToken.get(account) !== false);
    }
    const bindings = bindingsIn(index);
    for (const [account, wanted] of wantsToken) {
      // These rights are used on the pod's behalf.
      const binding = bindings
        .get(idOf(account))
        ?.find((other) => other.roleRef?.name !== 'system:image-puller' && !grantsConstraints(other, index));
      if (!wanted || !binding) continue;
      report(
        account,
        `has rights from ${titleOf(binding)}, but its pods get no token to use them with; ` +
          'set automountServiceAccountToken: true (in cdk8s-plus, automountToken)',
      );
    }
  },
};
