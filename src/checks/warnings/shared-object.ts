import { addTo } from '../../base/data';
import { idOf, typeOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { CRD } from '../../kinds/extensions';
import { sameCluster } from '../../model/cluster';
import type { ModelStage } from '../../model/stage-model';
import type { BuiltInCheck } from '../check';
import { installOnce, likewise } from '../wording';

/**
 * Finds an object in two stages that may share a cluster. Tell them apart with `cluster`, or install a CRD in only one.
 */
export const sharedObject: BuiltInCheck = {
  id: 'shared-object',
  severity: 'warning',
  app({ models, report, placeOf }) {
    if (models.length < 2) return;
    const owners = new Map<string, { stage: ModelStage; manifest: Manifest }[]>();
    for (const { stage } of models) {
      for (const stack of stage.stacks) {
        // All of a stack collides at once when two stages share a namespace.
        const shared = new Map<ModelStage, [own: Manifest, other: Manifest][]>();
        for (const manifest of stack.manifests) {
          if (!manifest.metadata.name) continue;
          const id = idOf(manifest);
          const first = owners.get(id)?.find((owner) => sameCluster(owner.stage, stage) === 'maybe');
          if (first) addTo(shared, first.stage, [manifest, first.manifest]);
          else addTo(owners, id, { stage, manifest });
        }
        for (const pairs of shared.values()) {
          // Renaming the rest would not help while one of them cannot be renamed.
          const first =
            pairs.find(([own]) => typeOf(own) === CRD) ?? pairs.find(([own]) => installOnce(own)) ?? pairs[0]!;
          const [own, other] = first;
          const others = pairs.filter((pair) => pair !== first).map(([manifest]) => manifest);
          const rename = `give each ${own.metadata.namespace ? 'its own namespace' : 'its own name for it'}`;
          report(
            own,
            `${placeOf(other)} defines it too${likewise(others)}, and on one cluster the two stages would overwrite ` +
              `each other; ${installOnce(own) ?? rename}, or say with \`cluster\` where each runs`,
          );
        }
      }
    }
  },
};
