import { ApiObject, Chart, Testing } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { Construct } from 'constructs';
import { Config, CronTask, S2IBuild, Task, Wait, WebApp, Worker } from '../../src';
import { manifestOf, testStack } from '../../src/testing';
import { errorsOf, findingsOf, image, wavesOf } from '../support/stacks';

test("a workload takes cdk8s-plus's secrets, config maps, claims, accounts and values", () => {
  const stack = testStack();
  const secret = kplus.Secret.fromSecretName(stack, 'db-ref', 'db');
  const flags = new kplus.ConfigMap(stack, 'flags', { data: { a: 'b' } });
  new Worker(stack, 'worker', {
    image,
    serviceAccount: new kplus.ServiceAccount(stack, 'robot'),
    imagePullSecrets: [secret],
    envFrom: [flags],
    env: {
      URL: secret.envValue('url'),
      TEXT: kplus.EnvValue.fromValue('text'),
      CPU: kplus.EnvValue.fromResource(kplus.ResourceFieldPaths.CPU_LIMIT, { divisor: '1m' }),
    },
    mounts: { '/data': kplus.PersistentVolumeClaim.fromClaimName(stack, 'data-ref', 'data') },
    hardening: 'none',
  });
  expect(manifestOf(stack, 'Deployment', 'worker').spec.template).toMatchObject({
    metadata: { annotations: { 'cdk8s-stages/config-checksum': expect.any(String) } },
    spec: {
      serviceAccountName: 'robot',
      imagePullSecrets: [{ name: 'db' }],
      volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }],
      containers: [
        {
          envFrom: [{ configMapRef: { name: 'flags' } }],
          env: [
            { name: 'URL', valueFrom: { secretKeyRef: { name: 'db', key: 'url' } } },
            { name: 'TEXT', value: 'text' },
            { name: 'CPU', valueFrom: { resourceFieldRef: { resource: 'limits.cpu', divisor: '1m' } } },
          ],
        },
      ],
    },
  });
  expect(findingsOf(stack)).toEqual([]);
});

test("cdk8s-plus's Service, NetworkPolicy and autoscaler select our workloads", () => {
  const stack = testStack();
  const api = new Worker(stack, 'api', { image, resources: { requests: { cpu: '100m' } } });
  const caller = new Worker(stack, 'caller', { image, selector: { app: 'caller' } });
  new kplus.Service(stack, 'front', { selector: api, ports: [{ port: 80 }] });
  new kplus.NetworkPolicy(stack, 'only-caller', { selector: api }).addIngressRule(caller);
  new kplus.HorizontalPodAutoscaler(stack, 'scale', { target: api, maxReplicas: 3 });
  const matchLabels = { 'app.kubernetes.io/name': 'api' };
  expect(manifestOf(stack, 'Service', 'front').spec.selector).toEqual(matchLabels);
  expect(manifestOf(stack, 'NetworkPolicy', 'only-caller').spec).toMatchObject({
    podSelector: { matchLabels },
    ingress: [{ from: [{ podSelector: { matchLabels: { app: 'caller' } } }] }],
  });
  expect(manifestOf(stack, 'HorizontalPodAutoscaler', 'scale').spec.scaleTargetRef).toEqual({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    name: 'api',
  });
  expect(manifestOf(stack, 'Deployment', 'api').spec).not.toHaveProperty('replicas');
  expect(errorsOf(stack)).toEqual([]);
});

test('any cdk8s construct is named by its id, ordered and checked', () => {
  const stack = testStack({ labels: { team: 'pay' } });
  const legacy = new kplus.Deployment(stack, 'legacy', { containers: [{ image, portNumber: 80 }] });
  legacy.exposeViaService();
  legacy.node.addDependency(new Task(stack, 'migrate', { image }));
  new ApiObject(new Chart(stack, 'inner'), 'typo', {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'typo' },
    dta: {},
  });
  expect(wavesOf(stack)).toMatchObject({ 'Job migrate': -1, 'Deployment legacy': 0, 'Service legacy': 0 });
  expect(manifestOf(stack, 'ConfigMap', 'typo').metadata).toMatchObject({
    namespace: 'test-test',
    labels: { team: 'pay' },
  });
  expect(errorsOf(stack)).toEqual([expect.stringMatching(/ConfigMap typo: .*dta.*data/)]);
  expect(Testing.synth(stack)).toEqual(stack.toJson());
});

describe('in a plain Chart', () => {
  test('constructs that need no ordering work, checksums included', () => {
    const synth = (value) => {
      const chart = Testing.chart();
      const envFrom = [new Config(chart, 'settings', { data: { value } })];
      new WebApp(chart, 'web', { image, port: 80, expose: {}, envFrom });
      new CronTask(chart, 'report', { image, schedule: '@daily' });
      new Task(chart, 'seed', { image, run: 'on-change' });
      return Testing.synth(chart);
    };
    expect(synth('a').map(({ kind }) => kind)).toEqual([
      'ConfigMap',
      'Deployment',
      'Service',
      'Ingress',
      'CronJob',
      'Job',
    ]);
    expect(synth('a')[5].metadata.name).toMatch(/^seed-[0-9a-f]{8}$/);
    expect(synth('a')[1].spec.template).not.toEqual(synth('b')[1].spec.template);
  });

  test.each([
    (chart) => new Task(chart, 'migrate', { image }),
    (chart) => new S2IBuild(chart, 'site', { builder: image, source: { url: 'https://git.example.com/a.git' } }),
    (chart) => new Worker(chart, 'b', { image, dependsOn: [new Worker(chart, 'a', { image })] }),
  ])('the others say what they need (%#)', (fill) => {
    const chart = Testing.chart();
    fill(chart);
    expect(() => Testing.synth(chart)).toThrow(/needs sync waves; put it in a Stack/);
  });
});

test("what a Chart within a Stack holds is in the stack's namespace, hooks and addresses too", () => {
  const stack = testStack({ platform: 'openshift' });
  const chart = new Chart(stack, 'sub');
  new Wait(chart, 'up', { resource: { apiVersion: 'v1', kind: 'Pod', name: 'db' }, condition: 'Ready' });
  const source = { url: 'https://git.example.com/a.git', ref: 'f'.repeat(40) };
  const build = new S2IBuild(chart, 'site', { builder: 'registry.example.com/nginx:1', source });
  const { url } = new WebApp(chart, 'web', { image: build.image, port: 8080 });
  expect(new Set(stack.toJson().map(({ metadata }) => metadata.namespace))).toEqual(new Set([stack.namespace]));
  expect([url, build.image]).toEqual([`http://web.${stack.namespace}.svc`, expect.stringContaining(stack.namespace)]);
});

test('what cdk8s-plus derives is named after its owner, so that there can be two', () => {
  const stack = testStack();
  const robot = new kplus.ServiceAccount(stack, 'robot');
  for (const id of ['a', 'b']) {
    new kplus.Deployment(stack, id, { containers: [{ image, portNumber: 80 }] }).exposeViaIngress(`/${id}`);
    new kplus.ClusterRole(stack, `read-${id}`).bindInNamespace(stack.namespace, robot);
  }
  const namesOf = (wanted) => stack.toJson().flatMap(({ kind, metadata }) => (kind === wanted ? metadata.name : []));
  expect(['Service', 'Ingress', 'RoleBinding'].map(namesOf)).toEqual([
    ['a', 'b'],
    ['a', 'b'],
    ['read-a-robot', 'read-b-robot'],
  ]);
});

test('a network policy never takes a workload with no selector for every pod', () => {
  const stack = testStack();
  const task = new Task(stack, 'seed', { image, adopt: true, restartPolicy: 'Never' });
  new kplus.NetworkPolicy(stack, 'policy').addIngressRule(task);
  expect(errorsOf(stack)).toEqual([expect.stringContaining('would select every pod')]);
});

test("a binding whose id looks like one of cdk8s-plus's keeps its name in a group", () => {
  const stack = testStack();
  new kplus.RoleBinding(new Construct(stack, 'group'), 'RoleBinding-ci', { role: new kplus.Role(stack, 'reader') });
  expect(manifestOf(stack, 'RoleBinding', 'role-binding-ci').roleRef.name).toBe('reader');
});
