// Edits to live objects, each with what comes of it. One test holds plan to this table, and another the API server.
import { OUTSIDE_STAGES } from '../../src/model/stage-kinds';
import { compareStacks } from '../../src/plan/compare';

/**
 * `restarts` and `held` both give a new pod template, but with `held` no pod takes it yet.
 * `nothing` is no change at all, and `accepted` any other.
 */
export type Verdict = 'refused' | 'restarts' | 'held' | 'accepted' | 'nothing';

const RBAC = 'rbac.authorization.k8s.io';

/** The pods fit no node, so the table costs a cluster no containers. */
const podTemplate = (name) => ({
  metadata: { labels: { app: name, tier: 'web' } },
  spec: {
    nodeSelector: { 'example.test/node': 'none' },
    containers: [
      {
        name: 'main',
        image: 'example.test/app:1',
        env: [
          { name: 'A', value: '1' },
          { name: 'B', value: '' },
        ],
        ports: [{ name: 'http', containerPort: 8080 }],
        resources: { requests: { cpu: '500m', memory: '1Gi' } },
        readinessProbe: { httpGet: { port: 'http' } },
      },
    ],
    volumes: [{ name: 'settings', configMap: { name: 'settings' } }],
  },
});
const workload = (kind, name, more = {}) => ({
  apiVersion: 'apps/v1',
  kind,
  spec: { selector: { matchLabels: { app: name } }, template: podTemplate(name), ...more },
});
const claimSpec = () => ({ accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '2Gi' } } });
const jobSpec = (name) => {
  const { metadata, spec } = podTemplate(name);
  return { template: { metadata, spec: { ...spec, restartPolicy: 'Never' } } };
};
const binding = (kind) => () => ({
  apiVersion: `${RBAC}/v1`,
  kind,
  roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'example.test:reader' },
  subjects: [{ kind: 'Group', name: 'example.test:nobody' }],
});

const version = (name, storage) => ({ name, served: true, storage, schema: { openAPIV3Schema: { type: 'object' } } });

const STARTS = {
  Deployment: (name) => workload('Deployment', name),
  DaemonSet: (name) => workload('DaemonSet', name),
  StatefulSet: (name) =>
    workload('StatefulSet', name, {
      serviceName: name,
      replicas: 2,
      volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claimSpec() }],
    }),
  Job: (name) => ({ apiVersion: 'batch/v1', kind: 'Job', spec: jobSpec(name) }),
  CronJob: (name) => ({
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    spec: { schedule: '0 2 29 2 *', jobTemplate: { spec: jobSpec(name) } },
  }),
  Pod: (name) => ({ apiVersion: 'v1', kind: 'Pod', spec: podTemplate(name).spec }),
  Service: (name) => ({ apiVersion: 'v1', kind: 'Service', spec: { selector: { app: name }, ports: [{ port: 80 }] } }),
  PersistentVolumeClaim: (_, storageClassName) => ({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    spec: { ...claimSpec(), storageClassName },
  }),
  PersistentVolume: (name) => ({
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    spec: {
      capacity: { storage: '1Mi' },
      accessModes: ['ReadWriteOnce'],
      storageClassName: name,
      hostPath: { path: '/a' },
    },
  }),
  ConfigMap: () => ({ apiVersion: 'v1', kind: 'ConfigMap', data: { key: 'one' } }),
  Secret: () => ({ apiVersion: 'v1', kind: 'Secret', stringData: { key: 'one' } }),
  RoleBinding: binding('RoleBinding'),
  ClusterRoleBinding: binding('ClusterRoleBinding'),
  PodDisruptionBudget: (name) => ({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    spec: { maxUnavailable: 1, selector: { matchLabels: { app: name } } },
  }),
  ResourceQuota: () => ({
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    spec: { hard: { pods: '1k' }, scopes: ['Terminating'] },
  }),
  StorageClass: () => ({ apiVersion: 'storage.k8s.io/v1', kind: 'StorageClass', provisioner: 'example.test/none' }),
  PriorityClass: () => ({ apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', value: 1 }),
  IngressClass: () => ({
    apiVersion: 'networking.k8s.io/v1',
    kind: 'IngressClass',
    spec: { controller: 'example.test/a' },
  }),
  RuntimeClass: () => ({ apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', handler: 'one' }),
  CustomResourceDefinition: (name) => ({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `widgets.${name}.example.test` },
    spec: {
      group: `${name}.example.test`,
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [version('v1beta1', true), version('v1alpha1', false)],
    },
  }),
};
const CLUSTER_WIDE = /^(ClusterRoleBinding|PersistentVolume|CustomResourceDefinition|\w+Class)$/;

/** Sets fields by their dotted paths, in which `pod` and `main` are short for the pod's spec and its container. */
function edited(manifest, fields) {
  const copy = JSON.parse(JSON.stringify(manifest));
  const pod = copy.kind === 'Pod' ? 'spec' : `spec${copy.kind === 'CronJob' ? '.jobTemplate.spec' : ''}.template.spec`;
  for (const [path, value] of Object.entries(fields)) {
    const keys = path
      .replace(/^main/, 'pod.containers.0')
      .replace(/^pod\b/, pod)
      .split('.');
    keys.slice(0, -1).reduce((parent, key) => (parent[key] ??= {}), copy)[keys.at(-1)] = value;
  }
  return JSON.parse(JSON.stringify(copy));
}

const IMAGE = { 'main.image': 'example.test/app:2' };
const SELECTOR = { 'spec.selector.matchLabels.tier': 'web' };
const CLAIM = 'spec.volumeClaimTemplates.0';
const INDEXED = { 'spec.completionMode': 'Indexed', 'spec.completions': 2, 'spec.parallelism': 2 };
const HEADLESS = { 'spec.clusterIP': 'None' };
const ON_DELETE = { 'spec.updateStrategy': { type: 'OnDelete' } };
const FROZEN = { immutable: true };
const POD_DEFAULTS = {
  'pod.restartPolicy': 'Always',
  'pod.dnsPolicy': 'ClusterFirst',
  'pod.schedulerName': 'default-scheduler',
  'pod.terminationGracePeriodSeconds': 30,
  'pod.securityContext': {},
  'pod.hostNetwork': false,
  'pod.tolerations': [],
  'pod.volumes.0.configMap.defaultMode': 420,
  'main.imagePullPolicy': 'IfNotPresent',
  'main.terminationMessagePath': '/dev/termination-log',
  'main.terminationMessagePolicy': 'File',
  'main.ports.0.protocol': 'TCP',
  'main.env.1.value': undefined,
  'main.readinessProbe': {
    httpGet: { port: 'http', path: '/', scheme: 'HTTP' },
    ...{ initialDelaySeconds: 0, timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 },
  },
};

/** By kind: what is done, what comes of it, the edit, and how the object differs from the usual one beforehand. */
// prettier-ignore
const TABLE: Record<keyof typeof STARTS, [string, Verdict, object, object?][]> = {
  Deployment: [
    ['a new image', 'restarts', IMAGE],
    ['a changed variable', 'restarts', { 'main.env.0.value': '2' }],
    ['variables in another order', 'restarts', { 'main.env': [{ name: 'B' }, { name: 'A', value: '1' }] }],
    ['a variable from a field', 'restarts', { 'main.env.0': { name: 'A', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } } }],
    ['another kind of probe', 'restarts', { 'main.readinessProbe': { tcpSocket: { port: 8080 } } }],
    ['another kind of volume', 'restarts', { 'pod.volumes.0': { name: 'settings', emptyDir: {} } }],
    ['another number for a named port', 'restarts', { 'main.ports.0.containerPort': 9090 }],
    ['a pod annotation', 'restarts', { 'spec.template.metadata.annotations.note': 'x' }],
    ['more memory', 'restarts', { 'main.resources.requests.memory': '1025Mi' }],
    ["a container's empty security context", 'restarts', { 'main.securityContext': {} }],
    ['service links spelled out', 'restarts', { 'pod.enableServiceLinks': true }],
    ['a pull policy that is not the default', 'restarts', { 'main.imagePullPolicy': 'Always' }],
    ['the pull policy that :latest has anyway', 'nothing', { 'main.imagePullPolicy': 'Always' }, { 'main.image': 'example.test/app:latest' }],
    ["the pod's defaults written out", 'nothing', POD_DEFAULTS],
    ["the pod's defaults left out again", 'nothing', { 'pod.dnsPolicy': undefined, 'pod.securityContext': undefined, 'main.imagePullPolicy': undefined }, POD_DEFAULTS],
    ['its own defaults written out', 'nothing', { 'spec.replicas': 1, 'spec.revisionHistoryLimit': 10, 'spec.progressDeadlineSeconds': 600, 'spec.strategy': { type: 'RollingUpdate', rollingUpdate: { maxSurge: '25%', maxUnavailable: '25%' } } }],
    ['other spellings of its quantities', 'nothing', { 'main.resources.requests': { cpu: 0.5, memory: '1024Mi' } }],
    ['its memory in bytes', 'nothing', { 'main.resources.requests.memory': '1073741824' }],
    ['the old name of the account field', 'nothing', { 'pod.serviceAccount': 'default', 'pod.serviceAccountName': undefined }, { 'pod.serviceAccountName': 'default' }],
    ['more replicas', 'accepted', { 'spec.replicas': 2 }],
    ['a label of its own', 'accepted', { 'metadata.labels.team': 'pay' }],
    ['the Recreate strategy', 'accepted', { 'spec.strategy.type': 'Recreate' }],
    ['a new image with no replicas', 'held', IMAGE, { 'spec.replicas': 0 }],
    ['a narrower selector', 'refused', SELECTOR],
    ['a selector with an expression', 'refused', { 'spec.selector.matchExpressions': [{ key: 'tier', operator: 'Exists' }] }],
  ],
  DaemonSet: [
    ['OnDelete in place of no strategy', 'accepted', ON_DELETE],
    ['a new image', 'restarts', IMAGE],
    ['its memory in bytes', 'restarts', { 'main.resources.requests.memory': '1073741824' }],
    ['a new image with OnDelete', 'held', IMAGE, { 'spec.updateStrategy.type': 'OnDelete' }],
    ['defaults written out', 'nothing', { ...POD_DEFAULTS, 'spec.updateStrategy': { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: 1, maxSurge: 0 } } }],
    ['a narrower selector', 'refused', SELECTOR],
  ],
  StatefulSet: [
    ['a new image', 'restarts', IMAGE],
    ['a new image above a partition', 'restarts', IMAGE, { 'spec.updateStrategy.rollingUpdate.partition': 1 }],
    ['a new image below a partition', 'held', IMAGE, { 'spec.updateStrategy.rollingUpdate.partition': 2 }],
    ['a new image with OnDelete', 'held', IMAGE, { 'spec.updateStrategy.type': 'OnDelete' }],
    ['its memory in bytes', 'restarts', { 'main.resources.requests.memory': '1073741824' }],
    ['other spellings of its quantities', 'nothing', { 'main.resources.requests': { cpu: 0.5, memory: '1024Mi' }, [`${CLAIM}.spec.resources.requests.storage`]: '2048Mi' }],
    ['defaults written out', 'nothing', { ...POD_DEFAULTS, 'spec.podManagementPolicy': 'OrderedReady', [`${CLAIM}.spec.volumeMode`]: 'Filesystem', [`${CLAIM}.apiVersion`]: 'v1', [`${CLAIM}.kind`]: 'PersistentVolumeClaim' }],
    ['more replicas', 'accepted', { 'spec.replicas': 3 }],
    ['OnDelete in place of no strategy', 'refused', ON_DELETE],
    ['OnDelete in place of a written strategy', 'accepted', ON_DELETE, { 'spec.updateStrategy': { type: 'RollingUpdate', rollingUpdate: { partition: 0 } } }],
    ['OnDelete in place of a bare RollingUpdate', 'accepted', ON_DELETE, { 'spec.updateStrategy.type': 'RollingUpdate' }],
    ['OnDelete with a null for the rest', 'accepted', { 'spec.updateStrategy': { type: 'OnDelete', rollingUpdate: null } }],
    ['a shorter history', 'accepted', { 'spec.revisionHistoryLimit': 3 }],
    ['a retention policy', 'accepted', { 'spec.persistentVolumeClaimRetentionPolicy.whenDeleted': 'Delete' }],
    ['a larger claim template', 'refused', { [`${CLAIM}.spec.resources.requests.storage`]: '8Gi' }],
    ['a label on a claim template', 'refused', { [`${CLAIM}.metadata.labels.version`]: '2' }],
    ['no claim template', 'refused', { 'spec.volumeClaimTemplates': undefined }],
    ['parallel pod management', 'refused', { 'spec.podManagementPolicy': 'Parallel' }],
    ['another Service', 'refused', { 'spec.serviceName': 'other' }],
    ['a narrower selector', 'refused', SELECTOR],
  ],
  Job: [
    ['a new image', 'refused', IMAGE],
    ['a pod label', 'refused', { 'spec.template.metadata.labels.team': 'pay' }],
    ['another node selector', 'refused', { 'pod.nodeSelector.zone': 'a' }],
    ['another node selector while suspended', 'accepted', { 'pod.nodeSelector.zone': 'a' }, { 'spec.suspend': true }],
    ['a new image while suspended', 'refused', IMAGE, { 'spec.suspend': true }],
    ['more completions', 'refused', { 'spec.completions': 2 }],
    ['more parallelism', 'accepted', { 'spec.parallelism': 2 }],
    ['more parallelism for its one completion', 'accepted', { 'spec.parallelism': 2, 'spec.completions': 1 }],
    ['indexed completion', 'refused', { 'spec.completionMode': 'Indexed', 'spec.completions': 1 }],
    ['more indexes, all at once', 'accepted', { 'spec.completions': 3, 'spec.parallelism': 3 }, INDEXED],
    ['more indexes than run at once', 'refused', { 'spec.completions': 3 }, INDEXED],
    ['a success policy', 'refused', { 'spec.successPolicy.rules': [{ succeededCount: 1 }] }, INDEXED],
    ['a failure policy', 'refused', { 'spec.podFailurePolicy.rules': [{ action: 'FailJob', onExitCodes: { operator: 'In', values: [3] } }] }],
    ['a deadline and fewer tries', 'accepted', { 'spec.activeDeadlineSeconds': 9000, 'spec.backoffLimit': 1 }],
    ['defaults written out', 'nothing', { ...POD_DEFAULTS, 'pod.restartPolicy': 'Never', 'spec.completions': 1, 'spec.parallelism': 1, 'spec.backoffLimit': 6, 'spec.completionMode': 'NonIndexed' }],
    ['its memory in bytes', 'nothing', { 'main.resources.requests.memory': '1073741824' }],
  ],
  CronJob: [
    ['a new image', 'accepted', IMAGE],
    ['defaults written out', 'nothing', { 'spec.concurrencyPolicy': 'Allow', 'spec.suspend': false, 'spec.failedJobsHistoryLimit': 1 }],
  ],
  Pod: [
    ['a new image', 'accepted', IMAGE],
    ['a changed variable', 'refused', { 'main.env.0.value': '2' }],
  ],
  Service: [
    ['another port and selector', 'accepted', { 'spec.ports.0.port': 81, 'spec.selector.tier': 'web' }],
    ['no node port any more', 'accepted', { 'spec.type': undefined }, { 'spec.type': 'NodePort' }],
    ['no load balancer any more', 'accepted', { 'spec.type': 'ClusterIP' }, { 'spec.type': 'LoadBalancer' }],
    ['a node port', 'accepted', { 'spec.type': 'NodePort' }],
    ['defaults written out', 'nothing', { 'spec.type': 'ClusterIP', 'spec.sessionAffinity': 'None', 'spec.ports.0.protocol': 'TCP', 'spec.ports.0.targetPort': 80 }],
    ['becoming headless', 'refused', HEADLESS],
    ['a fixed address', 'refused', { 'spec.clusterIP': '10.96.0.251' }],
    ['no longer saying that it is headless', 'accepted', { 'spec.clusterIP': undefined }, HEADLESS],
    ['a node port in place of being headless', 'refused', { 'spec.clusterIP': undefined, 'spec.type': 'NodePort' }, HEADLESS],
    ['an external name', 'accepted', { spec: { type: 'ExternalName', externalName: 'example.test' } }],
    ['headless in place of an external name', 'accepted', { spec: { clusterIP: 'None' } }, { spec: { type: 'ExternalName', externalName: 'example.test' } }],
    ['another load balancer class', 'refused', { 'spec.loadBalancerClass': 'example.test/b' }, { 'spec.type': 'LoadBalancer', 'spec.loadBalancerClass': 'example.test/a' }],
  ],
  PersistentVolumeClaim: [
    ['a larger size', 'accepted', { 'spec.resources.requests.storage': '3Gi' }],
    ['a smaller size', 'refused', { 'spec.resources.requests.storage': '2G' }],
    ['another spelling of its size', 'nothing', { 'spec.resources.requests.storage': '2048Mi', 'spec.volumeMode': 'Filesystem' }],
    ['another class', 'refused', { 'spec.storageClassName': 'other' }],
    ['no class', 'refused', { 'spec.storageClassName': undefined }],
    ['another access mode', 'refused', { 'spec.accessModes': ['ReadWriteMany'] }],
  ],
  PersistentVolume: [
    ['a larger size', 'accepted', { 'spec.capacity.storage': '2Mi' }],
    ['another source', 'refused', { 'spec.hostPath.path': '/b' }],
  ],
  ConfigMap: [
    ['a new value', 'accepted', { 'data.key': 'two' }],
    ['a new value as it becomes immutable', 'accepted', { 'data.key': 'two', ...FROZEN }],
    ['a label while immutable', 'accepted', { 'metadata.labels.team': 'pay' }, FROZEN],
    ['a new value while immutable', 'refused', { 'data.key': 'two' }, FROZEN],
    ['becoming mutable again', 'refused', { immutable: false }, FROZEN],
  ],
  Secret: [
    ['a new value', 'accepted', { 'stringData.key': 'two' }],
    ['the same value encoded, and its type written out', 'nothing', { stringData: undefined, 'data.key': 'b25l', type: 'Opaque' }, FROZEN],
    ['a new value while immutable', 'refused', { 'stringData.key': 'two' }, FROZEN],
    ['another type', 'refused', { type: 'example.test/other' }],
  ],
  RoleBinding: [
    ['another subject', 'accepted', { 'subjects.0.name': 'example.test:none' }],
    ['its API groups left to the server', 'nothing', { 'roleRef.apiGroup': undefined, 'subjects.0.apiGroup': RBAC }],
    ['another role', 'refused', { 'roleRef.name': 'example.test:writer' }],
  ],
  ClusterRoleBinding: [['another role', 'refused', { 'roleRef.name': 'example.test:writer' }]],
  PodDisruptionBudget: [['a narrower selector', 'accepted', SELECTOR]],
  ResourceQuota: [
    ['more pods', 'accepted', { 'spec.hard.pods': '2k' }],
    ['another scope', 'refused', { 'spec.scopes': ['BestEffort'] }],
  ],
  StorageClass: [
    ['allowing expansion', 'accepted', { allowVolumeExpansion: true }],
    ['a parameter', 'refused', { 'parameters.type': 'fast' }],
  ],
  PriorityClass: [['another value', 'refused', { value: 2 }]],
  IngressClass: [['another controller', 'refused', { 'spec.controller': 'example.test/b' }]],
  RuntimeClass: [['another handler', 'refused', { handler: 'two' }]],
  CustomResourceDefinition: [
    ['dropping the stored version', 'refused', { 'spec.versions.0.name': 'v1' }],
    ['storing a new version', 'accepted', { 'spec.versions.0.storage': false, 'spec.versions.1': version('v1', true) }],
    ['another scope', 'refused', { 'spec.scope': 'Cluster' }],
  ],
};

/** The table's objects, named after `namespace`. Claims ask for a storage class of that name too. */
export function changesIn(namespace: string) {
  return Object.entries(TABLE).flatMap(([kind, rows]) =>
    rows.map(([what, verdict, edit, start = {}], at) => {
      const name = `${namespace}-${kind.toLowerCase()}-${at}`;
      const metadata = { name, namespace: CLUSTER_WIDE.test(kind) ? undefined : namespace };
      const made = STARTS[kind](name, namespace);
      const usual = { ...made, metadata: { ...metadata, ...made.metadata } };
      const before = edited(usual, start);
      return { title: `${kind}: ${what}`, verdict, before, after: edited(before, edit) };
    }),
  );
}

/** What plan says of one object's change. */
export function plannedVerdict({ before, after }): Verdict {
  const stage = { name: 'dev', hasApplications: false, kinds: OUTSIDE_STAGES };
  const state = (manifest) => ({ stage, name: 'all', hasFolder: true, manifests: [manifest], declared: [] });
  const { dangers, stacks } = compareStacks([{ before: state(before), after: state(after) }]);
  const effects = stacks.flatMap((stack) => stack.effects.map(({ type }) => type));
  if (dangers.some(({ type }) => type === 'refused')) return 'refused';
  if (effects.includes('restart')) return 'restarts';
  if (effects.includes('pending')) return 'held';
  return stacks.length > 0 ? 'accepted' : 'nothing';
}
