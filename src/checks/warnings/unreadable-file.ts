import { mapsIn } from '../../base/data';
import { containersOf } from '../../k8s/pods';
import type { BuiltInCheck } from '../check';
import { withFixes } from '../wording';

/**
 * Finds a mount whose mode keeps out a pod that is not root and has no `fsGroup`. Mounted files belong to root, and to
 * the pod's `fsGroup` if it has one. OpenShift gives every pod one.
 */
export const unreadableFile: BuiltInCheck = {
  id: 'unreadable-file',
  severity: 'warning',
  workload(manifest, { spec }, { stage, report }) {
    if (stage.platform === 'openshift' || spec.securityContext?.fsGroup != null) return;
    for (const { name, configMap, secret, projected } of mapsIn(spec.volumes)) {
      const mode = (configMap ?? secret ?? projected)?.defaultMode;
      if (typeof mode !== 'number' || mode & 0o004) continue;
      const reader = containersOf(spec).find(({ securityContext, volumeMounts }) => {
        const { runAsNonRoot, runAsUser, runAsGroup } = { ...spec.securityContext, ...securityContext };
        const mayRead = !(runAsNonRoot || runAsUser) || (mode & 0o040 && !runAsGroup);
        return !mayRead && mapsIn(volumeMounts).some((mount) => mount.name === name);
      });
      if (!reader) continue;
      const fault = `volume ${name} has the mode 0${mode.toString(8)} and belongs to root`;
      report(
        manifest,
        withFixes(
          `${fault}, so container ${reader.name} cannot read it`,
          'give the pod an fsGroup',
          'set podSecurityContext.fsGroup',
        ),
      );
    }
  },
};
