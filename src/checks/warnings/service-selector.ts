import { isPlainMap, mapsIn } from '../../k8s/data';
import { titleOf } from '../../k8s/manifest';
import { containersOf, isBatch, podsOf } from '../../k8s/pods';
import type { Manifest, ServicePort } from '../../k8s/types';
import type { BuiltInCheck } from '../check';
import { operatorOutputOf } from './operators';
import { StageIndex } from './stage-index';

/** A Service selects no pod, or pods that do not serve it. Several Deployments behind one Service are fine. */
export const serviceSelector: BuiltInCheck = {
  id: 'service-selector',
  severity: 'warning',
  types: ['Service'],
  object(service, { stage, report }) {
    const selector = selectorOf(service);
    if (!selector) return;
    const index = StageIndex.of(stage);
    const selected = index.select(service.metadata.namespace, selector);
    if (selected.length === 0) {
      if (operatorOutputOf(index).maySelect(service, selector)) return;
      report(
        service,
        `selects no pod of the stage with ${formatLabels(selector)}; give it the labels of a pod template`,
      );
    }
    if (selected.length < 2) return;

    const numbers = targetsOf(service).filter((target) => typeof target === 'number');
    const listens = (workload: Manifest): boolean => numbers.some((target) => portsOf(workload).has(target));
    const servers = selected.filter((workload) => !isBatch(workload));
    const oneListens = servers.some(listens);
    // Pods that lack a named port get no traffic for it; a number goes to every pod that is selected.
    const stray = selected.find((other) => (isBatch(other) ? servers.length > 0 : oneListens && !listens(other)));
    if (stray) {
      report(
        service,
        `also selects the pods of ${titleOf(stray)} with ${formatLabels(selector)}, and they do not serve it; ` +
          'give those pods other labels, or narrow the selector',
      );
    }
  },
};

/** The labels that a Service selects by. None if something else keeps its endpoints. */
export function selectorOf({ spec }: Manifest): Record<string, string> | undefined {
  const selector: unknown = spec?.selector;
  if (!isPlainMap(selector) || spec.type === 'ExternalName' || Object.keys(selector).length === 0) return undefined;
  return selector as Record<string, string>;
}

/** The pod port, by name or number, to which each port of a Service leads. */
export function targetsOf(service: Manifest): (string | number)[] {
  return mapsIn<ServicePort>(service.spec?.ports).map(({ port, targetPort }) => targetPort || port);
}

/** The names and numbers of the ports that a workload declares. */
export function portsOf(workload: Manifest): Set<string | number> {
  const ports = new Set<string | number>();
  for (const container of containersOf(podsOf(workload)!.spec)) {
    for (const { name, containerPort } of mapsIn(container.ports)) {
      if (name) ports.add(name);
      ports.add(containerPort);
    }
  }
  return ports;
}

export function formatLabels(labels: Record<string, string>): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
}
