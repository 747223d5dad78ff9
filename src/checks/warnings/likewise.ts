import { titleOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';

/** The part of a message that names the other objects with the same mistake, which get no finding of their own. */
export function likewise(others: readonly Manifest[]): string {
  if (others.length === 0) return '';
  const named = others.slice(0, 3).map(titleOf).join(', ');
  return ` (likewise ${named}${others.length > 3 ? ` and ${others.length - 3} more` : ''})`;
}
