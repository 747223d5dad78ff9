import type { Cluster } from '../../assembly/assembly';
import { addTo } from '../../k8s/data';
import { idOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import type { BuiltInCheck, CheckedStage } from '../check';
import { likewise } from './likewise';

/** Two stages define the same object, and nothing says whether they run on one cluster. */
export const sharedObject: BuiltInCheck = {
  id: 'shared-object',
  severity: 'warning',
  app({ stages, report, placeOf }) {
    if (stages.length < 2) return;
    const common = commonNamespaces(stages);
    const owners = new Map<string, { stage: CheckedStage; manifest: Manifest }[]>();
    for (const stage of stages) {
      for (const stack of stage.stacks) {
        // All of a stack collides at once when two stages share a namespace.
        const shared = new Map<CheckedStage, [own: Manifest, other: Manifest][]>();
        for (const manifest of stack.manifests) {
          if (!manifest.metadata.name || !common.has(manifest.metadata.namespace)) continue;
          const id = idOf(manifest);
          const first = owners.get(id)?.find((owner) => owner.stage !== stage && mayShareCluster(owner.stage, stage));
          if (first) addTo(shared, first.stage, [manifest, first.manifest]);
          else addTo(owners, id, { stage, manifest });
        }
        for (const [first, ...others] of shared.values()) {
          const [own, other] = first!;
          const rename = own.metadata.namespace ? 'its own namespace' : 'its own name for it';
          report(
            own,
            `${placeOf(other)} defines it too${likewise(others.map(([manifest]) => manifest))}, and on one cluster the two ` +
              `stages would overwrite each other; give each ${rename}, or say with \`cluster\` where each runs`,
          );
        }
      }
    }
  },
};

/** The namespaces in which more than one stage has objects. Cluster-wide objects have `undefined`. */
function commonNamespaces(stages: readonly CheckedStage[]): Set<string | undefined> {
  const first = new Map<string | undefined, CheckedStage>();
  const common = new Set<string | undefined>();
  for (const stage of stages) {
    for (const { manifests } of stage.stacks) {
      for (const { metadata } of manifests) {
        const owner = first.get(metadata.namespace);
        if (!owner) first.set(metadata.namespace, stage);
        else if (owner !== stage) common.add(metadata.namespace);
      }
    }
  }
  return common;
}

/** Stages that name the same cluster get an error instead. */
function mayShareCluster(a: CheckedStage, b: CheckedStage): boolean {
  if (a.platform !== b.platform) return false;
  if (a.cluster.context && b.cluster.context) return false;
  return isLocal(a.cluster) && isLocal(b.cluster);
}

/** Whether it is the cluster of the stage's Argo CD, of which there may be one or several. */
export function isLocal({ server, name }: Cluster): boolean {
  return (!server || server.includes('//kubernetes.default')) && (!name || name === 'in-cluster');
}
