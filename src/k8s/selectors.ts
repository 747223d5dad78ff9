import { getKey, mapsIn } from '../base/data';
import type { LabelSelector } from './types';

/** Whether a label selector matches. An empty one matches everything. */
export function matches(selector: LabelSelector | undefined, labels: Record<string, string> | undefined): boolean {
  return (
    Object.entries(selector?.matchLabels ?? {}).every(([key, value]) => getKey(labels, key) === value) &&
    mapsIn(selector?.matchExpressions).every(({ key, operator, values }) => {
      const own = getKey(labels, key);
      const holds =
        operator === 'In' || operator === 'NotIn' ? [values ?? []].flat().includes(own!) : own !== undefined;
      return operator === 'In' || operator === 'Exists' ? holds : !holds;
    })
  );
}
