import { addTo } from '../../base/data';
import { idOf, titleOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { sameCluster } from '../../model/cluster';
import type { ModelStage } from '../../model/stage-model';
import type { BuiltInCheck } from '../check';

/**
 * Finds the same host and path twice on a cluster or a Gateway listener, as in a copied stage. Only one of the two gets
 * the traffic.
 */
export const hostConflict: BuiltInCheck = {
  id: 'host-conflict',
  severity: 'warning',
  app({ models, report, placeOf }) {
    const claims = new Map<string, { stage: ModelStage; manifest: Manifest; listener?: string }[]>();
    for (const model of models) {
      const { stage } = model;
      for (const manifest of model.having('addresses')) {
        for (const { host, path, controller = '', listener } of model.kindOf(manifest).addresses!(manifest)) {
          if (path === undefined) continue;
          const key = `${controller} ${host}${path}`;
          // One host may be served by several clusters. Other checks report one object that is defined twice.
          const rival = claims
            .get(key)
            // A route with no host takes its listener's, which differs from one listener to the next.
            ?.filter((other) => other.listener === listener || (host && !(listener && other.listener)))
            .find((other) => idOf(other.manifest) !== idOf(manifest) && sameCluster(other.stage, stage) !== 'no');
          if (!rival) {
            addTo(claims, key, { stage, manifest, listener });
            continue;
          }
          const other = `${titleOf(rival.manifest)} of ${placeOf(rival.manifest)}`;
          report(
            manifest,
            `${other} serves ${host ? `${host}${path}` : `${path} of every host`} too, and only one gets its traffic; give each its own host or path`,
          );
          break;
        }
      }
    }
  },
};
