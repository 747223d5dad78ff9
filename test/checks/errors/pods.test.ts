import { StatefulApp } from '../../../src';
import { testStack } from '../../../src/testing';
import { errorsOf, image } from '../../support/stacks';
import { describeCheck } from './cases';

const memory = (amount) => ({ 'api.resources': { limits: { memory: amount } } });
const check = { exec: { command: ['true'] } };

describeCheck('image', [
  ['Deployment', { 'api.image': 'Shop/Api:V1' }, 'write "shop/api:V1"'],
  ['Deployment', { 'api.image': 'https://example.com/api:1 ' }, 'write "example.com/api:1"'],
  ['Deployment', { 'api.image': undefined }, 'container api: image is required'],
  ['Deployment', { 'api.image': ' ', 'metadata.annotations': { 'image.openshift.io/triggers': '[]' } }],
]);

describeCheck('port', [
  ['Service', { 'spec.ports.0.targetPort': '9090' }, 'write 9090, without quotes'],
  ['Deployment', { 'api.ports.1.name': 'metrics-internal' }, 'has 16 characters; shorten it to 15'],
  ['Deployment', { 'api.ports.1.name': 'http' }, '"http" is there twice'],
  ['Deployment', { 'api.ports.1.containerPort': 65536 }, 'from 1 to 65535'],
  ['Deployment', { 'api.readinessProbe.httpGet.port': 'htpp' }, 'is not a port of the container; did you mean "http"?'],
  ['DaemonSet', { 'api.ports.0.hostPort': 80 }, 'must equal containerPort'],
  ['Service', { 'spec.ports.0.name': 'metrics-internal', 'spec.ports.0.targetPort': undefined }],
]);

describeCheck('quantity', [
  ['Deployment', memory('256m'), 'container api: memory limit "256m" is a quarter of a byte; write "256Mi"'],
  ['Deployment', { 'api.resources.limits.memory': '256m' }, 'a quarter of a byte'],
  ['Deployment', memory('256MB'), '"256MB" is no quantity; write "256Mi"'],
  ['Deployment', memory(256), 'memory limit 256 is 256 bytes; write "256Mi"'],
  ['Deployment', { 'api.resources.requests.memory': '1Gi' }, 'memory request "1Gi" is above the limit "256Mi"'],
  ['Deployment', { 'api.resources.requests.cpu': -1 }, 'is negative'],
  ['PersistentVolumeClaim', { 'spec.resources.requests.storage': '500m' }, 'half a byte'],
  ['Deployment', memory('1288490188800m')],
  ['Deployment', memory('1.3Gi')],
  ['Deployment', memory(268435456)],
  ['Deployment', { 'api.resources.requests.cpu': '1000m' }],
]);

describeCheck('resource-name', [
  ['Deployment', { 'api.resources.limits.memroy': '1Gi' }, 'did you mean memory?'],
  ['Deployment', { 'api.resources': { requests: { 'nvidia.com/gpu': 1 } } }, 'needs a limit of the same amount'],
  ['Deployment', { 'api.resources': { limits: { 'nvidia.com/gpu': 1, 'hugepages-2Mi': '4Mi', cpu: 1 } } }],
]);

describeCheck('mode-range', [
  ['Deployment', { 'pod.volumes.1.configMap.defaultMode': 644 }, 'write 0o644'],
  ['Deployment', { 'pod.volumes.1.configMap.defaultMode': 0o777 }],
]);

describeCheck('pod', [
  ['Deployment', { 'pod.containers': [] }, 'add a container'],
  ['Deployment', { 'pod.initContainers.0.name': 'api' }, 'is the name of a container too'],
  ['Deployment', { 'pod.dnsPolicy': 'None' }, 'needs dnsConfig.nameservers'],
  ['DaemonSet', { 'pod.dnsPolicy': 'None' }],
]);

describeCheck('probe', [
  ['Deployment', { 'api.livenessProbe': { periodSeconds: 5 } }, 'needs one of httpGet, tcpSocket, exec, grpc'],
  ['Deployment', { 'api.livenessProbe.exec': check.exec }, 'has tcpSocket and exec; keep one'],
  ['Deployment', { 'api.livenessProbe.successThreshold': 2 }, 'only in a readiness probe'],
  ['Deployment', { 'api.lifecycle.preStop': { sleep: { seconds: 46 } } }, 'the pod has 45 to stop'],
  ['Deployment', { 'pod.initContainers.0.startupProbe': check }, 'is not for an init container'],
  ['Deployment', { 'pod.initContainers.0.startupProbe': check, 'pod.initContainers.0.restartPolicy': 'Always' }],
]);

describeCheck('env', [
  ['Deployment', { 'api.env.0.name': 'A=B' }, 'is no variable name'],
  ['Deployment', { 'api.env.1.value': 'x' }, 'has value and valueFrom'],
  ['Deployment', { 'api.env.2.valueFrom.fieldRef.fieldPath': 'status.podIp' }, 'did you mean status.podIP?'],
  ['Deployment', { 'api.env.0.name': '2FA', 'api.env.2.valueFrom.fieldRef.fieldPath': "metadata.labels['app']" }],
]);
describeCheck('env', [['Deployment', { 'api.env.0.name': '2FA' }, 'before Kubernetes 1.32']], {
  kubernetesVersion: '1.31',
});

describeCheck('volume', [
  ['Deployment', { 'api.volumeMounts.0.name': 'temp' }, '"temp" is not a volume of the pod; did you mean "tmp"?'],
  ['StatefulSet', { 'spec.volumeClaimTemplates': [] }, '"data" is not a volume of the pod'],
  ['Deployment', { 'api.volumeMounts.1.mountPath': '/tmp' }, 'is there twice'],
  ['Deployment', { 'api.volumeMounts.1.subPath': '../a' }, 'has a ".."'],
  ['Deployment', { 'pod.volumes.0.hostPath': { path: '/a' } }, 'has emptyDir and hostPath'],
  ['Deployment', { 'pod.volumes.0': { name: 'tmp' } }],
]);

describeCheck('security-context', [
  ['Deployment', { 'api.securityContext.privileged': true }, 'has privileged with allowPrivilegeEscalation: false'],
  ['Deployment', { 'pod.securityContext.seccompProfile.type': 'Localhost' }, 'localhostProfile is required'],
  ['Deployment', { 'pod.securityContext.runAsUser': 0, 'pod.os': { name: 'linux' } }],
]);

describeCheck('scheduling', [
  ['Deployment', { 'pod.tolerations.0.operator': 'Exists' }, 'has a value with operator "Exists"'],
  ['Deployment', { 'pod.topologySpreadConstraints.0.maxSkew': 0 }, 'write 1 or more'],
  ['Deployment', { 'pod.tolerations': [{ operator: 'Exists' }] }],
]);

describeCheck('rollout', [
  ['Deployment', { 'spec.strategy.rollingUpdate.maxUnavailable': '1' }, 'write 1 without quotes, or "1%"'],
  ['Deployment', { 'spec.strategy.rollingUpdate.maxSurge': '0%' }, 'no pod could be replaced'],
  ['Deployment', { 'spec.strategy.type': 'Recreate' }, 'does not go with "Recreate"'],
  ['Deployment', { 'pod.restartPolicy': 'Never' }, 'run the pod as a Job'],
  ['Deployment', { 'spec.minReadySeconds': 600 }, 'set it above minReadySeconds'],
  ['DaemonSet', { 'spec.updateStrategy.rollingUpdate': { maxSurge: 1 } }, 'set the other to 0'],
  ['Deployment', { 'spec.replicas': 0, 'spec.strategy.rollingUpdate': { maxUnavailable: '25%', maxSurge: '200%' } }],
]);

describeCheck('job', [
  ['Job', { 'spec.successPolicy.rules.0.succeededIndexes': '0,2-5' }, 'goes beyond the last index, 4'],
  ['Job', { 'spec.successPolicy.rules.0.succeededIndexes': '2,1' }, 'write rising indexes'],
  ['Job', { 'spec.successPolicy.rules.0.succeededCount': 4 }, 'from 0 to 3'],
  ['Job', { 'spec.completionMode': undefined }, 'spec.successPolicy needs completionMode "Indexed"'],
  ['Job', { 'spec.completions': undefined }, 'spec.completions is required'],
  ['Job', { 'metadata.name': 'a'.repeat(62) }, 'host names'],
  ['Job', { 'pod.restartPolicy': 'OnFailure' }, 'a podFailurePolicy needs "Never"'],
  [
    'CronJob',
    { 'spec.jobTemplate.spec.template.spec.restartPolicy': undefined },
    'is missing; a Job needs "Never" or "OnFailure"',
  ],
  ['Job', { 'spec.successPolicy.rules.0.succeededIndexes': '4', 'spec.backoffLimit': 0 }],
]);

describeCheck('schedule', [
  [
    'CronJob',
    { 'spec.schedule': '0 9 * * 7' },
    'spec.schedule "0 9 * * 7" is not valid: the day of the week "7" is outside 0-6',
  ],
  ['CronJob', { 'spec.schedule': '@daily' }],
]);

describeCheck('time-zone', [
  ['CronJob', { 'spec.timeZone': 'Europe/Olso' }, 'did you mean "Europe/Oslo"?'],
  ['CronJob', { 'spec.timeZone': 'new york' }, 'did you mean "America/New_York"?'],
  ['CronJob', { 'spec.timeZone': 'europe/oslo' }, 'did you mean "Europe/Oslo"?'],
  ['CronJob', { 'spec.timeZone': 'UTC+8' }, 'write an IANA name'],
  ['CronJob', { 'spec.timeZone': 'Asia/Calcutta' }],
  ['CronJob', { 'spec.timeZone': 'Europe/Kyiv' }],
]);

test.each([
  [{ ports: { admin: 70000 } }, 'ports.admin is 70000'],
  [{ ports: { Admin: 81 } }, 'ports: the name "Admin" is no port name'],
  [{ env: { A: 1, IP: { fieldRef: { fieldPath: 'status.ip' } } } }, 'env.IP.fieldRef'],
  [{ mounts: { '/a': { from: { emptyDir: {} }, subPath: '/b' } } }, `mounts['/a'].subPath "/b"`],
  [{ storage: { data: { path: '/data', size: '1GB' } } }, 'storage.data.size'],
])('an error in %j names the key that was written', (props, message) => {
  const stack = testStack();
  new StatefulApp(stack, 'db', { image, port: 5432, ...props });
  expect(errorsOf(stack)).toContainEqual(expect.stringContaining(message));
});
