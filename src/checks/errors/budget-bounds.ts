import type { PodDisruptionBudgetSpec } from '../../k8s/types';
import { countOrPercent } from './walk/formats';
import { type RuleCheck, on } from './walk/rule';

/** A disruption budget whose bound is not well formed. */
export const budgetBounds: RuleCheck = {
  id: 'budget-bounds',
  rules: {
    ...on(['PodDisruptionBudgetSpec.minAvailable', 'PodDisruptionBudgetSpec.maxUnavailable'], countOrPercent(100)),
    PodDisruptionBudgetSpec: ({ minAvailable, maxUnavailable }: PodDisruptionBudgetSpec) =>
      minAvailable != null && maxUnavailable != null && 'has minAvailable and maxUnavailable; keep one',
  },
};
