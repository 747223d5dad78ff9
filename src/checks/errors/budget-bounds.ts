import type { PodDisruptionBudgetSpec } from '../../k8s/types';
import { countOrPercent } from './walk/formats';
import { errorCheck, onFields } from './walk/rule';

/** A disruption budget whose bound is not well formed. */
export const budgetBounds = errorCheck('budget-bounds', {
  ...onFields('PodDisruptionBudgetSpec', ['minAvailable', 'maxUnavailable'], countOrPercent(100)),
  PodDisruptionBudgetSpec: ({ minAvailable, maxUnavailable }: PodDisruptionBudgetSpec) =>
    minAvailable != null && maxUnavailable != null && 'has minAvailable and maxUnavailable; keep one',
});
