import { titleOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { selectorOf, targetsOf } from '../../kinds/core';
import { isBatch, portsOf } from '../../kinds/pods';
import type { BuiltInCheck } from '../check';
import { formatLabels, selectsNoPod } from '../wording';

/**
 * Finds a Service that selects no pod, or also a Job's pods or pods without its port. Several Deployments behind one
 * Service are fine.
 */
export const serviceSelector: BuiltInCheck = {
  id: 'service-selector',
  severity: 'warning',
  types: ['Service'],
  object(service, { model, report }) {
    const selector = selectorOf(service);
    if (!selector) return;
    const selected = model.select(service.metadata.namespace, selector);
    if (selected.length === 0 && !model.maySelectOthers(service, selector)) report(service, selectsNoPod(selector));
    if (selected.length < 2) return;

    const numbers = targetsOf(service).filter((target) => typeof target === 'number');
    const listens = (workload: Manifest): boolean => numbers.some((target) => portsOf(workload, model).has(target));
    const servers = selected.filter((workload) => !isBatch(workload));
    const oneListens = servers.some(listens);
    // Pods that lack a named port get no traffic for it; a number goes to every pod that is selected.
    const receives = (workload: Manifest): boolean =>
      service.spec.clusterIP === 'None' ||
      numbers.length > 0 ||
      targetsOf(service).some((name) => portsOf(workload, model).has(name));
    const stray = selected.find((other) =>
      isBatch(other) ? servers.length > 0 && receives(other) : oneListens && !listens(other),
    );
    if (stray) {
      report(
        service,
        `also selects the pods of ${titleOf(stray)} with ${formatLabels(selector)}, and they do not serve it; ` +
          'give those pods other labels, or narrow the selector',
      );
    }
  },
};
