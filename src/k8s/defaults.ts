import { getKey, isPlainMap, setKey } from '../base/data';
import { isAlwaysPulled } from './image';
import { RBAC, typeOf } from './manifest';
import { nanosOf } from './quantity';
import type { Manifest } from './types';

type Fields = Record<string, unknown>;
/** Gives a field's normal value, or undefined where writing it says nothing. A plain value stands for its default. */
type Rule = ((value: unknown, parent: Fields) => unknown) | string | number | boolean;
type Rules = Readonly<Record<string, Rule>>;

/** Rules for a map that is kept even when empty, such as `emptyDir: {}`, or for a list of maps. */
function given(rules: Rules): (value: unknown) => unknown {
  const apply = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(apply);
    if (!isPlainMap(value)) return value;
    const result: Fields = {};
    for (const key in value) {
      const field = value[key];
      // The server stores neither a null nor an empty list of a built-in kind.
      if (field == null || (Array.isArray(field) && field.length === 0)) continue;
      const rule = getKey(rules, key) ?? rules['*'] ?? ANY;
      const normal = typeof rule === 'function' ? rule(field, value) : field === rule ? undefined : field;
      if (normal !== undefined) setKey<unknown>(result, key, normal);
    }
    return result;
  };
  return apply;
}
const ANY: Rule = given({});

/** Rules for a map that is the same empty as missing. */
function implied(rules: Rules = {}): (value: unknown) => unknown {
  const apply = given(rules);
  return (value) => {
    const result = apply(value);
    return isPlainMap(result) && Object.keys(result).length === 0 ? undefined : result;
  };
}

const ignored = (): undefined => undefined;
const unless =
  (defaultOf: (parent: Fields) => unknown): Rule =>
  (value, parent) =>
    JSON.stringify(value) === JSON.stringify(defaultOf(parent)) ? undefined : value;

const BILLION = 10n ** 9n;

function spell(amount: bigint, step: bigint, suffixes: readonly string[]): string {
  let at = 0;
  for (; at < suffixes.length - 1 && amount % step === 0n; at++) amount /= step;
  return `${amount}${suffixes[at]}`;
}

/** A quantity with a decimal suffix and, if it has a spelling with a binary one, with that. */
function spellingsOf(value: unknown): [decimal: unknown, binary?: string] {
  const nanos = nanosOf(value);
  if (!nanos) return [nanos === undefined ? value : '0'];
  const decimal = spell(nanos, 1000n, ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E']);
  if (nanos % (1024n * BILLION) !== 0n) return [decimal];
  return [decimal, spell(nanos / BILLION, 1024n, ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'])];
}

/** One spelling for each amount. */
function byAmount(value: unknown): unknown {
  const [decimal, binary] = spellingsOf(value);
  return binary && binary.length < String(decimal).length ? binary : decimal;
}

/**
 * One spelling for each text that the server stores, which keeps `1Gi` apart from `1073741824`.
 * StatefulSets and DaemonSets compare that text, and so replace their pods for it.
 */
export function asStored(value: unknown): unknown {
  const [decimal, binary] = spellingsOf(value);
  return binary && String(value).endsWith('i') ? binary : decimal;
}

const MAP = implied();
const AMOUNTS = implied({ '*': byAmount });
const METADATA = implied({ labels: MAP, annotations: MAP });
const SELECTOR = given({ matchLabels: MAP });
const HTTP_GET = given({ path: '/', scheme: 'HTTP', host: '' });
const PROBE = given({
  httpGet: HTTP_GET,
  grpc: given({ service: '' }),
  initialDelaySeconds: 0,
  timeoutSeconds: 1,
  periodSeconds: 10,
  successThreshold: 1,
  failureThreshold: 3,
});
const FIELD_REFERENCE = { fieldRef: given({ apiVersion: 'v1' }), resourceFieldRef: given({ divisor: '0' }) };
const CLAIM_SPEC = given({
  volumeMode: 'Filesystem',
  selector: SELECTOR,
  resources: implied({ requests: AMOUNTS, limits: AMOUNTS }),
});

const pullPolicyOf = ({ image }: Fields): string => (isAlwaysPulled(image) ? 'Always' : 'IfNotPresent');

function podSpec(quantity: Rule): Rule {
  const amounts = implied({ '*': quantity });
  const handler = given({ httpGet: HTTP_GET });
  const container = given({
    imagePullPolicy: unless(pullPolicyOf),
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
    workingDir: '',
    stdin: false,
    stdinOnce: false,
    tty: false,
    ports: given({ protocol: 'TCP', name: '', hostPort: 0 }),
    env: given({ value: '', valueFrom: given(FIELD_REFERENCE) }),
    envFrom: given({ prefix: '' }),
    resources: implied({ requests: amounts, limits: amounts }),
    volumeMounts: given({ readOnly: false, subPath: '' }),
    livenessProbe: PROBE,
    readinessProbe: PROBE,
    startupProbe: PROBE,
    lifecycle: given({ postStart: handler, preStop: handler }),
  });
  const files = { defaultMode: 0o644, items: given(FIELD_REFERENCE) };
  const apply = given({
    containers: container,
    initContainers: container,
    restartPolicy: 'Always',
    dnsPolicy: 'ClusterFirst',
    schedulerName: 'default-scheduler',
    terminationGracePeriodSeconds: 30,
    serviceAccountName: '',
    priorityClassName: '',
    hostNetwork: false,
    hostPID: false,
    hostIPC: false,
    securityContext: MAP,
    nodeSelector: MAP,
    tolerations: given({ key: '', value: '', effect: '' }),
    volumes: given({
      configMap: given(files),
      secret: given(files),
      downwardAPI: given(files),
      projected: given({
        ...files,
        sources: given({ downwardAPI: given(files), serviceAccountToken: given({ expirationSeconds: 3600 }) }),
      }),
      emptyDir: given({ medium: '', sizeLimit: quantity }),
      hostPath: given({ type: '' }),
      persistentVolumeClaim: given({ readOnly: false }),
    }),
  });
  return (value) => {
    if (!isPlainMap(value)) return value;
    const { serviceAccount, ...spec } = value;
    return apply({ ...spec, serviceAccountName: spec.serviceAccountName || serviceAccount });
  };
}

const template = (quantity: Rule): Rule => given({ metadata: METADATA, spec: podSpec(quantity) });
const rolling = (limits: Rules): Rule => implied({ type: 'RollingUpdate', rollingUpdate: implied(limits) });
const WORKLOAD = { replicas: 1, minReadySeconds: 0, selector: SELECTOR, template: template(byAmount) };

const JOB_SPEC = given({
  template: template(byAmount),
  completions: unless(({ parallelism = 1 }) => (parallelism === 1 ? 1 : undefined)),
  parallelism: 1,
  backoffLimit: unless((spec) => (spec.backoffLimitPerIndex === undefined ? 6 : undefined)),
  completionMode: 'NonIndexed',
  suspend: false,
  manualSelector: false,
  podReplacementPolicy: unless((spec) => (spec.podFailurePolicy ? 'Failed' : 'TerminatingOrFailed')),
  podFailurePolicy: given({ rules: given({ onPodConditions: given({ status: 'True' }) }) }),
});

const BINDING = {
  roleRef: given({ apiGroup: RBAC }),
  subjects: given({ apiGroup: unless(({ kind }) => (kind === 'ServiceAccount' ? '' : RBAC)) }),
};
const spec = (rules: Rules): Rules => ({ spec: implied(rules) });

const RULES = new Map<string, Rules>(
  Object.entries<Rules>({
    'Deployment.apps': spec({
      ...WORKLOAD,
      revisionHistoryLimit: 10,
      progressDeadlineSeconds: 600,
      paused: false,
      strategy: rolling({ maxSurge: '25%', maxUnavailable: '25%' }),
    }),
    'StatefulSet.apps': spec({
      ...WORKLOAD,
      template: template(asStored),
      serviceName: '',
      revisionHistoryLimit: 10,
      podManagementPolicy: 'OrderedReady',
      updateStrategy: rolling({ partition: 0, maxUnavailable: 1 }),
      persistentVolumeClaimRetentionPolicy: implied({ whenDeleted: 'Retain', whenScaled: 'Retain' }),
      volumeClaimTemplates: given({
        apiVersion: ignored,
        kind: ignored,
        metadata: METADATA,
        spec: CLAIM_SPEC,
        status: implied({ phase: 'Pending' }),
      }),
    }),
    'DaemonSet.apps': spec({
      ...WORKLOAD,
      template: template(asStored),
      revisionHistoryLimit: 10,
      updateStrategy: rolling({ maxSurge: 0, maxUnavailable: 1 }),
    }),
    'ReplicaSet.apps': spec(WORKLOAD),
    'DeploymentConfig.apps.openshift.io': spec({ template: template(byAmount) }),
    'Job.batch': { spec: JOB_SPEC },
    'CronJob.batch': spec({
      concurrencyPolicy: 'Allow',
      suspend: false,
      successfulJobsHistoryLimit: 3,
      failedJobsHistoryLimit: 1,
      jobTemplate: given({ metadata: METADATA, spec: JOB_SPEC }),
    }),
    Pod: { spec: podSpec(byAmount) },
    Service: spec({
      type: 'ClusterIP',
      clusterIP: '',
      clusterIPs: unless(({ clusterIP }) => [clusterIP]),
      sessionAffinity: 'None',
      internalTrafficPolicy: 'Cluster',
      externalTrafficPolicy: 'Cluster',
      allocateLoadBalancerNodePorts: true,
      publishNotReadyAddresses: false,
      selector: MAP,
      ports: given({ protocol: 'TCP', name: '', targetPort: unless(({ port }) => port) }),
    }),
    PersistentVolumeClaim: { spec: CLAIM_SPEC },
    PersistentVolume: spec({ capacity: AMOUNTS, volumeMode: 'Filesystem', persistentVolumeReclaimPolicy: 'Retain' }),
    ConfigMap: { data: MAP, binaryData: MAP, immutable: false },
    Secret: { data: MAP, type: 'Opaque', immutable: false },
    Namespace: spec({}),
    ResourceQuota: spec({ hard: AMOUNTS }),
    LimitRange: spec({ limits: given({ max: AMOUNTS, min: AMOUNTS, default: AMOUNTS, defaultRequest: AMOUNTS }) }),
    'HorizontalPodAutoscaler.autoscaling': spec({ minReplicas: 1 }),
    'NetworkPolicy.networking.k8s.io': spec({
      podSelector: implied({ matchLabels: MAP }),
      // The server sets this default only on creation, so with egress rules the live value is unknown.
      policyTypes: unless(({ egress }) => ((egress as unknown[])?.length ? undefined : ['Ingress'])),
      ingress: given({ ports: given({ protocol: 'TCP' }) }),
      egress: given({ ports: given({ protocol: 'TCP' }) }),
    }),
    [`RoleBinding.${RBAC}`]: BINDING,
    [`ClusterRoleBinding.${RBAC}`]: BINDING,
    'StorageClass.storage.k8s.io': { parameters: MAP, reclaimPolicy: 'Delete', volumeBindingMode: 'Immediate' },
    'PriorityClass.scheduling.k8s.io': { preemptionPolicy: 'PreemptLowerPriority', globalDefault: false },
    'Route.route.openshift.io': spec({ wildcardPolicy: 'None', to: given({ kind: 'Service', weight: 100 }) }),
    'BuildConfig.build.openshift.io': spec({
      runPolicy: 'Serial',
      successfulBuildsHistoryLimit: 5,
      failedBuildsHistoryLimit: 5,
      resources: implied({ requests: AMOUNTS, limits: AMOUNTS }),
    }),
  }),
);

/**
 * The object without what the API server would fill in or drop anyway, and with one spelling for each quantity.
 * Two objects that give the same result are the same to a cluster. Of other kinds, only the metadata is normalized.
 */
export function normalize(manifest: Manifest): Manifest {
  const type = typeOf(manifest);
  const rules = RULES.get(type);
  if (!rules) return { ...manifest, metadata: METADATA(manifest.metadata) ?? {} };
  const object = type === 'Secret' ? withEncodedData(manifest) : manifest;
  return given({ metadata: (value) => METADATA(value) ?? {}, status: ignored, ...rules })(object) as Manifest;
}

/** A Secret as the server stores it, with its `stringData` in `data`. */
export function withEncodedData<T extends Manifest>({ stringData, ...secret }: T): T {
  const data: Fields = { ...secret.data };
  for (const [key, text] of Object.entries<unknown>(stringData ?? {})) {
    setKey<unknown>(data, key, Buffer.from(String(text ?? '')).toString('base64'));
  }
  return { ...secret, data } as unknown as T;
}
