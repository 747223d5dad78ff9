import type * as k8s from '../k8s/types';
import { type GatewayRef, gatewayProblem } from '../core/gateway';
import { problem } from '../core/problems';
import { GATEWAY_GROUP } from '../kinds/gateway-api';
import { type Component, nonEmptyMap } from './component';
import type { Expose } from './expose';
import { mapsIn } from '../base/data';
import type { Finish } from '../core/resource';

export interface RouteRule {
  readonly entry: Expose;
  /** The Service's port, by number. */
  readonly port: number;
}

const MATCH_TYPES = new Map([
  ['Prefix', 'PathPrefix'],
  ['Exact', 'Exact'],
]);

/** Annotations that only an Ingress's or a Route's controller reads. Some of them restrict access. */
const CONTROLLER_ANNOTATION =
  /(^|\.)(ingress\.kubernetes\.io|router\.openshift\.io|route\.openshift\.io|cert-manager\.io|nginx\.org|haproxy\.org)\/|^kubernetes\.io\/(ingress\.|tls-acme)/;

/**
 * @internal The spec for entries that share a host and a Gateway. It has every default that the API server would add
 * inside a list, since Argo CD would show those as differences under server-side apply.
 */
export function httpRouteSpec(app: Component, gateway: GatewayRef, service: string, rules: RouteRule[]): object {
  const fault = gatewayProblem(gateway);
  if (fault && rules[0]!.entry.gateway) problem(app, `expose.gateway ${fault}`);
  for (const { entry } of rules) vetEntry(app, entry, gateway);
  const { name, namespace, sectionName } = gateway;
  const { host } = rules[0]!.entry;
  return {
    parentRefs: [{ group: GATEWAY_GROUP, kind: 'Gateway', name, namespace, sectionName }],
    hostnames: host ? [host] : undefined,
    rules: rules.map(({ entry, port }) => ({
      matches: [{ path: { type: MATCH_TYPES.get(entry.pathType ?? 'Prefix'), value: entry.path ?? '/' } }],
      backendRefs: [{ group: '', kind: 'Service', name: service, port, weight: 1 }],
    })),
  };
}

/** Reports what an HTTPRoute would drop without a word. */
function vetEntry(app: Component, entry: Expose, { name }: GatewayRef): void {
  const refuse = (fault: string): void =>
    problem(app, `${fault}; remove that, or write gateway: null in expose to do without the Gateway ${name}`);
  const tls = typeof entry.tls === 'object' && entry.tls ? entry.tls : {};
  const annotation = Object.keys(nonEmptyMap(entry.annotations) ?? {}).find((key) => CONTROLLER_ANNOTATION.test(key));

  if (entry.kind) refuse(`expose has a gateway, which makes an HTTPRoute, and also the kind ${entry.kind}`);
  if (entry.ingressClassName) refuse('an HTTPRoute has no ingressClassName');
  if (annotation) refuse(`the annotation ${annotation} does nothing on an HTTPRoute`);
  if (!MATCH_TYPES.has(entry.pathType ?? 'Prefix')) refuse(`an HTTPRoute has no pathType ${entry.pathType}`);
  if (entry.path && !String(entry.path).startsWith('/')) problem(app, `expose.path must start with "/"`);
  if (tls.secretName) refuse("the certificate belongs on the Gateway's listener, and not in expose.tls.secretName");
  if ((tls.termination ?? 'edge') !== 'edge') refuse(`an HTTPRoute has no field for ${tls.termination} TLS`);
  if (tls.insecureEdgeTerminationPolicy)
    refuse("the Gateway's listeners decide about plain HTTP, and not expose.tls.insecureEdgeTerminationPolicy");
}

/** @internal A route has no field for TLS: it serves plain HTTP through any listener that does. */
export const requireTlsListeners: Finish = (route, stage, report) => {
  const parents = stage.kindOf(route).parents!(route);
  for (const { name, namespace = route.metadata.namespace, sectionName, port } of parents) {
    const gateway = stage.find(`Gateway.${GATEWAY_GROUP}`, namespace, name);
    const known = mapsIn<k8s.Manifest>(gateway?.spec?.listeners).filter(
      (listener) => (sectionName ?? listener.name) === listener.name && (port ?? listener.port) === listener.port,
    );
    const plain: string | undefined = gateway
      ? known.find(({ protocol }) => protocol === 'HTTP')?.name
      : ['http', 'web'].find((usual) => usual === sectionName);
    if (!plain && (gateway || sectionName || port === 443)) continue;
    const way = plain ? `the listener "${plain}"` : 'every listener';
    const fault = `expose asks for TLS, but goes through ${way} of Gateway ${name}, and so also serves plain HTTP`;
    report('gateway-tls', `${fault}; set gateway.sectionName to a listener for HTTPS, or remove tls`);
  }
};
