import { mapsIn } from '../../base/data';
import { containersOf } from '../../k8s/pods';
import type { Manifest, PodSpec } from '../../k8s/types';
import { StageModel } from '../../model/stage-model';
import type { BuiltInCheck } from '../check';
import { withFixes } from '../wording';

/**
 * Finds a `Block` claim mounted on a path, or a `Filesystem` claim in `volumeDevices`. The kubelet would never start
 * the pod.
 */
export const volumeMode: BuiltInCheck = {
  id: 'volume-mode',
  severity: 'error',
  workload(manifest, { spec }, { model, report }) {
    for (const { name: container, volumeMounts, volumeDevices } of containersOf(spec)) {
      for (const { name, mountPath } of mapsIn(volumeMounts)) {
        if (claimBehind(name, manifest, spec, model)?.volumeMode !== 'Block') continue;
        const problem = `container ${container} mounts the Block volume ${name} on ${mountPath}, so the pod cannot start`;
        const moveTo = (list: string): string => `move it to ${list}, or use a claim without volumeMode`;
        report(
          manifest,
          withFixes(problem, moveTo("the container's volumeDevices"), moveTo('container.volumeDevices')),
        );
      }
      for (const { name } of mapsIn(volumeDevices)) {
        const claim = claimBehind(name, manifest, spec, model);
        if (!claim || claim.volumeMode === 'Block') continue;
        const problem = `container ${container} has the Filesystem volume ${name} in volumeDevices, so the pod cannot start`;
        report(manifest, `${problem}; mount it on a path, or use a claim with volumeMode: 'Block'`);
      }
    }
  },
};

/** The spec of the claim behind a volume. A claim template wins over a volume of its name. */
function claimBehind(name: string, workload: Manifest, pod: PodSpec, model: StageModel): Manifest['spec'] {
  const template = mapsIn<Manifest>(workload.spec.volumeClaimTemplates).find(({ metadata }) => metadata?.name === name);
  const { persistentVolumeClaim: ref, ephemeral } = mapsIn(pod.volumes).find((volume) => volume.name === name) ?? {};
  const claim = ref && model.find('PersistentVolumeClaim', workload.metadata.namespace, ref.claimName);
  return (template ?? claim ?? ephemeral?.volumeClaimTemplate)?.spec;
}
