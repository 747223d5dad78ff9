import { EnvStage } from '../core/env-stage';
import type { ObjectRef } from '../core/existing';
import { problem, warn } from '../core/problems';
import type { Resource } from '../core/resource';
import type { DerivedProps } from '../core/workload-props';
import { addTo, canonicalJson, hashOf } from '../k8s/data';
import { fitName } from '../k8s/names';
import type * as k8s from '../k8s/types';
import { type Component, filled, nameOfRef } from './component';
import { mainPortOf } from './container';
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
   * @default any host for an Ingress; `<name>-<namespace>.<the cluster's domain>` for a Route
   */
  readonly host?: string | null;
  /**
   * The path, and all below it.
   * @default '/'
   */
  readonly path?: string | null;
  /**
   * How an Ingress matches the path.
   * @default 'Prefix'
   */
  readonly pathType?: k8s.HTTPIngressPath['pathType'] | null;
  /**
   * The name of the port to serve, or its number on the Service. On an adopted Route, `null` writes none.
   * @default `http`, or `https` where TLS reaches the pod; or else the first that is not for metrics
   */
  readonly port?: string | number | null;
  /**
   * The controller that serves an Ingress. A Route has none.
   * @default the cluster's default class
   */
  readonly ingressClassName?: string | null;
  /**
   * Serves HTTPS.
   * @default false
   */
  readonly tls?: boolean | ExposeTls | null;
  /**
   * Which kind of object to write.
   * @default 'Route' on OpenShift, else 'Ingress'
   */
  readonly kind?: 'Ingress' | 'Route' | null;
}

export interface Exposed {
  readonly ingresses: Resource<k8s.Ingress>[];
  readonly routes: Resource<k8s.Route>[];
}

/** @internal Entries that one Ingress can hold share one. Each Route has one host and path. */
export function expose(app: Component, entries: readonly Expose[], service: BuiltService, adopt = false): Exposed {
  const usual = EnvStage._find(app)?.platform === 'openshift' ? 'Route' : 'Ingress';
  const groups = new Map<string, Expose[]>();
  entries.forEach((entry, index) => {
    const shared = [entry.name, entry.ingressClassName, filled(entry.labels), filled(entry.annotations)];
    addTo(groups, (entry.kind ?? usual) === 'Route' ? `Route ${index}` : canonicalJson(shared), entry);
  });

  const hostless = entries.filter(({ kind, host, name }) => (kind ?? usual) === 'Route' && !host && !name);
  if (hostless.length > 1) problem(app, 'OpenShift would give each of these Routes a host of its own; set expose.host');

  const exposed: Exposed = { ingresses: [], routes: [] };
  const named = new Set<string>();
  for (const group of groups.values()) {
    const first = group[0]!;
    const kind = first.kind ?? usual;
    // Beyond the first, a name follows the host and path, so that adding an entry renames no other.
    const derived = named.has(kind) ? fitName(`${app.name}-${hashOf([first.host, first.path], 6)}`) : app.name;
    if (first.name === undefined || first.name === app.name) named.add(kind);
    const metadata = { name: first.name ?? derived, labels: first.labels, annotations: first.annotations };
    const id = metadata.name === app.name ? kind : `${kind}-${metadata.name}`;
    if (kind === 'Route') {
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
  const speaksTls = typeof tls === 'object' && (tls?.termination ?? 'edge') !== 'edge';
  const wanted = port ?? (speaksTls ? 'https' : 'http');
  const found = ports.find((candidate) => candidate.name === wanted || candidate.port === wanted);
  if (!found && port !== undefined && port !== null) {
    const known = ports.map((candidate) => (candidate.name ? `'${candidate.name}'` : candidate.port)).join(', ');
    problem(app, `expose.port is ${JSON.stringify(port)}, which the Service does not have; write one of ${known}`);
  }
  return found ?? mainPortOf(ports) ?? { port: 80 };
}

/** `name` is the Ingress's, where a certificate's Secret may be named after it. */
function ingressSpec(app: Component, group: Expose[], service: BuiltService, name?: string): k8s.IngressSpec {
  const paths = new Map<string | undefined, k8s.HTTPIngressPath[]>();
  const secured = new Map<string | undefined, Set<string>>();
  for (const entry of group) {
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
    const issued = Object.keys(filled(entry.annotations) ?? {}).some((key) => key.startsWith('cert-manager.io/'));
    if (issued && name && !entry.host)
      problem(app, 'cert-manager issues a certificate only for a host; set expose.host');
    const secret = secretName
      ? nameOfRef(app, secretName, ['Secret'], 'expose.tls.secretName')
      : issued && name
        ? `${name}-tls`
        : undefined;
    secured.set(secret, new Set([...(secured.get(secret) ?? []), ...(entry.host ? [entry.host] : [])]));
  }
  const tls = [...secured].map(([secretName, hosts]) => ({
    hosts: hosts.size > 0 ? [...hosts] : undefined,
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
  if (entry.ingressClassName && entry.kind !== 'Route') {
    const message = `a Route has no class, so the default router serves it and not "${entry.ingressClassName}"`;
    warn(app, 'route-class', `${message}; set expose.kind to 'Ingress' or, if that is right, to 'Route'`);
  }
  if (entry.pathType === 'Exact') problem(app, 'a Route matches only by prefix; remove expose.pathType');
  return {
    host: entry.host || undefined,
    path: entry.path === '/' && !adopt ? undefined : (entry.path ?? undefined),
    to: { kind: 'Service', name: service.resource.name },
    // The router finds a port by the Service's name for it or by the pod's number, and never by the Service's number.
    port: adopt && entry.port === null ? undefined : { targetPort: target.name ?? target.targetPort ?? target.port },
    tls: tls && {
      termination: tls.termination ?? 'edge',
      insecureEdgeTerminationPolicy: tls.insecureEdgeTerminationPolicy ?? (adopt ? undefined : 'Redirect'),
    },
  };
}
