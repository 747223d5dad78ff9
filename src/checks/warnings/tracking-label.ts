import { getKey, mapsIn } from '../../base/data';
import { matches } from '../../k8s/selectors';
import type { LabelSelector } from '../../k8s/types';
import { isFromChart } from '../../model/helm';
import type { BuiltInCheck } from '../check';

const INSTANCE = 'app.kubernetes.io/instance';

/** Argo CD before 3.0 overwrites this label on every object that it syncs, though not on pods. */
export const trackingLabel: BuiltInCheck = {
  id: 'tracking-label',
  severity: 'warning',
  types: ['ServiceMonitor.monitoring.coreos.com', 'VMServiceScrape.operator.victoriametrics.com'],
  object(monitor, { stack, report }) {
    const application = stack.application?.metadata.name;
    // Nearly every chart selects by it, which is right on Argo CD 3.
    if (application === undefined || isFromChart(monitor)) return;
    const selector: LabelSelector | undefined = monitor.spec?.selector;
    const matchExpressions = mapsIn(selector?.matchExpressions).filter(
      ({ key, operator }) => key === INSTANCE && operator === 'In',
    );
    const wanted = getKey(selector?.matchLabels, INSTANCE) ?? application;
    if (wanted === application && matches({ matchExpressions }, { [INSTANCE]: application })) return;
    report(
      monitor,
      `selects Services by ${INSTANCE}, which an Argo CD that tracks by label (the default before 3.0) ` +
        `overwrites with "${application}"; select by another label`,
    );
  },
};
