import { mapsIn } from '../../base/data';
import { RBAC } from '../../k8s/manifest';
import type { BuiltInCheck } from '../check';
import { viaChart } from '../wording';

/** The cluster overwrites the rules of a ClusterRole that aggregates others. */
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
