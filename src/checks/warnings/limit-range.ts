import { getKey } from '../../k8s/data';
import { containersOf } from '../../k8s/pods';
import { parseQuantity } from '../../k8s/quantity';
import type { Container, LimitRangeItem } from '../../k8s/types';
import type { BuiltInCheck } from '../check';
import { admittedAmount, containerLimitsIn } from './container-resources';
import { StageIndex } from './stage-index';

/** The namespace's LimitRange refuses a workload's pods, or gives them a limit below their request. */
export const limitRange: BuiltInCheck = {
  id: 'limit-range',
  severity: 'warning',
  stage({ stage, report }) {
    const index = StageIndex.of(stage);
    if (index.ofType('LimitRange').length === 0) return;
    for (const { manifest, pods } of index.workloads) {
      const ranges = containerLimitsIn(index, manifest.metadata.namespace);
      for (const container of ranges.length > 0 ? containersOf(pods.spec) : []) {
        const problem = problemWith(container, 'cpu', ranges) ?? problemWith(container, 'memory', ranges);
        if (problem) report(manifest, `its pods are refused, since container ${container.name} ${problem}`);
      }
    }
  },
};

function problemWith(container: Container, resource: string, ranges: readonly LimitRangeItem[]): string | undefined {
  const request = admittedAmount(container, 'requests', resource, ranges);
  const limit = admittedAmount(container, 'limits', resource, ranges);
  for (const range of ranges) {
    const [min, max] = [getKey(range.min, resource), getKey(range.max, resource)];
    const tooLarge = [limit, request].find((amount) => exceeds(amount, max));
    if (tooLarge)
      return `takes ${resource} ${tooLarge} and the LimitRange allows ${max}; ask for less, or raise its max`;
    if (exceeds(min, request)) {
      return `requests ${resource} ${request} and the LimitRange demands ${min}; ask for more, or lower its min`;
    }
  }
  if (getKey(container.resources?.limits, resource) != null || !exceeds(request, limit)) return undefined;
  return `requests ${resource} ${request}, above the LimitRange's default limit of ${limit}; set resources.limits.${resource}`;
}

function exceeds(amount: unknown, bound: unknown): boolean {
  return amount != null && bound != null && (parseQuantity(amount) ?? NaN) > (parseQuantity(bound) ?? NaN);
}
