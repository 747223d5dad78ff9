import { addTo, canonicalJson, hashOf } from '../base/data';
import { EnvStage } from '../core/env-stage';
import type { ObjectRef } from '../core/existing';
import type { GatewayRef } from '../core/gateway';
import { problem } from '../core/problems';
import type { Resource } from '../core/resource';
import { Undecided } from '../core/with-defaults';
import type { DerivedProps } from '../core/workload-props';
import { fitName } from '../k8s/names';
import type * as k8s from '../k8s/types';
import { asksForCertificates } from '../kinds/cert-manager';
import { GATEWAY_GROUP } from '../kinds/gateway-api';
import { type Component, nameOfRef, nonEmptyMap } from './component';
import { mainPortOf } from './container';
import { httpRouteSpec, requireTlsListeners } from './http-route';
import type { BuiltService } from './service';

/** How HTTPS is served. */
export interface ExposeTls {
  /**
   * The Secret with the certificate. Only an Ingress takes one.
   * @default the controller's own certificate; `<name>-tls` under a cert-manager annotation
   */
  readonly secretName?: string | ObjectRef;
  /**
   * Where a Route's TLS ends.
   * @default 'edge'
   */
  readonly termination?: 'edge' | 'reencrypt' | 'passthrough';
  /**
   * What a Route does with plain HTTP.
   * @default 'Redirect'
   */
  readonly insecureEdgeTerminationPolicy?: 'Allow' | 'None' | 'Redirect';
}

/** A way in from outside the cluster. */
export interface Expose extends DerivedProps {
  /**
   * The host name.
   * @default any host for an Ingress or HTTPRoute; `<name>-<namespace>.<the cluster's domain>` for a Route
   */
  readonly host?: string | null;
  /**
   * The path, and all below it.
   * @default '/'
   */
  readonly path?: string | null;
  /**
   * How an Ingress or HTTPRoute matches the path.
   * @default 'Prefix'
   */
  readonly pathType?: k8s.HTTPIngressPath['pathType'] | null;
  /**
   * The name of the port to serve, or its number on the Service. On an adopted Route, `null` writes none.
   * @default `http`, or `https` where TLS reaches the pod; or else the first that is not for metrics
   */
  readonly port?: string | number | null;
  /**
   * The controller that serves it. A Route has none, so on OpenShift too the entry becomes an Ingress.
   * @default the cluster's default class
   */
  readonly ingressClassName?: string | null;
  /**
   * Serves HTTPS. Through a Gateway, `gateway.sectionName` must name a listener that does that.
   * @default false
   */
  readonly tls?: boolean | ExposeTls | null;
  /**
   * Which kind of object to write.
   * @default 'Route' on OpenShift, unless the entry has an `ingressClassName`; else 'Ingress'
   */
  readonly kind?: 'Ingress' | 'Route' | null;
  /**
   * The Gateway to attach an HTTPRoute to, in place of an Ingress or Route. `null` does without the stage's.
   * No field is taken from the stage's `gateway`. Entries with the same host, Gateway, name, labels and annotations share
   * one HTTPRoute.
   * @default the stage's, unless the entry has a `kind` or an `ingressClassName`, or the app is adopted
   */
  readonly gateway?: GatewayRef | null;
}

export interface Exposed {
  readonly ingresses: Resource<k8s.Ingress>[];
  readonly routes: Resource<k8s.Route>[];
  readonly httpRoutes: Resource[];
}

/** @internal The entries of the prop `expose`. */
export function exposeEntries(
  app: Component,
  given: boolean | Expose | readonly Expose[] | null | undefined,
): Expose[] {
  return [given === true ? {} : given || []].flat().map((entry: Expose) => {
    const [field] =
      [
        ...Object.entries(entry ?? {}),
        ...(['labels', 'annotations'] as const).flatMap((map) =>
          Object.entries(entry?.[map] ?? {}).map(([key, value]) => [`${map}['${key}']`, value]),
        ),
      ].find(([, value]) => value instanceof Undecided) ?? [];
    if (!field) return entry;
    problem(app, `the default entries of expose differ in ${field}; set expose.${field}, with null for none`);
    return { host: entry.host, path: entry.path };
  });
}

/**
 * @internal Entries with the same name, labels and annotations share an Ingress if they have one class, and an HTTPRoute
 * if they have one host and Gateway. Each Route is one entry.
 */
export function expose(app: Component, entries: readonly Expose[], service: BuiltService, adopt = false): Exposed {
  const stage = EnvStage._find(app);
  const defaultKind = stage?.platform === 'openshift' ? 'Route' : 'Ingress';
  // An entry that names its controller, perhaps an internal one, must not move to the stage's Gateway.
  const gatewayOf = ({ gateway, kind, ingressClassName }: Expose): GatewayRef | null | undefined =>
    gateway !== undefined || kind || ingressClassName || adopt ? gateway : stage?._props.gateway;
  const kindOf = (entry: Expose): 'HTTPRoute' | 'Ingress' | 'Route' =>
    gatewayOf(entry) ? 'HTTPRoute' : (entry.kind ?? (entry.ingressClassName ? 'Ingress' : defaultKind));
  const groups = new Map<string, Expose[]>();
  entries.forEach((entry, index) => {
    const kind = kindOf(entry);
    const way = { Route: index, Ingress: entry.ingressClassName, HTTPRoute: [entry.host, gatewayOf(entry)] }[kind];
    const shared = [kind, way, entry.name, nonEmptyMap(entry.labels), nonEmptyMap(entry.annotations)];
    addTo(groups, canonicalJson(shared), entry);
  });

  const hostless = entries.filter((entry) => kindOf(entry) === 'Route' && !entry.host && !entry.name);
  if (hostless.length > 1) problem(app, 'OpenShift would give each of these Routes a host of its own; set expose.host');

  const exposed: Exposed = { ingresses: [], routes: [], httpRoutes: [] };
  const named = new Set<string>();
  for (const group of groups.values()) {
    const first = group[0]!;
    const kind = kindOf(first);
    // The first object has the app's name. Later ones add a hash of host and path, so a new entry renames none.
    const address = [first.host, first.path, ...(first.gateway ? [first.gateway] : [])];
    const derived = named.has(kind) ? fitName(`${app.name}-${hashOf(address, 6)}`) : app.name;
    if (first.name === undefined || first.name === app.name) named.add(kind);
    const metadata = { name: first.name ?? derived, labels: first.labels, annotations: first.annotations };
    const id = metadata.name === app.name ? kind : `${kind}-${metadata.name}`;
    if (kind === 'HTTPRoute') {
      if (exposed.httpRoutes.some(({ name }) => name === metadata.name)) {
        problem(app, `two HTTPRoutes would be named ${metadata.name}; give each host or Gateway its own expose.name`);
        continue;
      }
      const rules = group.map((entry) => ({ entry, port: portFor(app, entry, service).port }));
      const spec = httpRouteSpec(app, gatewayOf(first)!, service.resource.name, rules);
      const route = app._resource<k8s.Manifest>(id, { apiVersion: `${GATEWAY_GROUP}/v1`, kind, metadata, spec });
      if (group.some(({ tls }) => tls)) route._finishes.push(requireTlsListeners);
      exposed.httpRoutes.push(route);
    } else if (kind === 'Route') {
      const spec = routeSpec(app, first, service, adopt);
      exposed.routes.push(app._resource<k8s.Route>(id, { apiVersion: 'route.openshift.io/v1', kind, metadata, spec }));
    } else {
      const spec = ingressSpec(app, group, service, adopt ? undefined : metadata.name);
      exposed.ingresses.push(
        app._resource<k8s.Ingress>(id, { apiVersion: 'networking.k8s.io/v1', kind, metadata, spec }),
      );
    }
  }
  return exposed;
}

function portFor(app: Component, { port, tls }: Expose, { ports }: BuiltService): k8s.ServicePort {
  const podServesTls = typeof tls === 'object' && (tls?.termination ?? 'edge') !== 'edge';
  const wanted = port ?? (podServesTls ? 'https' : 'http');
  const found = ports.find((candidate) => candidate.name === wanted || candidate.port === wanted);
  if (!found && port !== undefined && port !== null) {
    const known = ports.map((candidate) => (candidate.name ? `'${candidate.name}'` : candidate.port)).join(', ');
    problem(app, `expose.port is ${JSON.stringify(port)}, which the Service does not have; write one of ${known}`);
  }
  return found ?? mainPortOf(ports) ?? { port: 80 };
}

/** With `name`, the Secret of a cert-manager certificate defaults to `<name>-tls`. */
function ingressSpec(app: Component, group: Expose[], service: BuiltService, name?: string): k8s.IngressSpec {
  const paths = new Map<string | undefined, k8s.HTTPIngressPath[]>();
  const tlsHostsBySecret = new Map<string | undefined, Set<string>>();
  const onOpenShift = EnvStage._find(app)?.platform === 'openshift';
  for (const entry of group) {
    if (onOpenShift && !entry.host && !entry.kind) {
      problem(app, 'expose.ingressClassName makes an Ingress, for which OpenShift generates no host; set expose.host');
    }
    const target = portFor(app, entry, service);
    const port = target.name && typeof entry.port !== 'number' ? { name: target.name } : { number: target.port };
    const backend = { service: { name: service.resource.name, port } };
    addTo(paths, entry.host ?? undefined, { path: entry.path ?? '/', pathType: entry.pathType ?? 'Prefix', backend });
    if (!entry.tls) continue;

    const options: ExposeTls = entry.tls === true ? {} : entry.tls;
    const { secretName, termination = 'edge' } = options;
    if (options.insecureEdgeTerminationPolicy === 'None') {
      problem(app, "an Ingress has no field that turns plain HTTP off; use your controller's annotation");
    }
    if (termination !== 'edge') {
      problem(app, `an Ingress has no field for ${termination} TLS; use your controller's annotation, and tls: true`);
    }
    // cert-manager issues nothing for an entry that names no Secret.
    const usesCertManager = asksForCertificates({ metadata: { annotations: nonEmptyMap(entry.annotations) } });
    if (usesCertManager && name && !entry.host)
      problem(app, 'cert-manager issues a certificate only for a host; set expose.host');
    const secret = secretName
      ? nameOfRef(app, secretName, ['Secret'], 'expose.tls.secretName')
      : usesCertManager && name
        ? `${name}-tls`
        : undefined;
    tlsHostsBySecret.set(
      secret,
      new Set([...(tlsHostsBySecret.get(secret) ?? []), ...(entry.host ? [entry.host] : [])]),
    );
  }
  const tls = [...tlsHostsBySecret].map(([secretName, hosts]) => ({
    // OpenShift makes no Route for a host that is listed with no Secret. An empty entry gives its default certificate.
    hosts: hosts.size > 0 && (secretName || !name || !onOpenShift) ? [...hosts] : undefined,
    secretName,
  }));
  return {
    ingressClassName: group[0]!.ingressClassName ?? undefined,
    tls: tls.length > 0 ? tls : undefined,
    rules: [...paths].map(([host, list]) => ({ host, http: { paths: list } })),
  };
}

function routeSpec(app: Component, entry: Expose, service: BuiltService, adopt: boolean): k8s.RouteSpec {
  const target = portFor(app, entry, service);
  const tls = entry.tls === true ? {} : entry.tls || undefined;
  if (tls?.secretName) {
    problem(
      app,
      "a Route takes no Secret's name; add kind: 'Ingress' to expose, and OpenShift makes the Route from that",
    );
  }
  if (entry.pathType === 'Exact') problem(app, 'a Route matches only by prefix; remove expose.pathType');
  return {
    host: entry.host || undefined,
    path: entry.path === '/' && !adopt ? undefined : (entry.path ?? undefined),
    to: { kind: 'Service', name: service.resource.name },
    // A Route's targetPort is the name of a Service port or the number of a pod's port, never the Service's number.
    port: adopt && entry.port === null ? undefined : { targetPort: target.name ?? target.targetPort ?? target.port },
    tls: tls && {
      termination: tls.termination ?? 'edge',
      insecureEdgeTerminationPolicy: tls.insecureEdgeTerminationPolicy ?? (adopt ? undefined : 'Redirect'),
    },
  };
}
