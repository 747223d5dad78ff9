import { getKey } from '../../base/data';
import { containersOf } from '../../k8s/pods';
import { formatAmount, parseQuantity } from '../../k8s/quantity';
import type { Container, LimitRangeItem, PodSpec } from '../../k8s/types';
import { admittedAmount, admittedPodOf, limitsIn, podAmount } from '../../model/admission';
import type { BuiltInCheck } from '../check';

const RESOURCES = ['cpu', 'memory', 'ephemeral-storage'];

type Amount = string | number | undefined;

/**
 * Finds a container, pod or build outside a LimitRange's `min`, `max` or `maxLimitRequestRatio`; a request above its
 * default limit.
 */
export const limitRange: BuiltInCheck = {
  id: 'limit-range',
  severity: 'error',
  object(manifest, { model, report }) {
    const spec = model.ofType('LimitRange').length > 0 && admittedPodOf(manifest, model);
    if (!spec) return;
    const ranges = limitsIn(model, manifest.metadata.namespace, 'Container');
    for (const container of containersOf(spec)) {
      const problem = RESOURCES.map((resource) => containerProblem(container, resource, ranges)).find(Boolean);
      if (problem) report(manifest, `its pods are refused, since container ${container.name} ${problem}`);
    }
    const podRanges = limitsIn(model, manifest.metadata.namespace, 'Pod');
    const problem = RESOURCES.map((resource) => podProblem(spec, resource, ranges, podRanges)).find(Boolean);
    if (problem) report(manifest, `its pods are refused, since each ${problem}`);
  },
};

function containerProblem(container: Container, resource: string, ranges: LimitRangeItem[]): string | undefined {
  const request = admittedAmount(container, 'requests', resource, ranges);
  const limit = admittedAmount(container, 'limits', resource, ranges);
  const problem = boundsProblem(resource, request, limit, ranges);
  if (problem || getKey(container.resources?.limits, resource) != null || !exceeds(request, limit)) return problem;
  return `requests ${resource} ${request}, above the LimitRange's default limit of ${limit}; set resources.limits.${resource}`;
}

function podProblem(
  spec: PodSpec,
  resource: string,
  defaults: LimitRangeItem[],
  ranges: LimitRangeItem[],
): string | undefined {
  if (ranges.length === 0) return undefined;
  const [request, limit] = (['requests', 'limits'] as const).map((bound) => {
    const amount = podAmount(spec, bound, resource, defaults);
    return amount > 0 ? formatAmount(resource, amount) : undefined;
  });
  return boundsProblem(resource, request, limit, ranges);
}

function boundsProblem(resource: string, request: Amount, limit: Amount, ranges: LimitRangeItem[]): string | undefined {
  for (const range of ranges) {
    const [min, max, ratio] = [range.min, range.max, range.maxLimitRequestRatio].map((map) => getKey(map, resource));
    if ((max ?? ratio) != null && limit === undefined) {
      return `has no ${resource} limit and the LimitRange demands one; set resources.limits.${resource}`;
    }
    const tooLarge = [limit, request].find((amount) => exceeds(amount, max));
    if (tooLarge)
      return `takes ${resource} ${tooLarge} and the LimitRange allows ${max}; ask for less, or raise its max`;
    if (exceeds(min, request ?? 0)) {
      return `requests ${resource} ${request ?? 0} and the LimitRange demands ${min}; ask for more, or lower its min`;
    }
    // A quotient of thousandths is not exact.
    if (parseQuantity(limit)! / parseQuantity(request)! > (parseQuantity(ratio) ?? Infinity) + 1e-9) {
      return (
        `has a ${resource} limit of ${limit}, more than ${ratio} times its request of ${request}; ` +
        "bring the two closer, or raise the LimitRange's maxLimitRequestRatio"
      );
    }
  }
  return undefined;
}

function exceeds(amount: unknown, bound: unknown): boolean {
  return amount != null && bound != null && (parseQuantity(amount) ?? NaN) > (parseQuantity(bound) ?? NaN);
}
