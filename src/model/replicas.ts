// Whether an Application leaves a workload's replicas to its autoscaler.
import { mapsIn } from '../base/data';
import type { Manifest } from '../k8s/types';

/** An autoscaler leaves a count of zero alone, so that count is git's to set and to lift. */
export const REPLICAS_UNLESS_ZERO = '.spec.replicas | select(. != 0)';

/** What an entry of `ignoreDifferences` can list to leave replicas out: a path, or the manager that writes them. */
const REPLICAS = ['/spec/replicas', '.spec.replicas', REPLICAS_UNLESS_ZERO, 'kube-controller-manager'];

export function ignoresReplicas(application: Manifest | undefined, target: Manifest): boolean {
  return mapsIn<Record<string, string>>(application?.spec?.ignoreDifferences).some(
    ({ kind, name, jsonPointers, jqPathExpressions, managedFieldsManagers }) =>
      (kind === target.kind || kind === '*') &&
      (!name || name === target.metadata.name) &&
      [jsonPointers, jqPathExpressions, managedFieldsManagers].flat().some((entry) => REPLICAS.includes(entry!)),
  );
}
