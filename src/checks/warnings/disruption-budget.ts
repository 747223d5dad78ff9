import { isPlainMap } from '../../k8s/data';
import { isBatch } from '../../k8s/pods';
import type { BuiltInCheck } from '../check';
import { operatorOutputOf } from './operators';
import { podCount } from './rollout';
import { formatLabels } from './service-selector';
import { StageIndex } from './stage-index';

/** A disruption budget lets no pod go, so that no node can be drained; or it protects none. */
export const disruptionBudget: BuiltInCheck = {
  id: 'disruption-budget',
  severity: 'warning',
  types: ['PodDisruptionBudget.policy'],
  object(budget, { stage, report }) {
    const { selector, minAvailable, maxUnavailable } = budget.spec ?? {};
    const blocks = (setting: string, fix: string): void =>
      report(budget, `${setting} lets no pod be evicted, which blocks every drain of their nodes; ${fix}`);
    if (maxUnavailable === 0 || maxUnavailable === '0%')
      return blocks(`maxUnavailable ${maxUnavailable}`, 'set it to 1');
    if (minAvailable === '100%') return blocks('minAvailable 100%', 'set maxUnavailable to 1 instead');

    const labels: Record<string, string> | undefined = selector?.matchLabels;
    if (!isPlainMap(labels) || Object.keys(labels).length === 0 || selector.matchExpressions?.length) return;
    const index = StageIndex.of(stage);
    const selected = index.select(budget.metadata.namespace, labels);
    if (selected.length === 0 && !operatorOutputOf(index).maySelect(budget, labels)) {
      return report(
        budget,
        `selects no pod of the stage with ${formatLabels(labels)}; give it the labels of a pod template`,
      );
    }
    if (selected.some((workload) => workload.kind === 'DaemonSet' || isBatch(workload))) return;
    const pods = selected.reduce((sum, workload) => sum + index.replicasOf(workload).min, 0);
    if (pods > 0 && (podCount(minAvailable, pods, Math.ceil) ?? 0) >= pods) {
      blocks(`minAvailable ${minAvailable} of ${pods}`, 'run more replicas, or set maxUnavailable to 1 instead');
    }
  },
};
