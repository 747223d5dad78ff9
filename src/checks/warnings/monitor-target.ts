import { fieldOfEach } from '../../base/data';
import { titleOf } from '../../k8s/manifest';
import { matches } from '../../k8s/selectors';
import type { Manifest } from '../../k8s/types';
import type { Scrape } from '../../kinds/kind';
import { portsOf } from '../../kinds/pods';
import type { StageModel } from '../../model/stage-model';
import type { BuiltInCheck } from '../check';
import { formatLabels } from '../wording';

/**
 * Finds a ServiceMonitor or PodMonitor that selects nothing, or names a port that is not there. Prometheus says nothing
 * about either.
 */
export const monitorTarget: BuiltInCheck = {
  id: 'monitor-target',
  severity: 'warning',
  stage({ model, report }) {
    for (const monitor of model.having('scrapes')) {
      const scrape = model.kindOf(monitor).scrapes!(monitor);
      const { of, namespaces, selector, ports } = scrape;
      const selected = namespaces.flatMap((namespace) => selectedIn(namespace, scrape, model));
      const where = `namespace ${namespaces.join(' or ')}`;
      if (selected.length === 0) {
        if (namespaces.length === 0 || namespaces.some((other) => mayHoldOthers(other, monitor, scrape, model)))
          continue;
        const labels =
          selector?.matchExpressions || !selector?.matchLabels ? '' : ` with ${formatLabels(selector.matchLabels)}`;
        const fix = `give it the labels of ${of === 'pod' ? 'a pod template' : 'the Service itself'}`;
        report(monitor, `selects no ${of} of ${where}${labels}, so nothing is scraped; ${fix}`);
        continue;
      }
      const known = [...new Set(selected.flatMap((target) => portNamesOf(target, of, model)))];
      // A service mesh adds its ports when a pod is created.
      const wrong = ports.filter((port) => !known.includes(port) && !(of === 'pod' && /envoy|linkerd/.test(port)));
      if (wrong.length === 0) continue;
      const fix = known.length > 0 ? `use one of ${known.join(', ')}` : 'give the port that name';
      report(monitor, `scrapes the port "${wrong[0]}", but ${titleOf(selected[0]!)} has none of that name; ${fix}`);
    }
  },
};

function selectedIn(namespace: string, { of, selector }: Scrape, model: StageModel): Manifest[] {
  if (of === 'Service')
    return model.ofTypeIn(of, namespace).filter(({ metadata }) => matches(selector, metadata.labels));
  return model
    .workloadsIn(namespace)
    .flatMap(({ manifest, pods }) => (matches(selector, pods.metadata?.labels) ? manifest : []));
}

function portNamesOf(target: Manifest, of: Scrape['of'], model: StageModel): string[] {
  const ports = of === 'pod' ? [...portsOf(target, model)] : fieldOfEach(target.spec?.ports, 'name');
  return ports.filter((port) => typeof port === 'string');
}

/** Whether the namespace may have Services or pods that the stage does not describe. */
function mayHoldOthers(namespace: string, monitor: Manifest, { selector }: Scrape, model: StageModel): boolean {
  return (
    /^(default|(kube|openshift)-.+)$/.test(namespace) ||
    model.workloadsIn(namespace).length === 0 ||
    model.declaresAny(monitor, 'Service') ||
    model.maySelectOthers(monitor, selector?.matchLabels ?? {}) ||
    model.having('makesUnknown').some(({ metadata }) => metadata.namespace === namespace)
  );
}
