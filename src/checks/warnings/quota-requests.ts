import { titleOf } from '../../k8s/manifest';
import { containersOf } from '../../k8s/pods';
import { admittedAmount, admittedPodOf, containerKey, limitsIn, hardLimitsOf } from '../../model/admission';
import type { BuiltInCheck } from '../check';

const DEMANDED = ['requests', 'limits'].flatMap((bound) => [`${bound}.cpu`, `${bound}.memory`]);

/**
 * Finds a container or build without a request or limit that the quota counts. A quota on CPU or memory refuses every
 * pod in which a container does not say how much it takes.
 */
export const quotaRequests: BuiltInCheck = {
  id: 'quota-requests',
  severity: 'warning',
  object(manifest, { model, report }) {
    const spec = model.ofType('ResourceQuota').length > 0 && admittedPodOf(manifest, model);
    // A pod's own resources stand for its containers'.
    if (!spec || spec.resources) return;
    const quotas = model.ofTypeIn('ResourceQuota', manifest.metadata.namespace);
    const ranges = limitsIn(model, manifest.metadata.namespace, 'Container');
    const demands = DEMANDED.flatMap((key) => {
      const quota = quotas.find((other) =>
        [key, key.replace('requests.', '')].some((name) => name in hardLimitsOf(other)),
      );
      return quota ? { key, quota, ...containerKey(key)! } : [];
    });
    for (const container of containersOf(spec)) {
      const unmet = demands.filter(({ bound, resource }) => admittedAmount(container, bound, resource, ranges) == null);
      if (unmet.length === 0) continue;
      return report(
        manifest,
        `container ${container.name} sets no ${unmet.map(({ key }) => key).join(', ')}, so ` +
          `${titleOf(unmet[0]!.quota)} refuses its pods; set them in resources, or give the Project default limits`,
      );
    }
  },
};
