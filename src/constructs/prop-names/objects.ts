// Which prop gives which field, for each kind of object that our constructs derive.
import { mapsIn } from '../../base/data';
import { type Path, accessorOf } from '../../core/findings/field-path';
import { type Field, type PropTable, isGiven, lookUp, unpatched } from '../../core/findings/prop-names';
import type { Resource } from '../../core/resource';
import { valueAt } from '../../k8s/manifest';
import { NAME_LABEL, fitName } from '../../k8s/names';
import type * as k8s from '../../k8s/types';
import { containersOf, entryOf, portOf, variableOf, workloadProp } from './pod';

const constructName = ({ construct }: Field): string => valueAt(construct, ['name']);
const valueOf = ({ manifest, path }: Field): unknown => valueAt(manifest, path);
const mainObject = ({ construct }: Field): k8s.Manifest => unpatched(construct.node.defaultChild as Resource);

const METADATA: PropTable = {
  'metadata.name': (_, field) => (valueOf(field) === constructName(field) ? 'name' : undefined),
  'metadata.namespace': (_, field) =>
    valueOf(field) === valueAt(field.construct, ['_namespace']) ? 'namespace' : 'resource.namespace',
  'metadata.labels': 'labels',
  'metadata.annotations': 'annotations',
};

/** The metadata of an object that has a prop of its own, such as `service`. */
function metadataOf(prop: string): PropTable {
  return {
    'metadata.name': (_, field) => (valueOf(field) === constructName(field) ? 'name' : `${prop}.name`),
    'metadata.labels': (rest, field) =>
      `${valueAt(mainObject(field), field.path) === valueOf(field) ? '' : `${prop}.`}labels${accessorOf(rest)}`,
    'metadata.annotations': `${prop}.annotations`,
  };
}

const DISK: PropTable = { 'resources.requests.storage': 'size', '': '' };

const WORKLOAD: PropTable = {
  'spec.selector.matchLabels': 'selector',
  'spec.serviceName': (_, field) => (valueOf(field) === constructName(field) ? 'name' : 'service'),
  'spec.volumeClaimTemplates.*.metadata.name': () => 'storage: the name',
  'spec.volumeClaimTemplates.*.spec': (rest, field) => {
    const { name } = valueAt(field.manifest, field.path.slice(0, 3)).metadata;
    return `${entryOf('storage', name, [])}.${lookUp(DISK, field, rest)}`;
  },
  'spec.jobTemplate.spec': workloadProp,
  spec: workloadProp,
};

/** Unless `service.ports` gives them, a Service's ports follow those of the containers. */
function servicePort([index, key, ...rest]: Path, field: Field): string | undefined {
  if (isGiven(field.props, 'service', 'ports')) return `service${accessorOf(field.path.slice(1))}`;
  const { name, port } = valueAt(field.manifest, ['spec', 'ports', index!]) ?? {};
  for (const { container, at } of containersOf({ ...field, manifest: mainObject(field) })) {
    const own = mapsIn<k8s.ContainerPort>(container.ports).find((other) => other.name === name);
    if (!own || key === undefined) continue;
    if (key !== 'port') return portOf(field, at, name, [key === 'targetPort' ? 'name' : key, ...rest]);
    return port === own.containerPort ? portOf(field, at, name, ['containerPort']) : 'service.port';
  }
  return undefined;
}

/** The metrics of `cpuPercent` and `memoryPercent` come before those of `metrics`. */
function autoscalerMetric([index, ...rest]: Path, { props, manifest }: Field): string | undefined {
  const all: k8s.MetricSpec[] = manifest.spec.metrics;
  if (typeof index !== 'number') return undefined;
  const own = all.length - (valueAt(props, ['autoscale', 'metrics'])?.length ?? 0);
  if (index >= own) return `autoscale.metrics${accessorOf([index - own, ...rest])}`;
  return `autoscale.${all[index]!.resource!.name}Percent`;
}

const variables =
  (prop: string): PropTable[string] =>
  (rest, { manifest, path }) =>
    variableOf(prop, valueAt(manifest, path.slice(0, 4)), rest);

const BUILD: PropTable = {
  'spec.source.git.uri': 'source.url',
  'spec.source.git.ref': 'source.ref',
  'spec.source.contextDir': 'source.contextDir',
  'spec.source.sourceSecret.name': 'source.secret',
  'spec.source.images.*.paths.*': ([key], { path }) =>
    `inputs[${path[3]}].paths: the ${key === 'sourcePath' ? 'key' : 'value'}`,
  'spec.source.images.*.as': (_, { path }) => `inputs[${path[3]}].as`,
  'spec.strategy.*.env': variables('env'),
  'spec.strategy.*.buildArgs': variables('buildArgs'),
  'spec.strategy.*.dockerfilePath': 'dockerfile',
  'spec.output.pushSecret.name': 'output.pushSecret',
  'spec.resources': 'resources',
  'spec.runPolicy': 'runPolicy',
  'spec.successfulBuildsHistoryLimit': 'successfulBuildsHistoryLimit',
  'spec.failedBuildsHistoryLimit': 'failedBuildsHistoryLimit',
};

const configEntry: PropTable[string] = (_, { props, path }) =>
  isGiven(props, 'files') && !isGiven(props, 'envFile') && !isGiven(props, 'data', path[1]!) ? 'files' : undefined;

const NAMESPACE_PROPS: Readonly<Record<string, string>> = {
  'pod-security.kubernetes.io/enforce': 'podSecurity',
  'pod-security.kubernetes.io/warn': 'podSecurity',
  'openshift.io/display-name': 'displayName',
  'openshift.io/description': 'description',
  'kubernetes.io/description': 'description',
};

const BY_KIND: Readonly<Record<string, PropTable>> = {
  Deployment: WORKLOAD,
  StatefulSet: WORKLOAD,
  DaemonSet: WORKLOAD,
  CronJob: WORKLOAD,
  // The Job of a Wait or a build is ours.
  Job: { spec: (_, field) => ('selector' in field.construct ? lookUp(WORKLOAD, field) : undefined) },
  Service: {
    ...metadataOf('service'),
    'spec.ports': servicePort,
    'spec.selector': (rest, field) =>
      `${valueAt(field.construct, ['selector', ...rest]) === valueOf(field) ? '' : 'service.'}selector${accessorOf(rest)}`,
    spec: 'service',
  },
  HorizontalPodAutoscaler: {
    ...metadataOf('autoscale'),
    'spec.minReplicas': 'autoscale.min',
    'spec.maxReplicas': 'autoscale.max',
    'spec.behavior': 'autoscale.behavior',
    'spec.metrics': autoscalerMetric,
    'spec.scaleTargetRef.name': 'name',
  },
  PodDisruptionBudget: {
    ...metadataOf('disruptionBudget'),
    'spec.selector.matchLabels': 'selector',
    spec: 'disruptionBudget',
  },
  Ingress: {
    ...metadataOf('expose'),
    'spec.ingressClassName': 'expose.ingressClassName',
    'spec.rules.*.host': 'expose.host',
    'spec.rules.*.http.paths.*.path': 'expose.path',
    'spec.rules.*.http.paths.*.pathType': 'expose.pathType',
    'spec.tls.*.hosts.*': 'expose.host',
    'spec.tls.*.secretName': 'expose.tls.secretName',
  },
  Route: { ...metadataOf('expose'), 'spec.host': 'expose.host', 'spec.path': 'expose.path', 'spec.tls': 'expose.tls' },
  HTTPRoute: {
    ...metadataOf('expose'),
    'spec.hostnames.*': 'expose.host',
    'spec.rules.*.matches.*.path.value': 'expose.path',
    'spec.parentRefs.*': 'expose.gateway',
  },
  ServiceMonitor: { ...metadataOf('metrics'), 'spec.endpoints.*': 'metrics' },
  PodMonitor: { ...metadataOf('metrics'), 'spec.podMetricsEndpoints.*': 'metrics' },
  ConfigMap: { 'data.*': configEntry, 'binaryData.*': configEntry },
  PersistentVolumeClaim: { spec: (rest, field) => lookUp(DISK, field, rest) || undefined },
  Namespace: {
    'metadata.name': 'namespace',
    'metadata.*.*': (_, { path }) => NAMESPACE_PROPS[String(path[2])],
  },
  ResourceQuota: { 'spec.hard': 'quota' },
  LimitRange: {
    'spec.limits': (rest, { manifest }) => `limits${accessorOf(rest.slice(manifest.spec.limits.length > 1 ? 0 : 1))}`,
  },
  RoleBinding: {
    subjects: (rest, { construct }) => ('roleBinding' in construct ? `admins${accessorOf(rest)}` : undefined),
  },
  ExternalSecret: {
    'spec.secretStoreRef': 'store',
    'spec.refreshInterval': 'refreshInterval',
    'spec.data.*.secretKey': () => 'data: the key',
    'spec.data.*.remoteRef': (rest, { manifest, path }) =>
      entryOf('data', valueAt(manifest, path.slice(0, 3)).secretKey, rest),
  },
  // A build's `spec` prop has the manifest's own field names.
  BuildConfig: { spec: (_, field) => (isGivenInSpec(field) ? undefined : lookUp(BUILD, field)) },
};

function isGivenInSpec({ props, path }: Field): boolean {
  const depth = path[1] === 'strategy' ? 4 : path[1] === 'source' || path[1] === 'output' ? 3 : 2;
  return isGiven(props, ...path.slice(0, depth));
}

/** The prop that gave a field of a derived object, if the field has one. */
export function propOf(field: Field): string | undefined {
  if (field.path.at(-1) === NAME_LABEL && valueOf(field) === fitName(constructName(field))) return 'name';
  return (
    lookUp(
      BY_KIND[field.manifest.kind] ??
        ('selector' in field.construct
          ? { 'spec.template': (rest) => workloadProp(['template', ...rest], field) }
          : {}),
      field,
    ) ?? lookUp(METADATA, field)
  );
}
