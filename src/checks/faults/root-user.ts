import { containersOf } from '../../k8s/pods';
import type { BuiltInCheck } from '../check';

/** Finds `runAsUser: 0` under `runAsNonRoot`, which `hardening` sets. The kubelet would never start the container. */
export const rootUser: BuiltInCheck = {
  id: 'root-user',
  severity: 'error',
  workload(manifest, { spec }, { report }) {
    const pod = spec.securityContext;
    const refused = containersOf(spec).find(
      ({ securityContext: own }) =>
        (own?.runAsUser ?? pod?.runAsUser) === 0 && (own?.runAsNonRoot ?? pod?.runAsNonRoot),
    );
    if (!refused) return;
    report(
      manifest,
      `container ${refused.name} has runAsUser 0 under runAsNonRoot, so it never starts; ` +
        "set runAsNonRoot: false beside runAsUser, or hardening: 'none'",
    );
  },
};
