import { canonicalJson, isPlainMap } from '../base/data';
import { mainPortOf } from '../constructs/container';
import type * as k8s from '../k8s/types';
import { type Props, ObjectRef } from './construct-spec';

// These functions only propose. Whatever they get wrong shows when the construct is rendered, and is patched.

/** The props without those that are undefined; undefined if none is left. */
export function compact(props: object | undefined): Props | undefined {
  const entries = Object.entries(props ?? {}).filter(([, value]) => value !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export function isSame(a: unknown, b: unknown): boolean {
  return a === b || (a !== undefined && b !== undefined && canonicalJson(a) === canonicalJson(b));
}

/**
 * A workload's props for its pod. With `inline`, a volume is written where it is mounted.
 * A volume may have the name of one of a StatefulSet's claims, `storage`, which the shorthand refuses.
 */
export function podProps(
  name: string,
  template: k8s.PodTemplateSpec,
  selector: Props,
  inline: boolean,
  storage: Props = {},
): Props {
  const { containers, initContainers, volumes, serviceAccountName, imagePullSecrets, securityContext, ...rest } =
    template.spec;
  const { nodeSelector, tolerations, affinity, terminationGracePeriodSeconds, enableServiceLinks, ...pod } = rest;
  const [main, ...sidecars] = containers;
  const sources = asMap(volumes, ({ name, ...source }) =>
    Object.hasOwn(storage, name) ? undefined : [name, volumeSource(source)],
  );
  // An inline volume is named after its construct, but after its mount path if the source ends up in wire format.
  const isAmbiguous = (source: unknown): boolean =>
    source instanceof ObjectRef && source.kind !== 'PersistentVolumeClaim';
  const inlined = inline && !Object.values(sources.map ?? {}).some(isAmbiguous) ? sources.map : undefined;
  const named = (list: k8s.Container[] | undefined): Split<k8s.Container> =>
    asMap(list, ({ name, ...container }) => (container.image ? [name, containerProps(container, inlined)] : undefined));
  const [after, before] = [named(sidecars.length > 0 ? sidecars : undefined), named(initContainers)];
  const pullSecrets = imagePullSecrets?.every(({ name }) => name)
    ? imagePullSecrets.map(({ name }) => name)
    : undefined;
  const ownLabels = Object.entries(template.metadata?.labels ?? {}).filter(([key, value]) => selector[key] !== value);
  return {
    podLabels: compact(Object.fromEntries(ownLabels)),
    podAnnotations: compact(template.metadata?.annotations),
    podMetadata: compact({ ...template.metadata, labels: undefined, annotations: undefined }),
    ...containerProps({ ...main, name: main?.name === name ? undefined : main?.name }, inlined),
    sidecars: after.map,
    initContainers: before.map,
    volumes: inlined ? undefined : sources.map,
    serviceAccount: serviceAccountName,
    imagePullSecrets: pullSecrets,
    podSecurityContext: securityContext,
    nodeSelector: compact(nodeSelector),
    tolerations,
    affinity,
    terminationGracePeriodSeconds,
    enableServiceLinks,
    pod: compact({
      ...pod,
      nodeSelector: compact(nodeSelector) ? undefined : nodeSelector,
      imagePullSecrets: pullSecrets ? undefined : imagePullSecrets,
      containers: after.rest,
      initContainers: before.rest,
      volumes: sources.rest,
    }),
  };
}

function containerProps(container: Partial<k8s.Container>, inlined: Props | undefined): Props {
  const { image, imagePullPolicy, command, args, envFrom, resources, securityContext, lifecycle, ...rest } = container;
  const { env, ports, volumeMounts, startupProbe, readinessProbe, livenessProbe, ...others } = rest;
  const variables = asMap(env, envEntry);
  const listening = asMap(ports, ({ name, ...port }) =>
    name ? [name, Object.keys(port).length === 1 ? port.containerPort : port] : undefined,
  );
  const mounts = asMap(volumeMounts, ({ name, mountPath, ...options }) => {
    const from = inlined && Object.hasOwn(inlined, name) ? inlined[name] : name;
    return [mountPath, compact(options) ? { from, ...options } : from];
  });
  const usual = mainPortOf(ports ?? []);
  const probe = (given: k8s.Probe | undefined): unknown => probeProp(given, usual?.name ?? usual?.containerPort);
  const drainSeconds = Number(/^sleep ([1-9]\d{0,5})$/.exec(lifecycle?.preStop?.exec?.command?.[2] ?? '')?.[1]);
  const drains = isSame(lifecycle, { preStop: { exec: { command: ['/bin/sh', '-c', `sleep ${drainSeconds}`] } } });
  return {
    image,
    imagePullPolicy,
    command,
    args,
    ports: listening.map,
    env: variables.map,
    envFrom: envFrom?.map(envSource),
    resources,
    startupProbe: probe(startupProbe),
    readinessProbe: probe(readinessProbe),
    livenessProbe: probe(livenessProbe),
    drainSeconds: drains && drainSeconds > 0 ? drainSeconds : undefined,
    securityContext,
    mounts: mounts.map,
    container: compact({
      ...others,
      ports: listening.rest,
      env: variables.rest,
      volumeMounts: mounts.rest,
      lifecycle: drains && drainSeconds > 0 ? undefined : lifecycle,
    }),
  };
}

interface Split<T> {
  readonly map?: Props;
  /** For `container` or `pod`, whose lists follow what the shorthand gives. */
  readonly rest?: T[];
}

/** As many of a list's first items as a map can hold in their order. */
export function asMap<T>(list: T[] | undefined, entryOf: (item: T) => [string, unknown] | undefined): Split<T> {
  const entries = new Map<string, unknown>();
  for (const item of list ?? []) {
    const entry = entryOf(item);
    // JavaScript puts keys that are numbers first.
    if (!entry || entries.has(entry[0]) || /^\d+$/.test(entry[0])) break;
    // TypeScript takes a map under the key `constructor` for Object's own, and widens the literals in it.
    if (entry[0] in Object.prototype && isPlainMap(entry[1])) break;
    entries.set(...entry);
  }
  if (entries.size === 0) return { rest: list };
  return {
    map: Object.fromEntries(entries),
    rest: entries.size < list!.length ? list!.slice(entries.size) : undefined,
  };
}

function envEntry({ name, value, valueFrom }: k8s.EnvVar): [string, unknown] | undefined {
  if (!valueFrom) return value === undefined ? undefined : [name, value];
  if (value !== undefined) return [name, { value, valueFrom }];
  const { name: source = '', key } = valueFrom.secretKeyRef ?? valueFrom.configMapKeyRef ?? {};
  const kind = valueFrom.secretKeyRef ? 'Secret' : 'ConfigMap';
  const isSimple = isSame(Object.values(valueFrom), [{ name: source, key }]) && key !== undefined;
  return [name, isSimple ? new ObjectRef(kind, source, valueFrom, key) : valueFrom];
}

function envSource(source: k8s.EnvFromSource): unknown {
  const name = (source.secretRef ?? source.configMapRef)?.name;
  if (!name || !isSame(Object.values(source), [{ name }])) return source;
  return new ObjectRef(source.secretRef ? 'Secret' : 'ConfigMap', name, source);
}

function volumeSource(source: Omit<k8s.Volume, 'name'>): unknown {
  const { configMap, secret, persistentVolumeClaim: claim } = source;
  const name = configMap?.name ?? secret?.secretName ?? claim?.claimName;
  if (!name || !isSame(Object.values(source).flatMap(Object.values), [name])) return source;
  return new ObjectRef(configMap ? 'ConfigMap' : secret ? 'Secret' : 'PersistentVolumeClaim', name, source);
}

function probeProp(probe: k8s.Probe | undefined, usualPort: string | number | undefined): unknown {
  const { httpGet, exec, grpc, tcpSocket, ...timings } = probe ?? {};
  const { path, port, ...unusual } = httpGet ?? {};
  if (path === undefined || exec || grpc || tcpSocket || compact(unusual)) return probe;
  const options = compact({ port: port === usualPort ? undefined : port, ...timings });
  return options ? { path, ...options } : path;
}
