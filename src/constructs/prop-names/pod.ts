// Which prop of a workload gives which field of its pod template.
import { mapsIn } from '../../base/data';
import { type Path, accessorOf, below, templatePathOf } from '../../core/findings/field-path';
import { type Field, type PropTable, isGiven, lookUp } from '../../core/findings/prop-names';
import { valueAt } from '../../k8s/manifest';
import type * as k8s from '../../k8s/types';

/** A container, with what leads to its props, as in `sidecars.proxy.`. */
interface Placed {
  readonly container: k8s.Container;
  readonly at: string;
  readonly props: unknown;
}

const SAME_IN_POD =
  /^(?:restartPolicy|terminationGracePeriodSeconds|enableServiceLinks|nodeSelector|tolerations|affinity)$/;
const SAME_IN_CONTAINER = /^(?:image|imagePullPolicy|command|args|envFrom|resources|securityContext)$/;

/** An item of a list that a map prop gives. Its `name` is the map's key. */
export function entryOf(prop: string, name: string | undefined, rest: Path): string {
  return rest[0] === 'name' ? `${prop}: the name` : `${prop}${accessorOf([name ?? '', ...rest])}`;
}

export function variableOf(prop: string, list: unknown, [index, ...rest]: Path): string {
  if (index === undefined) return prop;
  return entryOf(prop, valueAt(list, [index, 'name']), rest[0] === 'name' ? rest : rest.slice(1));
}

/** The containers that come from props, and not from `pod`. */
export function containersOf({ props, manifest }: Pick<Field, 'props' | 'manifest'>): Placed[] {
  const { containers, initContainers } = valueAt(manifest, templatePathOf(manifest)).spec as k8s.PodSpec;
  const [main, ...others] = [...mapsIn<k8s.Container>(containers), ...mapsIn<k8s.Container>(initContainers)];
  const placed = others.flatMap((container): Placed[] => {
    const prop = ['sidecars', 'initContainers'].find((map) => isGiven(props, map, container.name));
    return prop ? [{ container, at: `${prop}.${container.name}.`, props: valueAt(props, [prop, container.name]) }] : [];
  });
  return main ? [{ container: main, at: '', props }, ...placed] : placed;
}

/** The prop for a field of a container's port. */
export function portOf({ props }: Field, at: string, name: string | undefined, rest: Path): string {
  if (rest[0] !== 'containerPort') return entryOf(`${at}ports`, name, rest);
  return name === 'http' && !at && isGiven(props, 'port') ? 'port' : entryOf(`${at}ports`, name, []);
}

function inContainer(list: string): PropTable[string] {
  return ([index, key, ...rest], field) => {
    const container = valueAt(field.manifest, [...templatePathOf(field.manifest), 'spec', list, index!]);
    const placed = containersOf(field).find((other) => other.container === container);
    if (!placed || typeof key !== 'string') return placed?.at.slice(0, -1) || undefined;
    const { at, props } = placed;
    const prop = containerProp(field, placed, key, rest);
    if (!isGiven(props, 'container', key)) return prop;
    // Where `container` adds to what a prop gives, either of the two may be at fault.
    return prop && key !== 'name' ? undefined : `${at}container${accessorOf([key, ...rest])}`;
  };
}

function containerProp(field: Field, { container, at, props }: Placed, key: string, rest: Path): string | undefined {
  const item = valueAt(container, [key, rest[0]!]);
  if (SAME_IN_CONTAINER.test(key)) return `${at}${key}${accessorOf(rest)}`;
  if (key === 'name') return at ? `${at.split('.')[0]}: the name` : 'name';
  if (key === 'env') return variableOf(`${at}env`, container.env, rest);
  if (key === 'ports') return item ? portOf(field, at, item.name, rest.slice(1)) : `${at}ports`;
  if (key === 'volumeMounts') {
    const option = rest.slice(1).filter((step) => step !== 'name' && step !== 'mountPath');
    return `${at}mounts${item ? accessorOf([item.mountPath, ...option]) : ''}`;
  }
  if (!key.endsWith('Probe')) return undefined;
  const isShort = rest[0] === 'httpGet' && !isGiven(props, key, 'httpGet');
  return `${at}${key}${accessorOf(isShort ? rest.slice(1) : rest)}`;
}

/** A volume comes from `volumes`, or else from the first mount that has it. */
function volume([index, ...rest]: Path, field: Field): string | undefined {
  const { props, manifest } = field;
  const name = valueAt(manifest, [...templatePathOf(manifest), 'spec', 'volumes', index!, 'name']);
  if (isGiven(props, 'volumes', name)) return entryOf('volumes', name, rest);
  for (const { container, at } of containersOf(field)) {
    const mount = mapsIn<k8s.VolumeMount>(container.volumeMounts).find((other) => other.name === name);
    if (mount) return `${at}mounts${accessorOf([mount.mountPath, ...rest])}`;
  }
  return undefined;
}

const POD_SPEC: PropTable = {
  serviceAccountName: 'serviceAccount',
  'imagePullSecrets.*.name': (_, { path }) => `imagePullSecrets[${path.at(-2)}]`,
  securityContext: 'podSecurityContext',
  volumes: volume,
  '': (path) => (SAME_IN_POD.test(String(path[0])) ? accessorOf(path).slice(1) : undefined),
};

const TEMPLATE: PropTable = {
  'metadata.labels': (rest, { construct, manifest, path }) => {
    const isSelector = valueAt(construct, ['selector', ...rest]) === valueAt(manifest, path);
    return `${isSelector ? 'selector' : 'podLabels'}${accessorOf(rest)}`;
  },
  'metadata.annotations': 'podAnnotations',
  metadata: 'podMetadata',
  'spec.containers': inContainer('containers'),
  'spec.initContainers': inContainer('initContainers'),
  spec: (rest, field) => {
    const prop = lookUp(POD_SPEC, field, rest);
    if (!isGiven(field.props, 'pod', rest[0]!)) return prop;
    // Where `pod` adds to what a prop gives, either of the two may be at fault.
    return prop || rest[0] === 'volumes' ? undefined : `pod${accessorOf(rest)}`;
  },
};

/** For a workload's `spec`, or a CronJob's `spec.jobTemplate.spec`. Its other fields are props of the same names. */
export function workloadProp(rest: Path, field: Field): string | undefined {
  const inTemplate = below(rest, 'template');
  return inTemplate ? lookUp(TEMPLATE, field, inTemplate) : accessorOf(rest).slice(1) || undefined;
}
