import type { PodDisruptionBudgetSpec } from '../../k8s/types';
import { countOrPercent } from './walk/formats';
import { errorCheck, onFields } from './walk/rule';

/** Refuses a disruption budget with both bounds, or with one that is not a count or percentage. */
export const budgetBounds = errorCheck('budget-bounds', {
  ...onFields('PodDisruptionBudgetSpec', ['minAvailable', 'maxUnavailable'], countOrPercent(100)),
  PodDisruptionBudgetSpec: ({ minAvailable, maxUnavailable }: PodDisruptionBudgetSpec) =>
    minAvailable != null && maxUnavailable != null && 'has minAvailable and maxUnavailable; keep one',
});
