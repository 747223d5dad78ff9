import { diagnoseEvent, diagnoseExit, diagnosePod } from '../../src/cluster/diagnose';
import { healthOf } from '../../src/model/health';

const VERSIONS = {
  Job: 'batch/v1',
  CronJob: 'batch/v1',
  Pod: 'v1',
  Service: 'v1',
  PersistentVolumeClaim: 'v1',
  Ingress: 'networking.k8s.io/v1',
};
const live = (kind, spec, status) => ({
  apiVersion: VERSIONS[kind] ?? 'apps/v1',
  kind,
  metadata: { name: 'x', generation: 2 },
  spec,
  status: { observedGeneration: 2, ...status },
});
const condition = (type, more = {}) => ({ conditions: [{ type, status: 'True', ...more }] });
const rolledOut = { replicas: 2, updatedReplicas: 2, availableReplicas: 2 };
const partition = { replicas: 3, updateStrategy: { rollingUpdate: { partition: 1 } } };

test.each([
  ['Deployment', { replicas: 2 }, rolledOut, 'healthy'],
  ['Deployment', { replicas: 0 }, {}, 'healthy'],
  ['Deployment', { replicas: 2 }, { ...rolledOut, observedGeneration: 1 }, 'progressing'],
  ['Deployment', { replicas: 2 }, { ...rolledOut, replicas: 3 }, 'progressing'],
  ['Deployment', { replicas: 2 }, { ...rolledOut, availableReplicas: 1 }, 'progressing'],
  ['Deployment', { replicas: 2, paused: true }, rolledOut, 'suspended'],
  ['Deployment', {}, condition('Progressing', { reason: 'ProgressDeadlineExceeded' }), 'degraded'],
  ['StatefulSet', partition, { readyReplicas: 3, updatedReplicas: 2 }, 'healthy'],
  ['StatefulSet', partition, { readyReplicas: 3, updatedReplicas: 1 }, 'progressing'],
  ['StatefulSet', partition, { readyReplicas: 2, updatedReplicas: 2 }, 'progressing'],
  ['StatefulSet', { replicas: 1, updateStrategy: { type: 'OnDelete' } }, { readyReplicas: 1 }, 'healthy'],
  ['DaemonSet', {}, { desiredNumberScheduled: 2, updatedNumberScheduled: 1, numberAvailable: 2 }, 'progressing'],
  ['DaemonSet', { updateStrategy: { type: 'OnDelete' } }, { desiredNumberScheduled: 2 }, 'healthy'],
  ['Job', {}, { succeeded: 1 }, 'progressing'],
  ['Job', {}, condition('Complete'), 'healthy'],
  ['Job', {}, condition('Failed'), 'degraded'],
  ['Job', {}, condition('Failed', { status: 'False' }), 'progressing'],
  ['Job', { suspend: true }, {}, 'suspended'],
  ['Pod', { restartPolicy: 'Never' }, { phase: 'Running', ...condition('Ready') }, 'progressing'],
  ['Pod', { restartPolicy: 'Always' }, { phase: 'Running', ...condition('Ready') }, 'healthy'],
  ['Service', { type: 'LoadBalancer' }, {}, 'progressing'],
  ['Ingress', {}, {}, undefined],
  ['CronJob', {}, {}, undefined],
  ['PersistentVolumeClaim', {}, { phase: 'Pending' }, undefined],
])('a %s with %j and %j is %s', (kind, spec, status, state) => {
  expect(healthOf(live(kind, spec, status))?.state).toBe(state);
});

const podWith = (status) =>
  live(
    'Pod',
    { restartPolicy: 'Always' },
    { containerStatuses: [{ name: 'app', image: 'app:1', restartCount: 0, ...status }] },
  );
const looping = (terminated) =>
  podWith({ state: { waiting: { reason: 'CrashLoopBackOff' } }, lastState: { terminated } });

test.each([
  [podWith({ state: { waiting: { reason: 'ImagePullBackOff', message: 'denied' } } }), 'image', /imagePullSecrets/],
  [looping({ exitCode: 137, reason: 'OOMKilled' }), 'crash-loop', /limits\.memory/],
  [looping({ exitCode: 128, reason: 'StartError', message: 'no such file' }), 'crash-loop', /has the command/],
  [looping({ exitCode: 0 }), 'crash-loop', /belongs in a Task/],
])('a pod that cannot start comes with its fix (%#)', (pod, reason, fix) => {
  expect(diagnosePod(pod, 0)).toMatchObject([{ reason, fix: expect.stringMatching(fix), container: 'app' }]);
});

test('what passes by itself is no problem', () => {
  expect(diagnosePod(podWith({ state: { waiting: { reason: 'ContainerCreating' } } }), 0)).toEqual([]);
  expect(
    diagnosePod(podWith({ restartCount: 1, state: { running: {} }, lastState: { terminated: { exitCode: 1 } } }), 0),
  ).toEqual([]);
  const message =
    'pods "a-" is forbidden: error looking up service account n/default: serviceaccount "default" not found';
  expect(diagnoseEvent({ ...live('Event', {}, {}), reason: 'FailedCreate', message })).toBeUndefined();
  const mount = 'MountVolume.SetUp failed for volume "kube-api-access-x" : configmap "kube-root-ca.crt" not found';
  expect(diagnoseEvent({ ...live('Event', {}, {}), reason: 'FailedMount', message: mount })).toBeUndefined();
});

test('a failure is laid to the main container, not to the sidecar that was stopped after it', () => {
  const pod = podWith({ state: { terminated: { exitCode: 3 } } });
  pod.status.initContainerStatuses = [{ name: 'proxy', state: { terminated: { exitCode: 143 } } }];
  expect(diagnoseExit(pod)).toMatchObject({ container: 'app', exitCode: 3 });
});

test('an unbound claim is a problem only once its provisioner has had time', () => {
  const message = '0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims.';
  const pod = live('Pod', {}, condition('PodScheduled', { status: 'False', reason: 'Unschedulable', message }));
  Object.assign(pod.metadata, { creationTimestamp: new Date(0).toISOString() });
  expect([5000, 60_000].map((now) => diagnosePod(pod, now).length)).toEqual([0, 1]);
});
