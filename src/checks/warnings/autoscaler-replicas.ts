import { titleOf } from '../../k8s/manifest';
import { ignoresReplicas } from '../../model/ignore-rules';
import type { BuiltInCheck } from '../check';

/**
 * Finds `replicas` in an autoscaled workload, with no Application that ignores it. Git and an autoscaler both set a
 * workload's replicas, and each undoes the other.
 */
export const autoscalerReplicas: BuiltInCheck = {
  id: 'autoscaler-replicas',
  severity: 'warning',
  object(target, { model, stack, report }) {
    // Zero switches the autoscaler off, which is how one stops such a workload.
    const scaler = target.spec?.replicas && model.scalerOf(target);
    if (!scaler || ignoresReplicas(stack.application, target)) return;
    const fix = 'remove replicas (the sync that removes it may drop the workload to one pod for a moment)';
    report(target, `sets replicas, so each sync undoes what ${titleOf(scaler)} decided; ${fix}`);
  },
};
