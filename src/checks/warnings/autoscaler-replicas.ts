import { mapsIn } from '../../base/data';
import { titleOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import type { BuiltInCheck } from '../check';

/** What an entry of `ignoreDifferences` can list to leave replicas out: a path, or the manager that writes them. */
const REPLICAS = ['/spec/replicas', '.spec.replicas', 'kube-controller-manager'];

/** Git and an autoscaler both set a workload's replicas, and each undoes the other. */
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

function ignoresReplicas(application: Manifest | undefined, target: Manifest): boolean {
  return mapsIn<Record<string, string>>(application?.spec?.ignoreDifferences).some(
    ({ kind, name, jsonPointers, jqPathExpressions, managedFieldsManagers }) =>
      (kind === target.kind || kind === '*') &&
      (!name || name === target.metadata.name) &&
      [jsonPointers, jqPathExpressions, managedFieldsManagers].flat().some((entry) => REPLICAS.includes(entry!)),
  );
}
