import { mapsIn } from '../../base/data';
import { RBAC } from '../../k8s/manifest';
import type { BuiltInCheck } from '../check';
import { viaChart } from '../wording';

/** Finds rules in a ClusterRole with an `aggregationRule`, which the cluster overwrites. */
export const aggregatedRules: BuiltInCheck = {
  id: 'aggregated-rules',
  severity: 'warning',
  types: [`ClusterRole.${RBAC}`],
  object(role, { report }) {
    if (!role.aggregationRule || mapsIn(role.rules).length === 0) return;
    const fix = `remove them, and put those that it needs in a ClusterRole with a label that it selects${viaChart(role)}`;
    report(role, `has an aggregationRule, so the cluster overwrites its own rules; ${fix}`);
  },
};
