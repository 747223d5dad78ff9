import { describeCheck } from './cases';

const PATH = 'spec.rules.0.http.paths.0';
const passthrough = (tls) => ({ 'spec.tls': { termination: 'passthrough', ...tls } });

describeCheck('service', [
  ['Service', { 'spec.ports': [] }, 'add a port'],
  ['Service', { 'spec.ports.1.name': undefined }, 'is required where there are several ports'],
  ['Service', { 'spec.ports.1.port': 80 }, '80 is there twice'],
  ['Service', { 'spec.ports.0.nodePort': 30080 }, 'needs the type "NodePort" or "LoadBalancer"'],
  ['Service', { 'spec.type': 'LoadBalancer', 'spec.clusterIP': 'None' }, 'does not go with the type "LoadBalancer"'],
  ['Service', { 'spec.ports.1': { name: 'quic', port: 80, protocol: 'UDP' } }],
  ['Service', { spec: { clusterIP: 'None' } }],
  ['Service', { spec: { type: 'ExternalName', externalName: 'db.example.com.' } }],
]);

describeCheck('ingress', [
  ['Ingress', { [`${PATH}.path`]: 'api' }, 'must start with "/"'],
  ['Ingress', { [`${PATH}.backend.service.port.number`]: 80 }, 'needs either a name or a number'],
  ['Ingress', { 'spec.rules': [] }, 'needs rules or a defaultBackend'],
  ['Ingress', { [`${PATH}.path`]: undefined, [`${PATH}.pathType`]: 'ImplementationSpecific' }],
]);

describeCheck('autoscaler', [
  ['HorizontalPodAutoscaler', { 'spec.maxReplicas': 1 }, 'spec.maxReplicas is 1 and the minimum is 2'],
  ['HorizontalPodAutoscaler', { 'spec.metrics.0.type': 'Pods' }, 'is required for the type "Pods"'],
  ['HorizontalPodAutoscaler', { 'spec.scaleTargetRef.apiVersion': 'v1' }, 'such as "apps/v1"'],
  ['HorizontalPodAutoscaler', { 'spec.metrics': undefined, 'spec.minReplicas': 5 }],
]);

describeCheck('budget-bounds', [
  ['PodDisruptionBudget', { 'spec.minAvailable': 1 }, 'keep one'],
  ['PodDisruptionBudget', { 'spec.maxUnavailable': '101%' }, 'at most "100%"'],
  ['PodDisruptionBudget', { 'spec.maxUnavailable': 0 }],
]);

describeCheck('storage', [
  ['PersistentVolumeClaim', { 'spec.accessModes': [] }, 'spec.accessModes is required'],
  ['StatefulSet', { 'spec.volumeClaimTemplates.0.spec.resources': {} }, 'storage is required'],
  ['PersistentVolumeClaim', { 'spec.storageClassName': '' }],
]);

describeCheck('config-data', [
  ['ConfigMap', { data: { 'conf/app.ini': '' } }, 'is no valid key'],
  ['ConfigMap', { data: { 'logo.png': '' } }, 'is in data too'],
  ['Secret', { stringData: undefined }, 'needs the key tls.key'],
  [
    'Secret',
    { type: 'kubernetes.io/dockerconfigjson', stringData: { '.dockerconfigjson': 'auths' } },
    'needs a JSON object',
  ],
  ['ConfigMap', { data: JSON.parse('{"__proto__": "a", "constructor": "b", ".env": null}') }],
]);

describeCheck('rbac', [
  ['Role', { 'rules.0.apiGroups': undefined }, 'write [""] for the core group'],
  ['RoleBinding', { 'subjects.0.apiGroup': 'rbac.authorization.k8s.io' }, 'a ServiceAccount has none'],
  ['RoleBinding', { kind: 'ClusterRoleBinding', 'roleRef.kind': 'ClusterRole' }, 'subjects[0].namespace is required'],
  ['Role', { kind: 'ClusterRole', rules: [{ nonResourceURLs: ['/metrics'], verbs: ['get'] }] }],
]);

describeCheck('network-policy', [
  ['NetworkPolicy', { 'spec.egress.0.to.0.ipBlock.cidr': '10.0.0.1' }, 'is no address range'],
  ['NetworkPolicy', { 'spec.egress.0.to.0.ipBlock.except': ['192.168.0.0/16'] }, 'is not a part of "10.0.0.0/8"'],
  ['NetworkPolicy', { 'spec.ingress.0.from': [{}] }, 'needs a podSelector'],
  ['NetworkPolicy', { spec: { podSelector: {}, ingress: [{}], egress: [] } }],
]);

describeCheck('quota', [
  ['ResourceQuota', { 'spec.hard': { 'request.cpu': 1 } }, 'did you mean requests.cpu?'],
  ['ResourceQuota', { 'spec.hard': { services: 1 }, 'spec.scopes': ['Terminating'] }, 'cannot be counted in the scope'],
  ['LimitRange', { 'spec.limits.0.default.memory': '2Gi' }, 'is above max'],
  ['ResourceQuota', { 'spec.hard': { 'count/deployments.apps': 5, 'requests.nvidia.com/gpu': 1 } }],
]);

describeCheck('route', [
  ['Route', { ...passthrough({}), 'spec.path': '/x' }, 'spec.path does not go with passthrough'],
  ['Route', passthrough({ insecureEdgeTerminationPolicy: 'Allow' }), '"Allow" does not go with passthrough'],
  ['Route', passthrough({ certificate: 'PEM' }), 'certificate does not go with passthrough'],
  ['Route', { 'spec.tls.destinationCACertificate': 'PEM' }, 'needs reencrypt'],
  ['Route', { 'spec.path': 'api' }, 'must start with "/"'],
  ['Route', { 'spec.port.targetPort': '3000' }, 'write 3000, without quotes'],
  ['Route', { 'spec.tls.termination': 'terminate' }, 'write "edge" or'],
  ['Route', passthrough({ insecureEdgeTerminationPolicy: 'Redirect' })],
]);

describeCheck('build-config', [
  ['BuildConfig', { 'spec.strategy.sourceStrategy.from.name': 'nginx' }, 'write <stream>:<tag>'],
  ['BuildConfig', { 'spec.output.to.name': 'shop' }, 'write <stream>:<tag>'],
  ['BuildConfig', { 'spec.triggers.0.type': 'Nonsense' }, 'which OpenShift would drop'],
  ['BuildConfig', { 'spec.strategy': {} }, 'needs one of sourceStrategy'],
  ['BuildConfig', { 'spec.output.to': { kind: 'ImageStream', name: 'shop' } }],
  ['BuildConfig', { 'spec.strategy.sourceStrategy.from': { kind: 'DockerImage', name: 'nginx' } }],
]);

describeCheck('image-stream', [
  [
    'ImageStream',
    { 'spec.tags.0.from.name': 'http://127.0.0.1:5000/demo/nginx:1' },
    'write "127.0.0.1:5000/demo/nginx:1"',
  ],
  ['ImageStream', { 'spec.tags.0.from.kind': 'Docker' }, 'write "DockerImage" or'],
  ['ImageStream', { 'spec.tags.1': { name: 'latest' } }, '"latest" is there twice'],
  ['ImageStream', { 'spec.tags.0.name': 'a/b' }, 'is no tag'],
  ['ImageStream', { spec: undefined }],
]);

describeCheck('application', [
  ['Application', { 'spec.destination.name': 'prod' }, 'needs either a server or a name'],
  ['Application', { 'spec.source': undefined }, 'spec.source is required'],
  ['Application', { 'spec.destination': { name: 'prod' } }],
]);
