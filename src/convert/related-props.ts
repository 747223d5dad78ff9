import { mapsIn } from '../base/data';
import { mainPortOf } from '../constructs/container';
import type * as k8s from '../k8s/types';
import { compact, isSame } from './pod-props';
import type { Props } from './construct-spec';

// Props for the objects that a workload's construct makes beside its own. Each function lists ways to write one,
// the shortest first, and the first that renders the same object is taken.

/** The name, labels and annotations of an object, where they are not what it would get from its workload. */
function derivedProps({ metadata }: k8s.Manifest, { metadata: inherited }: k8s.Manifest): Props {
  const own = new Map(Object.entries(metadata.labels ?? {}));
  const given = new Map(Object.entries(inherited.labels ?? {}));
  const labels = [
    ...[...own].filter(([key, value]) => given.get(key) !== value),
    ...[...given.keys()].filter((key) => !own.has(key)).map((key) => [key, null]),
  ];
  return {
    name: metadata.name === inherited.name ? undefined : metadata.name,
    labels: compact(Object.fromEntries(labels)),
    annotations: compact(metadata.annotations),
  };
}

export function serviceProps(service: k8s.Service, workload: k8s.Manifest): (Props | undefined)[] {
  const { ports = [], selector, clusterIP, ...spec } = service.spec ?? {};
  // A StatefulApp's Service is headless unless it is told otherwise.
  const noIp = workload.kind === 'StatefulSet' ? null : undefined;
  const common = {
    ...derivedProps(service, workload),
    ...spec,
    clusterIP: clusterIP ?? noIp,
    selector: isSame(selector, workload.spec.selector.matchLabels) ? undefined : (selector ?? null),
  };
  const main = mainPortOf(ports);
  return [common, { ...common, port: main?.port }, { ...common, ports }].map(compact);
}

export function autoscaleProps(autoscaler: k8s.Manifest, workload: k8s.Manifest): Props[] {
  const {
    minReplicas: min,
    maxReplicas: max,
    metrics,
    behavior,
  } = (autoscaler as k8s.HorizontalPodAutoscaler).spec ?? {};
  const common = { ...derivedProps(autoscaler, workload), min, max };
  const percentOf = (name: string): number | undefined =>
    metrics?.find(({ resource }) => resource?.name === name)?.resource?.target.averageUtilization;
  return [
    { autoscale: { ...common, cpuPercent: percentOf('cpu'), memoryPercent: percentOf('memory'), behavior } },
    { autoscale: { ...common, metrics, behavior } },
  ];
}

export function budgetProps(budget: k8s.Manifest, workload: k8s.Manifest): Props[] {
  const { selector, ...limits } = budget.spec ?? {};
  return [{ disruptionBudget: { ...derivedProps(budget, workload), ...limits } }];
}

/** Each way is a list of `expose` entries. */
export function exposeProps(ingress: k8s.Manifest, workload: k8s.Manifest, openshift: boolean): Props[][] {
  const kind = ['HTTPRoute', openshift ? 'Route' : 'Ingress'].includes(ingress.kind) ? undefined : ingress.kind;
  const common = { kind, ...derivedProps(ingress, workload) };
  const entries = entriesOf(ingress);
  const ways = [entries.map(({ port, ...entry }) => entry), entries];
  return entries.length > 0 ? ways.map((way) => way.map((entry) => ({ ...entry, ...common }))) : [];
}

function entriesOf(manifest: k8s.Manifest): Props[] {
  if (manifest.kind === 'HTTPRoute') return httpRouteEntries(manifest);
  return manifest.kind === 'Route' ? routeEntries(manifest as k8s.Route) : ingressEntries(manifest as k8s.Ingress);
}

/** Only the first parent, host, match and backend count. A route that has more does not come back, and stays as it is. */
function httpRouteEntries({ spec }: k8s.Manifest): Props[] {
  const { name, namespace, sectionName } = spec?.parentRefs?.[0] ?? {};
  return mapsIn<k8s.Manifest>(spec?.rules).map(({ matches, backendRefs }) => {
    const { type, value } = matches?.[0]?.path ?? {};
    return {
      host: spec.hostnames?.[0],
      path: value === '/' ? undefined : value,
      pathType: type === 'Exact' ? type : undefined,
      port: backendRefs?.[0]?.port,
      gateway: { name, namespace, sectionName },
    };
  });
}

function ingressEntries({ spec }: k8s.Ingress): Props[] {
  return (spec?.rules ?? []).flatMap(({ host, http }) => {
    const secured = spec?.tls?.find(({ hosts }) => (host ? hosts?.includes(host) : !hosts));
    return (http?.paths ?? []).map(({ path, pathType, backend }) => ({
      host,
      path: path === '/' ? undefined : path,
      pathType: pathType === 'Prefix' ? undefined : pathType,
      port: backend.service?.port?.name ?? backend.service?.port?.number,
      ingressClassName: spec?.ingressClassName,
      tls: secured && (compact({ secretName: secured.secretName }) ?? true),
    }));
  });
}

function routeEntries({ spec }: k8s.Route): Props[] {
  const { host, path, port, tls } = spec;
  const { termination, insecureEdgeTerminationPolicy: insecure } = tls ?? {};
  // Our types know only these values, and the schema takes any.
  if (tls && !['edge', 'reencrypt', 'passthrough'].includes(termination!)) return [];
  if (insecure !== undefined && !['Allow', 'None', 'Redirect'].includes(insecure)) return [];
  const options = {
    termination: termination === 'edge' ? undefined : termination,
    insecureEdgeTerminationPolicy: insecure,
  };
  return [{ host, path, port: port ? port.targetPort : null, tls: tls && (compact(options) ?? true) }];
}
