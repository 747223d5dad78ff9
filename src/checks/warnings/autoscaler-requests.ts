import { getKey, mapsIn } from '../../base/data';
import { titleOf } from '../../k8s/manifest';
import { sidecarsOf } from '../../k8s/pods';
import type { Manifest, MetricSpec } from '../../k8s/types';
import { AUTOSCALER } from '../../kinds/autoscaling';
import { podsOf } from '../../kinds/pods';
import { admittedAmount, limitsIn } from '../../model/admission';
import type { BuiltInCheck } from '../check';

/**
 * Finds an autoscaler that aims at a percentage of a request which some container lacks. Such an autoscaler never
 * scales.
 */
export const autoscalerRequests: BuiltInCheck = {
  id: 'autoscaler-requests',
  severity: 'warning',
  types: [AUTOSCALER],
  object(autoscaler, { model, report }) {
    const target = model.targetOf(autoscaler);
    const spec = target && podsOf(target, model)?.spec;
    if (!spec) return;
    const ranges = limitsIn(model, autoscaler.metadata.namespace, 'Container');
    const lacking = sharesOf(autoscaler).flatMap(({ name: resource, container: only }) => {
      if (!only && getKey(spec.resources?.requests, resource) !== undefined) return [];
      return [...mapsIn(spec.containers), ...sidecarsOf(spec)]
        .filter((container) => !only || container.name === only)
        .filter((container) => admittedAmount(container, 'requests', resource, ranges) === undefined)
        .map(({ name }) => `resources.requests.${resource} on container ${name}`);
    });
    if (lacking.length === 0) return;
    report(
      autoscaler,
      `aims at a percentage of a request that ${titleOf(target)} lacks, so it never scales; set ${lacking.join(' and ')}`,
    );
  },
};

/** The resources whose use the autoscaler measures as a percentage. With no metrics, that is CPU. */
function sharesOf({ spec }: Manifest): { name: string; container?: string }[] {
  const metrics = mapsIn<MetricSpec>(spec.metrics);
  if (metrics.length === 0) return [{ name: 'cpu' }];
  return metrics
    .flatMap(({ resource, containerResource }) => resource ?? containerResource ?? [])
    .filter((metric) => metric?.target?.type === 'Utilization');
}
