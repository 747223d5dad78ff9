import type { Construct } from 'constructs';
import type { ContainerProps, Probe, SidecarProps } from '../core/container-props';
import { problem } from '../core/problems';
import { removesDefaults, withDefaults, withFields } from '../core/with-defaults';
import type { WorkloadProps } from '../core/workload-props';
import type * as k8s from '../k8s/types';
import { envSources, envVars } from './env';
import type { Volumes } from './volumes';

export type Hardening = NonNullable<WorkloadProps['hardening']>;

const RESTRICTED = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };
const HARDENED: Record<Hardening, Pick<ContainerProps, 'securityContext'>> = {
  strict: { securityContext: { ...RESTRICTED, readOnlyRootFilesystem: true } },
  restricted: { securityContext: RESTRICTED },
  none: {},
};
const CONCATENATED_LISTS = ['env', 'envFrom', 'ports', 'volumeMounts'];

export interface ContainerContext {
  readonly scope: Construct;
  readonly hardeningFor: (image: string | undefined) => Hardening;
  readonly volumes: Volumes;
}

export function renderContainer(name: string, props: SidecarProps, context: ContainerContext): k8s.Container {
  const { scope, volumes } = context;
  const hardening = context.hardeningFor(props.image);
  const securityContext = withDefaults(HARDENED[hardening] ?? {}, {
    securityContext: props.securityContext,
  }).securityContext;
  if (typeof props.image !== 'string') problem(scope, `the container ${name} has no image; give it one`);

  const ports = portsOf(props.ports);
  const probe = (prop: 'readinessProbe' | 'livenessProbe' | 'startupProbe'): k8s.Probe | undefined =>
    probeOf(scope, prop, props[prop], [...ports, ...(props.container?.ports ?? [])]);
  const mounts =
    hardening === 'strict' && !mountsTmp(props) ? { ...props.mounts, '/tmp': { emptyDir: {} } } : props.mounts;
  const volumeMounts = volumes.mountsOf(mounts);

  const container = {
    name,
    image: props.image,
    imagePullPolicy: props.imagePullPolicy,
    command: props.command,
    args: props.args,
    env: envVars(scope, props.env),
    envFrom: envSources(scope, props.envFrom),
    ports: ports.length > 0 ? ports : undefined,
    resources: props.resources,
    securityContext,
    lifecycle: preStopSleep(scope, props),
    startupProbe: probe('startupProbe'),
    readinessProbe: probe('readinessProbe'),
    livenessProbe: probe('livenessProbe'),
    volumeMounts: volumeMounts.length > 0 ? volumeMounts : undefined,
  };
  return overlay(container, props.container, CONCATENATED_LISTS);
}

/** Merges wire-format `fields` over `base`. The arrays named in `lists` are concatenated, not replaced. */
export function overlay<T>(base: object, fields: object | null | undefined, lists: readonly string[]): T {
  const [own, extra] = [base, fields ?? {}] as Record<string, unknown>[];
  const result = fields ? withFields(own!, extra!) : own!;
  for (const key of fields ? lists : []) {
    if (Array.isArray(own![key]) && Array.isArray(extra![key])) result[key] = [...own![key], ...extra![key]];
  }
  return result as T;
}

function mountsTmp({ mounts, container }: SidecarProps): boolean {
  if (removesDefaults(mounts)) return true;
  const given = Object.keys(mounts ?? {}).filter((path) => mounts?.[path] !== undefined);
  const paths = [...given, ...(container?.volumeMounts ?? []).map(({ mountPath }) => mountPath)];
  return paths.some((path) => path === '/tmp' || path === '/tmp/');
}

export function portsOf(ports: ContainerProps['ports']): k8s.ContainerPort[] {
  return Object.entries(ports ?? {}).flatMap(([name, port]) => {
    if (port === null || port === undefined) return [];
    return typeof port === 'object' ? { name, ...port } : { name, containerPort: port };
  });
}

/** The port that HTTP goes to, unless another is named. */
export function mainPortOf<P extends { name?: string; protocol?: string }>(ports: readonly P[]): P | undefined {
  return ports.find(({ name }) => name === 'http') ?? ports.find(isAppPort) ?? ports.find(isTcp) ?? ports[0];
}

const isTcp = ({ protocol }: { protocol?: string }): boolean => (protocol ?? 'TCP') === 'TCP';

export function isAppPort(port: { name?: string; protocol?: string }): boolean {
  return isTcp(port) && !port.name?.includes('metrics');
}

function probeOf(
  scope: Construct,
  prop: string,
  probe: Probe | null | undefined,
  ports: readonly k8s.ContainerPort[],
): k8s.Probe | undefined {
  if (probe === null || probe === undefined) return undefined;
  if (typeof probe === 'object' && !('path' in probe)) return probe;
  const { path, port: given, ...timings } = typeof probe === 'object' ? probe : { path: probe, port: undefined };
  const first = mainPortOf(ports);
  const port = given ?? first?.name ?? first?.containerPort;
  if (port !== undefined) return { httpGet: { path, port }, ...timings };
  problem(scope, `${prop} has no port to ask; write { path: '${path}', port: 8080 }, or give the container a port`);
  return undefined;
}

function preStopSleep(scope: Construct, { drainSeconds, container }: SidecarProps): k8s.Lifecycle | undefined {
  if (drainSeconds === null || drainSeconds === undefined || drainSeconds === 0) return undefined;
  if (!Number.isInteger(drainSeconds) || drainSeconds < 0) {
    problem(scope, `drainSeconds is ${drainSeconds}; give a whole number of seconds`);
  } else if (container?.lifecycle?.preStop) {
    problem(scope, 'drainSeconds and container.lifecycle.preStop both set the stop hook; keep one');
  }
  return { preStop: { exec: { command: ['/bin/sh', '-c', `sleep ${drainSeconds}`] } } };
}
