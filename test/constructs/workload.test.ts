import {
  Claim,
  Config,
  CronTask,
  NodeAgent,
  Stack,
  StatefulApp,
  Task,
  WebApp,
  Worker,
  existingConfig,
  existingSecret,
} from '../../src';
import { manifestOf, testStack } from '../../src/testing';
import { errorsOf, findingsOf, image } from '../support/stacks';

function deployment(props, stageProps = {}) {
  const stack = testStack(stageProps);
  new Worker(stack, 'w', { image, ...(typeof props === 'function' ? props(stack) : props) });
  return manifestOf(stack, 'Deployment', 'w');
}
const pod = (props) => deployment(props).spec.template.spec;
const bare = (props) =>
  pod((stack) => ({ hardening: 'none', ...(typeof props === 'function' ? props(stack) : props) }));

test('strict hardening covers every container, and sets no user id', () => {
  const { securityContext, containers, initContainers, volumes } = pod({
    sidecars: { s: { image } },
    initContainers: { i: { image } },
  });
  expect(securityContext).toEqual({ runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } });
  expect(volumes).toEqual([{ name: 'tmp', emptyDir: {} }]);
  expect([...containers, ...initContainers].map(({ name, ...container }) => container)).toEqual(
    Array(3).fill({
      image,
      securityContext: {
        allowPrivilegeEscalation: false,
        readOnlyRootFilesystem: true,
        capabilities: { drop: ['ALL'] },
      },
      volumeMounts: [{ name: 'tmp', mountPath: '/tmp' }],
    }),
  );
});

test('restricted hardening leaves the root writable, and none writes nothing', () => {
  expect(pod({ hardening: 'restricted' }).containers).toEqual([
    { name: 'w', image, securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } } },
  ]);
  expect(bare({})).toEqual({ containers: [{ name: 'w', image }] });
});

test('env keeps its order, and takes values and references', () => {
  const env = {
    Z: 'z',
    N: 0,
    B: false,
    E: '',
    GONE: null,
    S: existingSecret('db').key('url'),
    C: existingConfig('c').key('k', { optional: true }),
    F: { fieldRef: { fieldPath: 'spec.nodeName' } },
  };
  expect(bare({ env, container: { env: [{ name: 'LAST', value: 'l' }] } }).containers[0].env).toEqual([
    { name: 'Z', value: 'z' },
    { name: 'N', value: '0' },
    { name: 'B', value: 'false' },
    { name: 'E', value: '' },
    { name: 'S', valueFrom: { secretKeyRef: { name: 'db', key: 'url' } } },
    { name: 'C', valueFrom: { configMapKeyRef: { name: 'c', key: 'k', optional: true } } },
    { name: 'F', valueFrom: env.F },
    { name: 'LAST', value: 'l' },
  ]);
});

test('mounts of one object share a volume, and scratch folders only on one path or by name', () => {
  const { volumes, containers } = bare((stack) => {
    const config = new Config(stack, 'app.conf', { data: { a: '1' } });
    return {
      volumes: { shared: { emptyDir: { medium: 'Memory' } } },
      mounts: {
        '/etc/app': config,
        '/etc/a': config.key('a'),
        '/keys': { from: existingSecret('keys'), mode: '0440', readOnly: true },
        '/a/b': { emptyDir: {} },
        '/a-b': { emptyDir: {} },
        '/in': 'shared',
      },
      sidecars: { s: { image, mounts: { '/a/b': { emptyDir: {} }, '/out': { from: 'shared', subPath: 'x' } } } },
    };
  });
  const second = expect.stringMatching(/^a-b-[0-9a-f]{6}$/);
  expect(volumes).toEqual([
    { name: 'shared', emptyDir: { medium: 'Memory' } },
    { name: 'app-conf', configMap: { name: expect.stringMatching(/^app.conf-copy-/) } },
    { name: 'keys', secret: { secretName: 'keys', defaultMode: 0o440 } },
    { name: 'a-b', emptyDir: {} },
    { name: second, emptyDir: {} },
  ]);
  expect(containers.flatMap(({ volumeMounts }) => volumeMounts)).toEqual([
    { name: 'app-conf', mountPath: '/etc/app' },
    { name: 'app-conf', mountPath: '/etc/a', subPath: 'a' },
    { name: 'keys', mountPath: '/keys', readOnly: true },
    { name: 'a-b', mountPath: '/a/b' },
    { name: second, mountPath: '/a-b' },
    { name: 'shared', mountPath: '/in' },
    { name: 'a-b', mountPath: '/a/b' },
    { name: 'shared', mountPath: '/out', subPath: 'x' },
  ]);
});

test("a probe asks the container's first TCP port unless it names one", () => {
  const [container] = bare({
    ports: { dns: { containerPort: 53, protocol: 'UDP' }, admin: 9000 },
    readinessProbe: '/ready',
    livenessProbe: { path: '/', port: 1, periodSeconds: 3 },
    startupProbe: { grpc: { port: 2 } },
  }).containers;
  expect(container).toMatchObject({
    readinessProbe: { httpGet: { path: '/ready', port: 'admin' } },
    livenessProbe: { httpGet: { path: '/', port: 1 }, periodSeconds: 3 },
    startupProbe: { grpc: { port: 2 } },
  });
});

test('labels reach neither the selector nor the pods', () => {
  const { metadata, spec } = deployment(
    { labels: { tier: 'web' }, podLabels: { v: '1' } },
    { labels: { team: 'pay' } },
  );
  expect(metadata.labels).toEqual({ team: 'pay', tier: 'web', 'app.kubernetes.io/name': 'w' });
  expect(spec.selector).toEqual({ matchLabels: { 'app.kubernetes.io/name': 'w' } });
  expect(spec.template.metadata.labels).toEqual({ 'app.kubernetes.io/name': 'w', v: '1' });
});

test('a selector replaces ours in the Service, the budget and the spread', () => {
  const stack = testStack();
  const selector = { name: 'till' };
  new WebApp(stack, 'w', { image, port: 80, selector, disruptionBudget: true, spread: 'require-zones' });
  expect(manifestOf(stack, 'Service', 'w').spec.selector).toEqual(selector);
  expect(manifestOf(stack, 'PodDisruptionBudget', 'w').spec).toEqual({
    maxUnavailable: 1,
    selector: { matchLabels: selector },
  });
  expect(manifestOf(stack, 'Deployment', 'w').spec.template).toMatchObject({
    metadata: { labels: selector },
    spec: {
      topologySpreadConstraints: [{ whenUnsatisfiable: 'DoNotSchedule', labelSelector: { matchLabels: selector } }],
    },
  });
});

test("spread adds to the user's own affinity", () => {
  const own = { weight: 1, podAffinityTerm: { topologyKey: 'rack' } };
  const { affinity } = pod({
    spread: 'prefer-nodes',
    affinity: { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [own] } },
  });
  expect(affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution).toMatchObject([
    own,
    { weight: 100 },
  ]);
});

test('a claim for one node makes the default strategy Recreate', () => {
  const strategy = (accessModes) =>
    deployment((stack) => ({ mounts: { '/d': new Claim(stack, 'd', { size: '1Gi', accessModes }) } })).spec.strategy
      .type;
  expect([strategy(undefined), strategy(['ReadWriteMany'])]).toEqual(['Recreate', 'RollingUpdate']);
});

test('with no Application to ignore them, an autoscaled app has no replicas', () => {
  const stack = testStack();
  new Worker(stack, 'w', { image, replicas: 2, autoscale: { min: 4, max: 9, cpuPercent: 70 } });
  expect(manifestOf(stack, 'Deployment', 'w').spec).not.toHaveProperty('replicas');
  expect(manifestOf(stack, 'HorizontalPodAutoscaler', 'w').spec).toEqual({
    scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'w' },
    minReplicas: 4,
    maxReplicas: 9,
    metrics: [{ type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization: 70 } } }],
  });
});

test('no replicas stops an autoscaled app too', () => {
  expect(deployment({ replicas: 0, autoscale: { max: 2 } }).spec.replicas).toBe(0);
});

test("a stage's probes and drain do not reach a Job", () => {
  const stack = testStack({ workloadDefaults: { livenessProbe: '/', drainSeconds: 5, hardening: 'none' } });
  new Task(stack, 't', { image });
  expect(manifestOf(stack, 'Job', 't').spec.template.spec.containers).toEqual([{ name: 't', image }]);
});

test("another namespace's Config is not taken for one of the same name", () => {
  const props = (stack) => ({ envFrom: [new Config(new Stack(stack.stage, 'other'), 'c', {})] });
  expect(() => deployment(props)).toThrow('names ConfigMap c of the namespace other-test');
});

test('an adopted workload has only what its props say', () => {
  const props = (stack) => ({
    adopt: true,
    selector: { app: 'w' },
    envFrom: [new Config(stack, 'c', { data: { a: 'b' } })],
  });
  expect(deployment(props, { workloadDefaults: { env: { A: 'b' } } })).toEqual({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'w', namespace: 'test-test' },
    spec: {
      selector: { matchLabels: { app: 'w' } },
      template: {
        metadata: { labels: { app: 'w' } },
        spec: { containers: [{ name: 'w', image, envFrom: [{ configMapRef: { name: 'c' } }] }] },
      },
    },
  });
});

test("a StatefulApp has a headless Service on the pod's own ports, and no label on its disks", () => {
  const stack = testStack({ labels: { version: '1' } });
  const db = new StatefulApp(stack, 'db', {
    image,
    port: 8080,
    storage: { data: { path: '/data', size: '5Gi', storageClassName: '' } },
  });
  expect(db.host).toBe('db.test-test.svc');
  expect(manifestOf(stack, 'Service', 'db').spec).toMatchObject({
    clusterIP: 'None',
    ports: [{ port: 8080, targetPort: 'http' }],
  });
  const { spec } = manifestOf(stack, 'StatefulSet', 'db');
  expect(spec.serviceName).toBe('db');
  expect(spec.volumeClaimTemplates).toEqual([
    {
      metadata: { name: 'data' },
      spec: { accessModes: ['ReadWriteOnce'], storageClassName: '', resources: { requests: { storage: '5Gi' } } },
    },
  ]);
  expect(spec.template.spec.containers[0].volumeMounts).toContainEqual({ name: 'data', mountPath: '/data' });
  expect(errorsOf(stack)).toEqual([]);
});

describe('a Task', () => {
  const job = (props, edit = (task) => task) =>
    manifestOf(Stack.of(edit(new Task(testStack(), 't', { image, ...props }))), 'Job', 't');

  test('is a hook with a Job for each run, and limits', () => {
    expect(job({})).toMatchObject({
      metadata: {
        generateName: 't-',
        labels: { 'cdk8s-stages/hook': 't' },
        annotations: {
          'argocd.argoproj.io/hook': 'Sync',
          'argocd.argoproj.io/hook-delete-policy': 'BeforeHookCreation',
        },
      },
      spec: {
        backoffLimit: 0,
        activeDeadlineSeconds: 1800,
        ttlSecondsAfterFinished: 86400,
        template: { spec: { restartPolicy: 'Never' } },
      },
    });
    expect(job({}).metadata).not.toHaveProperty('name');
  });

  test.each([
    [{}, 36],
    [{ completionMode: 'Indexed', completions: 12 }, 30],
  ])("with %j, a long name leaves room for Argo CD's suffix, and stays apart", (props, length) => {
    const stack = testStack();
    for (const end of 'ab') new Task(stack, `${'m'.repeat(60)}-${end}`, { image, ...props });
    const prefixes = stack.toJson().flatMap(({ metadata }) => metadata.generateName ?? []);
    expect([...new Set(prefixes)].map((prefix) => prefix.length)).toEqual([length, length]);
    expect(findingsOf(stack)).toEqual([]);
  });

  test("has a backoffLimit where no retry of the sync runs it again, or its app's route may be slow", () => {
    expect(['on-change', 'post-sync'].map((run) => job({ run }).spec.backoffLimit)).toEqual([2, 2]);
  });

  test('that runs on change is named by its final spec, and by nothing else', () => {
    const name = (props, edit?) => job({ run: 'on-change', ...props }, edit).metadata.name;
    expect(name({ labels: { a: 'b' } })).toBe(name({}));
    expect(name({ args: ['a'] })).not.toBe(name({}));
    expect(name({}, (task) => task.patchPod((template) => void (template.spec.containers[0].args = ['a'])))).toBe(
      name({ args: ['a'] }),
    );
  });

  test('ends with its main container, although it has a sidecar', () => {
    const { containers, initContainers } = job({ sidecars: { proxy: { image } }, initContainers: { first: { image } } })
      .spec.template.spec;
    expect(containers).toHaveLength(1);
    expect(initContainers.map(({ name, restartPolicy }) => [name, restartPolicy])).toEqual([
      ['first', undefined],
      ['proxy', 'Always'],
    ]);
  });

  test('that is adopted is a plain Job under its own name', () => {
    expect(job({ adopt: true, restartPolicy: 'OnFailure' })).toEqual({
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { name: 't', namespace: 'test-test' },
      spec: { template: { spec: { restartPolicy: 'OnFailure', containers: [{ name: 't', image }] } } },
    });
  });
});

test("a stage's defaults reach each kind of workload, as far as it has them", () => {
  const stack = testStack({ workloadDefaults: { replicas: 0, nodeSelector: { pool: 'a' } } });
  new NodeAgent(stack, 'agent', { image });
  new CronTask(stack, 'report', { image, schedule: '@daily' });
  new StatefulApp(stack, 'db', { image });
  expect(manifestOf(stack, 'DaemonSet', 'agent').spec.template.spec.nodeSelector).toEqual({ pool: 'a' });
  expect(manifestOf(stack, 'CronJob', 'report').spec).toMatchObject({
    concurrencyPolicy: 'Forbid',
    jobTemplate: { spec: { template: { spec: { nodeSelector: { pool: 'a' } } } } },
  });
  expect(manifestOf(stack, 'StatefulSet', 'db').spec.replicas).toBe(0);
  expect(errorsOf(stack)).toEqual([]);
});

test.each([
  [{ image: undefined }, 'has no image'],
  [{ adopt: true }, 'there is no selector'],
  [{ env: [{ name: 'A', value: 'b' }] }, 'env is a list'],
  [{ env: { A: existingSecret('db') } }, 'env.A is a whole Secret'],
  [{ env: { A: Number('x') } }, 'env.A is NaN'],
  [{ envFrom: [{ kind: 'Service', name: 'a' }] }, 'envFrom takes a ConfigMap or Secret, and was given a Service'],
  [{ mounts: { '/a': { from: existingSecret('a'), mode: 440 } } }, "like '0440'"],
  [
    { mounts: { '/a': { from: { emptyDir: {} }, name: 'v' }, '/b': { from: existingSecret('a'), name: 'v' } } },
    'two different volumes are named "v"',
  ],
  [{ drainSeconds: '1; reboot' }, 'give a whole number of seconds'],
  [{ drainSeconds: 5, container: { lifecycle: { preStop: { sleep: { seconds: 1 } } } } }, 'both set the stop hook'],
  [{ spread: 'nodes' }, "write 'prefer-nodes'"],
])('%j is a mistake in props', (props, message) => {
  expect(() => deployment(props)).toThrow(message);
});

test.each([
  [{ mounts: { '/a': { kind: 'PersistentVolumeClaim', name: 'a', readOnly: true } } }, '"readOnly"', '{ from: …'],
  [{ mounts: { '/a': { ...existingSecret('a').key('b'), mode: '0400' } } }, '"mode"', '{ from: …'],
  [{ envFrom: [{ kind: 'Secret', name: 'a', prefix: 'A_' }] }, '"prefix"', '{ secretRef: '],
  [{ env: { A: { source: { kind: 'Secret', name: 'a', namespace: 'b' }, key: 'c' } } }, '"namespace"', 'remove it'],
])('an option within a reference is refused, and not dropped: %j', (props, option, fix) => {
  const stack = testStack();
  new Worker(stack, 'w', { image, ...props });
  const errors = errorsOf(stack);
  expect(errors).toEqual([expect.stringContaining(`has ${option} within a reference`)]);
  expect(errors[0]).toContain(fix);
});

test('an undefined subPath leaves a key mounted as a single file', () => {
  const mounts = { '/a': { from: existingConfig('a').key('b'), subPath: undefined } };
  expect(pod({ mounts }).containers[0].volumeMounts[0]).toEqual({ name: 'a', mountPath: '/a', subPath: 'b' });
});

test("null removes a label of the stage's", () => {
  const labelsOf = (labels) => deployment({ labels }, { labels: { team: 'a', site: 'b' } }).metadata.labels;
  expect(labelsOf({ team: null })).toEqual({ site: 'b', 'app.kubernetes.io/name': 'w' });
  expect(labelsOf(null)).toBeUndefined();
});

test('a claim that is a named volume and a mount is one volume', () => {
  const claim = { kind: 'PersistentVolumeClaim', name: 'files' };
  const { volumes, containers } = pod({ hardening: 'none', volumes: { data: claim }, mounts: { '/a': claim } });
  expect([volumes.map(({ name }) => name), containers[0].volumeMounts[0].name]).toEqual([['data'], 'data']);
});

test("a spread joins an anti-affinity that is given in the pod's wire format", () => {
  const term = { labelSelector: { matchLabels: { app: 'db' } }, topologyKey: 'zone' };
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
  const { podAntiAffinity } = pod({ spread: 'require-nodes', pod: { affinity } }).affinity;
  const keys = podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution.map(({ topologyKey }) => topologyKey);
  expect(keys).toEqual(['zone', 'kubernetes.io/hostname']);
});

test.each(['./a', '.'])('a Config mounted with the subPath %s restarts the pods when it changes', (subPath) => {
  const [one, two] = ['1', '2'].map(
    (a) =>
      deployment((stack) => ({ mounts: { '/a': { from: new Config(stack, 'c', { data: { a } }), subPath } } })).spec
        .template,
  );
  expect(one).not.toEqual(two);
});
