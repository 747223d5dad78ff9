import type { Construct } from 'constructs';
import { getKey } from '../base/data';
import type { ContainerProps } from '../core/container-props';
import { checkProps } from '../core/known-props';
import { problem, warn } from '../core/problems';
import type { Resource } from '../core/resource';
import type * as k8s from '../k8s/types';
import { isAppPort, mainPortOf } from './container';
import type { Address, Usable } from './endpoint';
import { type Expose, expose, exposeEntries } from './expose';
import { addMonitor } from './metrics';
import { Replicated } from './replicated';
import { serveWithoutGaps } from './rolling';
import {
  type BuiltService,
  type PortProps,
  type ServiceOptions,
  addService,
  addressOn,
  hostOf,
  urlOf,
  withHttpPort,
} from './service';
import { DEPLOYMENT_DEFAULTS, type WorkerProps, addDeployment } from './worker';

/** The props of a `WebApp`. */
export interface WebAppProps extends WorkerProps, PortProps {
  /**
   * The Service, which has each of the main container's ports.
   * @default a `ClusterIP` Service named like the app
   */
  readonly service?: ServiceOptions | null;
  /**
   * An Ingress, on OpenShift a Route, or with a Gateway an HTTPRoute. `true` takes every default, and a list gives
   * several hosts or paths.
   * @default reachable only inside the cluster
   */
  readonly expose?: boolean | Expose | readonly Expose[] | null;
}

/** A Deployment with its Service and, if it is exposed, its Ingress, Route or HTTPRoute. */
export class WebApp extends Replicated<WebAppProps> implements Usable {
  /** The Deployment, to patch. */
  readonly deployment: Resource<k8s.Deployment>;
  /** The Service, to patch. */
  readonly service: Resource<k8s.Service>;
  /** The Ingresses of `expose`. */
  readonly ingresses: readonly Resource<k8s.Ingress>[];
  /** The Routes of `expose`. */
  readonly routes: readonly Resource<k8s.Route>[];
  /** The HTTPRoutes of `expose`. */
  readonly httpRoutes: readonly Resource[];
  /** The ServiceMonitor or PodMonitor of `metrics`. */
  readonly metricsMonitor?: Resource;
  /** The app's address inside the cluster. A workload of the stack that uses it rolls out after this one. */
  readonly url: string;
  /** Its address from outside, as in `https://shop.example.com`: that of the first entry of `expose` with a whole host. */
  readonly publicUrl: string | undefined;
  readonly #service: BuiltService;

  constructor(scope: Construct, id: string, props: WebAppProps) {
    super(scope, id, withHttpPort(props), DEPLOYMENT_DEFAULTS);
    const all = this.mergedProps;
    checkProps(this, 'WebApp', props, new.target !== WebApp);
    this.deployment = addDeployment(this);

    const entries: readonly Expose[] = exposeEntries(this, all.expose);
    const options: ServiceOptions = { ...all.service };
    const type = options.type === undefined && !all.adopt ? 'ClusterIP' : options.type;
    // A headless Service forwards nothing, so its ports are the pod's own.
    const httpPort = options.clusterIP === 'None' ? undefined : 80;
    const service = addService(this, { ...options, type }, servedPorts(all, entries), httpPort);
    if (service.ports.length === 0 && options.clusterIP !== 'None') {
      problem(this, 'a WebApp needs the port that it listens on; give it port: 8080, or make it a Worker');
    }
    this.service = service.resource;
    if (!all.adopt)
      this.deployment._finishes.unshift(serveWithoutGaps(this, all, probedPort(all, service.ports, entries)));
    for (const entry of all.adopt ? [] : entries) {
      const guess = guessedPortWarning(all, service.ports, entry);
      if (guess) warn(this, 'guessed-port', guess);
    }
    ({
      ingresses: this.ingresses,
      routes: this.routes,
      httpRoutes: this.httpRoutes,
    } = expose(this, entries, service, all.adopt));
    this.publicUrl = publicUrlOf(entries);
    this.metricsMonitor = addMonitor(this, service);

    this.#service = service;
    this.url = urlOf(hostOf(this.service.name, this.service.metadata.namespace), mainPortOf(service.ports));
  }

  /** For `use`: the address of its Service's port of this name, or of its main port. */
  address(port?: string): Address | undefined {
    const { ports, sidecars } = this.mergedProps;
    const listening = Object.assign({}, ...Object.values(sidecars ?? {}).map((sidecar) => sidecar?.ports), ports);
    return addressOn(this, this.#service, listening, port);
  }
}

function publicUrlOf(entries: readonly Expose[]): string | undefined {
  const entry = entries.find(({ host }) => typeof host === 'string' && host && !host.startsWith('*'));
  return entry && `${entry.tls ? 'https' : 'http'}://${entry.host}${String(entry.path ?? '').replace(/\/$/, '')}`;
}

/** A wrong default port would expose metrics, or bypass a sidecar such as an authenticating proxy. */
function guessedPortWarning(
  { ports, sidecars }: WebAppProps,
  served: readonly k8s.ServicePort[],
  entry: Expose,
): string | undefined {
  const chosen = mainPortOf(served);
  const httpSidecar = Object.entries(sidecars ?? {}).find(([, sidecar]) => sidecar?.ports?.http)?.[0];
  if (httpSidecar && ports?.http && (entry.port ?? 'http') === 'http') {
    return `it exposes its own port http, and not that of ${httpSidecar}; rename the sidecar's, and say which in expose.port`;
  }
  if (entry.port != null || !chosen?.name || /^https?$/.test(chosen.name)) return undefined;
  if (!isAppPort(chosen)) return `it exposes the port ${chosen.name}; give it the app's port, or say so in expose.port`;
  const other = httpSidecar ? 'http' : served.find((port) => port !== chosen && isAppPort(port))?.name;
  return other && `it exposes the port ${chosen.name}, and not ${other}; say which in expose.port`;
}

/** The pod's port that takes the app's requests. Behind an exposed sidecar, the app itself may listen on localhost only. */
function probedPort(
  { ports }: WebAppProps,
  served: readonly k8s.ServicePort[],
  entries: readonly Expose[],
): string | number | undefined {
  const exposed = served.filter(({ name }) => entries.some(({ port }) => port === name));
  const chosen = exposed.find(({ name = '' }) => !getKey(ports ?? {}, name)) ?? mainPortOf(served);
  return (chosen?.protocol ?? 'TCP') === 'TCP' ? (chosen?.targetPort ?? chosen?.port) : undefined;
}

/** The main container's ports, and those of sidecars that `expose` names. */
function servedPorts({ ports, sidecars }: WebAppProps, entries: readonly Expose[]): ContainerProps['ports'] {
  const served = { ...ports };
  for (const { port } of entries) {
    if (typeof port !== 'string') continue;
    for (const sidecar of Object.values(sidecars ?? {})) served[port] ??= getKey(sidecar?.ports ?? {}, port);
  }
  return served;
}
