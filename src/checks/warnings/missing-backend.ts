import { mapsIn } from '../../k8s/data';
import type { IngressBackend, IngressRule, Manifest, ServicePort } from '../../k8s/types';
import type { BuiltInCheck } from '../check';
import { operatorOutputOf } from './operators';
import { portsOf, selectorOf } from './service-selector';
import { StageIndex } from './stage-index';

type Backend = readonly [service: unknown, port: string | number | undefined];

/** An Ingress or Route leads to a Service, or a port of one, that is not there. */
export const missingBackend: BuiltInCheck = {
  id: 'missing-backend',
  severity: 'warning',
  types: ['Ingress.networking.k8s.io', 'Route.route.openshift.io'],
  object(manifest, { stage, report }) {
    const index = StageIndex.of(stage);
    const { namespace } = manifest.metadata;
    const isRoute = manifest.kind === 'Route';
    const messages = new Set<string>();
    for (const [name, port] of isRoute ? routeBackends(manifest) : ingressBackends(manifest)) {
      // AWS's controller takes this port to mean that an annotation says what to do.
      if (typeof name !== 'string' || port === 'use-annotation') continue;
      const service = index.find('Service', namespace, name);
      if (service) {
        const problem = port && (isRoute ? routePortProblem(service, port, index) : ingressPortProblem(service, port));
        if (problem) messages.add(problem);
      } else if (
        !index.isDeclared(manifest, 'Service', name) &&
        !operatorOutputOf(index).includes('Service', namespace, name)
      ) {
        messages.add(
          `leads to Service ${name}, which the stage does not define in namespace ${namespace}; ` +
            `define it or, if it exists already, add 'Service/${name}' to the stack's \`existing\``,
        );
      }
    }
    for (const message of messages) report(manifest, message);
  },
};

function ingressBackends({ spec }: Manifest): Backend[] {
  const backends: Backend[] = [];
  const add = (backend: IngressBackend | undefined): void => {
    const target = backend?.service;
    if (target) backends.push([target.name, target.port?.name ?? target.port?.number]);
  };
  add(spec?.defaultBackend);
  for (const { http } of mapsIn<IngressRule>(spec?.rules)) for (const { backend } of mapsIn(http?.paths)) add(backend);
  return backends;
}

function routeBackends({ spec }: Manifest): Backend[] {
  return [spec?.to, ...mapsIn(spec?.alternateBackends)].map((to) => [to?.name, spec?.port?.targetPort]);
}

function ingressPortProblem(service: Manifest, wanted: string | number): string | undefined {
  const ports = mapsIn<ServicePort>(service.spec?.ports);
  if (ports.length === 0 || ports.some(({ name, port }) => name === wanted || port === wanted)) return undefined;
  const known = ports.map(({ name, port }) => name ?? port).join(', ');
  return `leads to port ${wanted}, which Service ${service.metadata.name} lacks; use one of ${known}`;
}

/** The router reads a Service's endpoints: they have its ports' names, but the numbers of the pods. */
function routePortProblem(service: Manifest, wanted: string | number, index: StageIndex): string | undefined {
  const ports = mapsIn<ServicePort>(service.spec?.ports);
  const selector = selectorOf(service);
  if (!selector || ports.some(({ name, port, targetPort }) => name === wanted || (targetPort || port) === wanted)) {
    return undefined;
  }
  if (typeof wanted === 'number' && ports.some(({ targetPort }) => typeof targetPort === 'string')) {
    const selected = index.select(service.metadata.namespace, selector);
    if (selected.length === 0 || selected.some((workload) => portsOf(workload).has(wanted))) return undefined;
  }
  const known = ports.flatMap(
    ({ name, port, targetPort }) => name ?? (typeof targetPort === 'string' ? [] : targetPort || port),
  );
  return (
    `has targetPort ${wanted}, which is neither the name of a port of Service ${service.metadata.name} nor the ` +
    `number that its pods listen on, so the router answers 503; ${known.length > 0 ? `use ${known.join(' or ')}` : 'name the port'}`
  );
}
