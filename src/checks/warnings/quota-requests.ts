import { addTo } from '../../k8s/data';
import { titleOf } from '../../k8s/manifest';
import { containersOf } from '../../k8s/pods';
import type { BuiltInCheck } from '../check';
import { admittedAmount, containerLimitsIn } from './container-resources';
import { containerKey, quotasIn, type Quota } from './quotas';
import { StageIndex } from './stage-index';

const DEMANDED = ['requests', 'limits'].flatMap((bound) => [`${bound}.cpu`, `${bound}.memory`]);

/** A quota on CPU or memory refuses every pod in which a container does not say how much it takes. */
export const quotaRequests: BuiltInCheck = {
  id: 'quota-requests',
  severity: 'warning',
  stage({ stage, report }) {
    const index = StageIndex.of(stage);
    const byNamespace = new Map<string | undefined, Quota[]>();
    for (const quota of quotasIn(index)) addTo(byNamespace, quota.manifest.metadata.namespace, quota);

    for (const [namespace, quotas] of byNamespace) {
      const ranges = containerLimitsIn(index, namespace);
      const demands = DEMANDED.flatMap((key) => {
        const quota = quotas.find(({ hard }) => key in hard || key.replace('requests.', '') in hard);
        return quota ? { key, quota, ...containerKey(key)! } : [];
      });
      for (const { manifest, pods } of index.workloadsIn(namespace)) {
        // A pod's own resources stand for its containers'.
        for (const container of pods.spec.resources ? [] : containersOf(pods.spec)) {
          const unmet = demands.filter(
            ({ bound, resource }) => admittedAmount(container, bound, resource, ranges) == null,
          );
          if (unmet.length === 0) continue;
          report(
            manifest,
            `container ${container.name} sets no ${unmet.map(({ key }) => key).join(', ')}, so ` +
              `${titleOf(unmet[0]!.quota.manifest)} refuses its pods; set them in resources, or give the Project default limits`,
          );
          break;
        }
      }
    }
  },
};
