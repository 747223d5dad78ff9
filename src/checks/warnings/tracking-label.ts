import { getKey } from '../../k8s/data';
import type { BuiltInCheck } from '../check';

const INSTANCE = 'app.kubernetes.io/instance';

/** Argo CD before 3.0 overwrites this label on every object that it syncs, though not on pods. */
export const trackingLabel: BuiltInCheck = {
  id: 'tracking-label',
  severity: 'warning',
  types: ['ServiceMonitor.monitoring.coreos.com', 'VMServiceScrape.operator.victoriametrics.com'],
  object(monitor, { stack, report }) {
    const wanted = getKey<string>(monitor.spec?.selector?.matchLabels, INSTANCE);
    const application = stack.application?.metadata.name;
    if (wanted === undefined || application === undefined || wanted === application) return;
    report(
      monitor,
      `selects Services by ${INSTANCE}, which an Argo CD that tracks by label (the default before 3.0) ` +
        `overwrites with "${application}"; select by another label`,
    );
  },
};
