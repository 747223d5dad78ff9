import { mapsIn } from '../base/data';
import { nameOf } from '../k8s/manifest';
import { NAME_LABEL } from '../k8s/names';
import { containersOf } from '../k8s/pods';
import { matches } from '../k8s/selectors';
import type { Manifest, ServicePort } from '../k8s/types';
import type { Kinds } from '../kinds/kind';
import { podsOf } from '../kinds/pods';
import { backendsOf } from './calls';
import { ObjectIndex } from './object-index';

// The ports of a stage's pods that something must reach which is no pod of the stage.

export interface PodPort {
  readonly port: number;
  readonly protocol: string;
}

export interface Opening extends PodPort {
  readonly workload: Manifest;
  readonly by: 'outside' | 'monitoring';
}

/** A pod's port by its number, or by its name if the pod has that. */
function podPortOf(workload: Manifest, target: string | number, protocol: string, kinds: Kinds): PodPort[] {
  if (typeof target === 'number') return [{ port: target, protocol }];
  const ports = containersOf(podsOf(workload, kinds)!.spec).flatMap((container) => mapsIn(container.ports));
  return ports.flatMap(({ name, containerPort }) => (name === target ? { port: containerPort, protocol } : []));
}

/** Where a Service leads: one of its ports, by name or number, or else all. */
export function portsBehind(
  service: Manifest,
  wanted: unknown,
  index: ObjectIndex,
): (PodPort & { workload: Manifest })[] {
  const all = mapsIn<ServicePort>(service.spec?.ports);
  const chosen = all.filter(({ name, port }) => wanted === undefined || wanted === name || wanted === port);
  // An OpenShift Route may name the pod's port.
  const ports = chosen.length > 0 ? chosen : all.filter(({ targetPort }) => targetPort === wanted);
  return backendsOf(service, index).flatMap((workload) =>
    ports.flatMap(({ port, targetPort, protocol = 'TCP' }) =>
      podPortOf(workload, targetPort || port, protocol, index).map((found) => ({ workload, ...found })),
    ),
  );
}

/** Those that routes, load balancers, the API server and Prometheus lead to. */
export function openingsIn(index: ObjectIndex): Opening[] {
  const openings: Opening[] = [];
  const open = (by: Opening['by'], service: Manifest | undefined, port?: unknown): void => {
    for (const found of service ? portsBehind(service, port, index) : []) openings.push({ by, ...found });
  };
  for (const route of index.having('addresses')) {
    for (const { use, type, namespace, name, port } of index.needsOf(route))
      if (use === 'backend') open('outside', index.find(type, namespace, name), port);
  }
  for (const service of index.ofType('Service')) {
    if (/LoadBalancer|NodePort/.test(service.spec?.type) || service.spec?.externalIPs?.length) open('outside', service);
  }
  for (const owner of index.having('webhooks')) {
    for (const { service } of index.kindOf(owner).webhooks!(owner))
      open('outside', index.find('Service', service.namespace, service.name), service.port ?? 443);
  }
  for (const monitor of index.having('scrapes')) {
    const { of, namespaces, selector, ports } = index.kindOf(monitor).scrapes!(monitor);
    const named = of === 'Service' ? index.find(of, monitor.metadata.namespace, nameOf(monitor)) : undefined;
    const isScraped = ({ metadata }: Manifest, labels: Record<string, string> | undefined): boolean =>
      (namespaces.length === 0 || namespaces.includes(metadata.namespace!)) && matches(selector, labels);
    // One of ours is named like its Service, which spares a search.
    const isOwn = named && selector?.matchLabels?.[NAME_LABEL] === nameOf(named);
    for (const service of of === 'Service' ? (isOwn ? [named] : index.ofType(of)) : []) {
      if (isScraped(service, service.metadata.labels)) for (const port of ports) open('monitoring', service, port);
    }
    const candidates =
      of === 'pod' && selector?.matchLabels && namespaces.length > 0
        ? namespaces.flatMap((namespace) => index.select(namespace, selector.matchLabels))
        : of === 'pod'
          ? index.workloads.map(({ manifest }) => manifest)
          : [];
    for (const workload of candidates.filter((one) => isScraped(one, podsOf(one, index)!.metadata?.labels))) {
      for (const found of ports.flatMap((port) => podPortOf(workload, port, 'TCP', index)))
        openings.push({ by: 'monitoring', workload, ...found });
    }
  }
  return openings;
}
