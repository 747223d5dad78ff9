import { mapsIn } from '../../base/data';
import { containersOf } from '../../k8s/pods';
import type { Manifest } from '../../k8s/types';
import type { BuiltInCheck } from '../check';

/**
 * Finds a StatefulSet's storage that no container mounts. Each pod gets a disk that no container sees, so its data
 * lives only as long as it does.
 */
export const unmountedClaim: BuiltInCheck = {
  id: 'unmounted-claim',
  severity: 'warning',
  workload(manifest, pods, { report }) {
    if (manifest.kind !== 'StatefulSet') return;
    const mounted = containersOf(pods.spec)
      .flatMap(({ volumeMounts, volumeDevices }) => [...mapsIn(volumeMounts), ...mapsIn(volumeDevices)])
      .map(({ name }) => name);
    for (const { metadata } of mapsIn<Manifest>(manifest.spec.volumeClaimTemplates)) {
      if (!metadata?.name || mounted.includes(metadata.name)) continue;
      report(manifest, `no container mounts the storage ${metadata.name}, so nothing is kept on it; give it a path`);
    }
  },
};
