import type { ContainerProps, Removable } from '../core/container-props';
import { problem } from '../core/problems';
import type { Resource } from '../core/resource';
import { alone, removesDefaults } from '../core/with-defaults';
import type { DerivedProps } from '../core/workload-props';
import type * as k8s from '../k8s/types';
import { mainPortOf, portsOf } from './container';
import type { Address } from './endpoint';
import type { Workload } from './workload';

/** The Service of a workload. It takes any field of a Service's spec; `ports` replaces those derived. */
export interface ServiceOptions extends DerivedProps, Removable<k8s.ServiceSpec> {
  /**
   * The Service's port for the container's `http` port, or for its first if it has none of that name.
   * @default 80 for `http`, but in a headless Service; every other port keeps its number
   */
  readonly port?: number | null;
}

/** The props of a workload that listens. */
export interface PortProps {
  /**
   * The port that the app listens on. It is named `http`; `ports` adds others.
   * @default none, if `ports` gives one
   */
  readonly port?: number | null;
}

export interface BuiltService {
  readonly resource: Resource<k8s.Service>;
  readonly ports: readonly k8s.ServicePort[];
  /** Whether its ports are derived, and one more would be reachable only inside the cluster. */
  readonly takesPorts: boolean;
}

/** @internal The props, with `port` first among `ports`. */
export function withHttpPort<P extends PortProps & ContainerProps>(props: P): P {
  if (props?.port === undefined || props.port === null) return props;
  const { http, ...others } = props.ports ?? {};
  const ports = { http: { ...(typeof http === 'object' && http), containerPort: props.port }, ...others };
  // Node 20 gives each result of `{ ...props, ports }` a shape of its own, which slows all that reads the props.
  return Object.assign({}, props, { ports: removesDefaults(props.ports) ? alone(ports) : ports });
}

/** @internal `listening` are the container's ports. `httpPort` is the Service port for the one named `http`. */
export function addService(
  workload: Workload,
  options: ServiceOptions,
  listening: ContainerProps['ports'],
  httpPort?: number,
): BuiltService {
  const { name, labels, annotations, port, type, selector = workload.selector, ports: given, ...spec } = options;
  const own = portsOf(listening);
  const main = mainPortOf(own);
  const numberOf = (target: k8s.ContainerPort): number =>
    (target === main ? port : undefined) ?? (target.name === 'http' ? httpPort : undefined) ?? target.containerPort;
  const ports =
    given ??
    own.map((target) => ({
      name: target.name,
      port: numberOf(target),
      targetPort: target.name,
      protocol: target.protocol,
    }));
  if (given && typeof port === 'number') problem(workload, 'service has both port and ports; keep one');
  if (spec.clusterIP === 'None' && !workload._adopted && (port ?? main?.containerPort) !== main?.containerPort) {
    problem(workload, `a headless Service forwards nothing, so nobody would answer on ${port}; remove service.port`);
  }
  const resource = workload._resource<k8s.Service>('Service', {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name, labels, annotations },
    spec: { type, ...spec, selector, ports: ports.length > 0 ? ports : undefined } as k8s.ServiceSpec,
  });
  const isInternal = (type ?? 'ClusterIP') === 'ClusterIP' && !spec.externalIPs;
  return { resource, ports, takesPorts: isInternal && !given && !workload._adopted };
}

/** @internal Where a workload's Service answers on its port of this name, or on its main port. */
export function addressOn(
  workload: Workload,
  service: BuiltService | undefined,
  listening: ContainerProps['ports'],
  name?: string,
): Address | undefined {
  const ports = service?.ports ?? [];
  const served = name === undefined ? mainPortOf(ports) : ports.find((other) => other.name === name);
  const target = served?.targetPort || served?.port;
  const targetPort =
    typeof target === 'string' ? portsOf(listening).find((own) => own.name === target)?.containerPort : target;
  if (!served || !targetPort) return undefined;
  const [host, { port, protocol }] = [hostOf(service!.resource.name, workload.namespace), served];
  return {
    values: { url: urlOf(host, served), host, port },
    peer: { namespace: workload.namespace, labels: workload.selector },
    targetPort,
    protocol,
  };
}

/** @internal */
export function urlOf(host: string, { name, port = 80 }: Partial<k8s.ServicePort> = {}): string {
  const [scheme, defaultPort] = name === 'https' ? ['https', 443] : ['http', 80];
  return `${scheme}://${host}${port === defaultPort ? '' : `:${port}`}`;
}

/** @internal How other pods reach a Service. */
export function hostOf(service: string, namespace: string | undefined): string {
  return namespace ? `${service}.${namespace}.svc` : service;
}
