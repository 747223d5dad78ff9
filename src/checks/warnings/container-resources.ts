import { addTo, getKey, mapsIn } from '../../k8s/data';
import type { Container, LimitRangeItem } from '../../k8s/types';
import type { StageIndex } from './stage-index';

export type Bound = 'requests' | 'limits';

const known = new WeakMap<StageIndex, Map<string | undefined, LimitRangeItem[]>>();

/** What the stage's LimitRanges say about the containers of a namespace. */
export function containerLimitsIn(index: StageIndex, namespace: string | undefined): readonly LimitRangeItem[] {
  let byNamespace = known.get(index);
  if (!byNamespace) {
    known.set(index, (byNamespace = new Map()));
    for (const range of index.ofType('LimitRange')) {
      for (const item of mapsIn<LimitRangeItem>(range.spec?.limits)) {
        if (item.type === 'Container') addTo(byNamespace, range.metadata.namespace, item);
      }
    }
  }
  return byNamespace.get(namespace) ?? [];
}

/** A container's request or limit once the API server has filled in its own defaults and those of LimitRanges. */
export function admittedAmount(
  { resources }: Container,
  bound: Bound,
  resource: string,
  ranges: readonly LimitRangeItem[],
): string | number | undefined {
  const written = getKey(resources?.[bound], resource) ?? getKey(resources?.limits, resource);
  if (written != null) return written;
  for (const range of ranges) {
    const limit = getKey(range.default, resource) ?? getKey(range.max, resource);
    const request = getKey(range.defaultRequest, resource) ?? limit ?? getKey(range.min, resource);
    const amount = bound === 'limits' ? limit : request;
    if (amount != null) return amount;
  }
  return undefined;
}
