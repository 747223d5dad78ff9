import { mapsIn } from '../../base/data';
import type { Manifest, ServicePort } from '../../k8s/types';
import { selectorOf } from '../../kinds/core';
import { portsOf } from '../../kinds/pods';
import { StageModel } from '../../model/stage-model';
import type { BuiltInCheck } from '../check';
import { notDefined } from '../wording';

/** Finds an Ingress or route to a missing Service or port; a Route to the Service's own port number. */
export const missingBackend: BuiltInCheck = {
  id: 'missing-backend',
  severity: 'warning',
  object(manifest, { model, stack, report }) {
    if (!model.kindOf(manifest).addresses) return;
    const problems = model.needsOf(manifest).map((need) => {
      const { type, namespace, name, port, use } = need;
      if (use !== 'backend') return undefined;
      const service = model.find(type, namespace, name);
      if (!service) return !model.expects(manifest, need) && `leads to ${notDefined(need, stack)}`;
      return port && (manifest.kind === 'Route' ? routePortProblem(service, port, model) : portProblem(service, port));
    });
    for (const problem of new Set(problems)) if (problem) report(manifest, problem);
  },
};

function portProblem(service: Manifest, wanted: string | number): string | undefined {
  const ports = mapsIn<ServicePort>(service.spec?.ports);
  if (ports.length === 0 || ports.some(({ name, port }) => name === wanted || port === wanted)) return undefined;
  const known = ports.map(({ name, port }) => name ?? port).join(', ');
  return `leads to port ${wanted}, which Service ${service.metadata.name} lacks; use one of ${known}`;
}

/** The router reads a Service's endpoints: they have its ports' names, but the numbers of the pods. */
function routePortProblem(service: Manifest, wanted: string | number, model: StageModel): string | undefined {
  const ports = mapsIn<ServicePort>(service.spec?.ports);
  const selector = selectorOf(service);
  if (!selector || ports.some(({ name, port, targetPort }) => name === wanted || (targetPort || port) === wanted)) {
    return undefined;
  }
  if (typeof wanted === 'number' && ports.some(({ targetPort }) => typeof targetPort === 'string')) {
    const selected = model.select(service.metadata.namespace, selector);
    if (selected.length === 0 || selected.some((workload) => portsOf(workload, model).has(wanted))) return undefined;
  }
  const known = ports.flatMap(
    ({ name, port, targetPort }) => name ?? (typeof targetPort === 'string' ? [] : targetPort || port),
  );
  return (
    `has targetPort ${wanted}, which is neither the name of a port of Service ${service.metadata.name} nor the ` +
    `number that its pods listen on, so the router answers 503; ${known.length > 0 ? `use ${known.join(' or ')}` : 'name the port'}`
  );
}
