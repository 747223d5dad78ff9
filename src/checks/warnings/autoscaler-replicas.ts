import { mapsIn } from '../../k8s/data';
import { titleOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import type { BuiltInCheck } from '../check';
import { AUTOSCALER, StageIndex } from './stage-index';

interface Ignored {
  readonly kind?: string;
  readonly name?: string;
  readonly jsonPointers?: string[];
  readonly jqPathExpressions?: string[];
  readonly managedFieldsManagers?: string[];
}

/** Git and an autoscaler both set a workload's replicas, and each undoes the other. */
export const autoscalerReplicas: BuiltInCheck = {
  id: 'autoscaler-replicas',
  severity: 'warning',
  stage({ stage, report }) {
    const index = StageIndex.of(stage);
    const scalers = [
      ...index.ofType(AUTOSCALER),
      // KEDA makes an autoscaler, whose target is a Deployment unless it says otherwise.
      ...index.ofType('ScaledObject.keda.sh').map((scaled) => ({
        ...scaled,
        spec: { scaleTargetRef: { kind: 'Deployment', ...scaled.spec?.scaleTargetRef } },
      })),
    ];
    for (const scaler of scalers) {
      const target = index.targetOf(scaler);
      // Zero switches the autoscaler off, which is how one stops such a workload.
      if (!target?.spec?.replicas || ignoresReplicas(index.stackOf(target).application, target)) continue;
      report(
        target,
        `sets replicas, so each sync undoes what ${titleOf(scaler)} decided; remove replicas ` +
          '(the sync that removes it may drop the workload to one pod for a moment)',
      );
    }
  },
};

function ignoresReplicas(application: Manifest | undefined, target: Manifest): boolean {
  return mapsIn<Ignored>(application?.spec?.ignoreDifferences).some(
    ({ kind, name, jsonPointers, jqPathExpressions, managedFieldsManagers }) =>
      (kind === target.kind || kind === '*') &&
      (!name || name === target.metadata.name) &&
      [jsonPointers, jqPathExpressions, managedFieldsManagers]
        .flat()
        .some((path) => path === '/spec/replicas' || path === '.spec.replicas' || path === 'kube-controller-manager'),
  );
}
