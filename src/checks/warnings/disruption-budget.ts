import { isPlainMap } from '../../base/data';
import { isBatch } from '../../kinds/pods';
import { podCount } from '../../model/rollout';
import type { BuiltInCheck } from '../check';
import { selectsNoPod, withFixes } from '../wording';

const ONE_AT_A_TIME = ['set maxUnavailable to 1 instead', 'write disruptionBudget: { maxUnavailable: 1 }'] as const;

/** Finds a budget that allows no eviction, or selects no pod. With the first, no node can be drained. */
export const disruptionBudget: BuiltInCheck = {
  id: 'disruption-budget',
  severity: 'warning',
  types: ['PodDisruptionBudget.policy'],
  object(budget, { model, report }) {
    const { selector, minAvailable, maxUnavailable } = budget.spec ?? {};
    const blocks = (setting: string, fix: string, inProps = fix): void =>
      report(
        budget,
        withFixes(`${setting} lets no pod be evicted, which blocks every drain of their nodes`, fix, inProps),
      );
    if (maxUnavailable === 0 || maxUnavailable === '0%')
      return blocks(`maxUnavailable ${maxUnavailable}`, 'set it to 1');
    if (minAvailable === '100%') return blocks('minAvailable 100%', ...ONE_AT_A_TIME);

    const labels: Record<string, string> | undefined = selector?.matchLabels;
    if (!isPlainMap(labels) || Object.keys(labels).length === 0 || selector.matchExpressions?.length) return;
    const selected = model.select(budget.metadata.namespace, labels);
    if (selected.length === 0 && !model.maySelectOthers(budget, labels)) return report(budget, selectsNoPod(labels));
    if (selected.some((workload) => workload.kind === 'DaemonSet' || isBatch(workload))) return;
    const pods = selected.reduce((sum, workload) => sum + model.replicasOf(workload).min, 0);
    if (pods > 0 && (podCount(minAvailable, pods, Math.ceil) ?? 0) >= pods) {
      const [fix, inProps] = ONE_AT_A_TIME.map((text) => `run more replicas, or ${text}`);
      blocks(`minAvailable ${minAvailable} of ${pods}`, fix!, inProps);
    }
  },
};
