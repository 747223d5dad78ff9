import { titleOf } from '../../k8s/manifest';
import type { Manifest, PodSpec } from '../../k8s/types';
import { isBatch } from '../../kinds/pods';
import { mustSurge } from '../../model/rollout';
import type { BuiltInCheck } from '../check';
import { withFixes } from '../wording';

/**
 * Finds a ReadWriteOnce claim under a rolling update, several replicas, or a second workload or Job. Only one node, or
 * one pod, can hold such a volume.
 */
export const singleWriterClaim: BuiltInCheck = {
  id: 'single-writer-claim',
  severity: 'warning',
  stage({ model, report }) {
    const holders = new Map<Manifest, Manifest>();
    const jobsLast = model.workloads.toSorted((a, b) => Number(isBatch(a.manifest)) - Number(isBatch(b.manifest)));
    for (const { manifest, pods } of jobsLast) {
      const { max } = model.replicasOf(manifest);
      if (max === 0) continue;
      for (const { kind, name } of model.needsOf(manifest)) {
        const claim = kind === 'PersistentVolumeClaim' && model.find(kind, manifest.metadata.namespace, name);
        const mode = claim && exclusiveModeOf(claim);
        if (!claim || !mode || (mode === 'ReadWriteOnce' && keepsToOneNode(pods.spec))) continue;
        const holder = holders.get(claim) ?? manifest;
        // Jobs can take turns with each other.
        if (!isBatch(manifest)) holders.set(claim, holder);
        const claimed = `claim ${name} is ${mode}`;
        if (max > 1 || manifest.kind === 'DaemonSet') {
          report(manifest, `runs several pods, but ${claimed}; run one, make it ReadWriteMany, or use a StatefulApp`);
        } else if (holder !== manifest) {
          report(
            manifest,
            `${claimed}, and ${titleOf(holder)} holds it too; make it ReadWriteMany, or keep both on one node with a podAffinity`,
          );
        } else if (mustSurge(manifest, max)) {
          report(
            manifest,
            withFixes(
              `${claimed}, so a new pod may wait forever for the old one's volume`,
              'use the strategy Recreate',
              "set strategy: { type: 'Recreate' }",
            ),
          );
        } else continue;
        break;
      }
    }
  },
};

function exclusiveModeOf(claim: Manifest): string | undefined {
  const modes: unknown[] = [claim.spec?.accessModes].flat();
  if (modes.includes('ReadWriteMany') || modes.includes('ReadOnlyMany')) return undefined;
  return ['ReadWriteOncePod', 'ReadWriteOnce'].find((mode) => modes.includes(mode));
}

function keepsToOneNode({ nodeName, nodeSelector, affinity }: PodSpec): boolean {
  const together = affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.length;
  return Boolean(nodeName || nodeSelector?.['kubernetes.io/hostname'] || together);
}
