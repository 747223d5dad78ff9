// Faults that people have reported of their own manifests.
import {
  Config,
  CronTask,
  EnvStage,
  Project,
  Resource,
  Stack,
  StatefulApp,
  Task,
  WebApp,
  Worker,
  existingSecret,
} from '../../../src';
import { testStack } from '../../../src/testing';
import { argoCd } from '../../plan/planning';
import { findingsOf, image } from '../../support/stacks';

/** Each case is a stack's code, and what the check says of it, if anything. */
function check(id, cases) {
  test.each(Object.entries(cases))(`${id}: %s`, (_, [build, text]) => {
    const stack = testStack({ app: { argoCd }, cluster: { name: 'one' } });
    build(stack);
    expect(findingsOf(stack, id).map(({ message }) => message)).toEqual(text ? [expect.stringContaining(text)] : []);
  });
}

const role = (rules) => (stack) =>
  new Resource(stack, 'support', {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    aggregationRule: { clusterRoleSelectors: [{}] },
    rules,
  });
check('aggregated-rules', {
  'rules of its own': [
    role([{ apiGroups: [''], resources: ['pods/exec'], verbs: ['create'] }]),
    'overwrites its own rules',
  ],
  'an empty list': [role([])],
});

const DB = { matchLabels: { 'app.kubernetes.io/name': 'db' } };
const policy = (spec) => (stack) => {
  new StatefulApp(stack, 'db', { image, ports: { pg: 5432 } });
  new Resource(stack, 'policy', { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', spec });
};
check('policy-port', {
  'a name that the pods lack': [
    policy({ podSelector: DB, ingress: [{ ports: [{ port: 'postgres' }] }] }),
    'write one of pg, 5432',
  ],
  'the same on the way out': [
    policy({ podSelector: {}, egress: [{ to: [{ podSelector: DB }], ports: [{ port: 'sql' }] }] }),
    '"sql"',
  ],
  'a name that they have': [policy({ podSelector: DB, ingress: [{ ports: [{ port: 'pg' }] }] })],
});

const paths = (written) => (stack) =>
  stack.patchApplication(
    ({ metadata }) => void (metadata.annotations = { 'argocd.argoproj.io/manifest-generate-paths': written }),
  );
check('generate-paths', {
  'a path from the root with no slash': [paths('dist/manifests/test/test'), 'would miss changes'],
  'a folder of a like name': [paths('/dist/manifests/test/te; ../other'), 'would miss changes'],
  ...Object.fromEntries(
    ['.', '/dist', '../other;..', '/dist/manifests/*/test/*.yaml'].map((path) => [path, [paths(path)]]),
  ),
});

const mounting = (mountsOf) => (stack) =>
  new Worker(stack, 'w', { image, mounts: mountsOf(new Config(stack, 'c', { data: { a: 1 } }), existingSecret('s')) });
check('nested-mount', {
  "a Secret's file in a Config's folder": [
    mounting((config, secret) => ({ '/etc/a': config, '/etc/a/b': secret.key('b') })),
    '/etc/a/b',
  ],
  'a file in a projected volume': [
    mounting((config) => ({ '/a/': { projected: { sources: [{ secret: { name: 's' } }] } }, '/a/b': config.key('a') })),
    '/a/b',
  ],
  'a whole volume': [mounting((config, secret) => ({ '/etc/a': config, '/etc/a/b': secret }))],
  'a file in an emptyDir': [mounting((config) => ({ '/a': { emptyDir: {} }, '/a/b': config.key('a') }))],
});

const site = (stack, name, host, annotations = { 'cert-manager.io/cluster-issuer': 'acme' }) =>
  new WebApp(stack, name, {
    image,
    port: 80,
    expose: { host, path: `/${name}`, tls: { secretName: 'tls' }, annotations },
  });
const certificate = (stack) =>
  new Resource(stack, 'cert', {
    apiVersion: 'cert-manager.io/v1',
    kind: 'Certificate',
    spec: { secretName: 'tls', dnsNames: ['b.test'] },
  });
check('shared-certificate', {
  'two Ingresses': [(stack) => [site(stack, 'a', 'a.test'), site(stack, 'b', 'b.test')], 'Secret tls'],
  'an Ingress and a Certificate': [(stack) => [site(stack, 'a', 'a.test'), certificate(stack)], 'Secret tls'],
  'the same host': [(stack) => [site(stack, 'a', 'a.test'), site(stack, 'b', 'a.test')]],
  'one that only reads it': [(stack) => [site(stack, 'a', 'a.test'), site(stack, 'b', 'b.test', {})]],
});

const onNode = (stack, name, protocol) =>
  new WebApp(stack, name, {
    image,
    port: 80,
    service: { type: 'NodePort', ports: [{ port: 80, nodePort: 30080, protocol }] },
  });
const stackOn = ({ stage }, name) => new Stack(new EnvStage(stage.app, 'other', { cluster: { name } }), 'shop');
check('node-port', {
  'two Services, whatever their protocols': [
    (stack) => [onNode(stack, 'a'), onNode(stack, 'b', 'UDP')],
    'node port 30080',
  ],
  'two stages of one cluster': [(stack) => [onNode(stack, 'a'), onNode(stackOn(stack, 'one'), 'a')], 'node port 30080'],
  'two clusters': [(stack) => [onNode(stack, 'a'), onNode(stackOn(stack, 'two'), 'a')]],
});

const inIstio = (props) => (stack) => [
  new Project(stack, 'p', { labels: { 'istio-injection': 'enabled' } }),
  new Task(stack, 't', { image, ...props }),
];
check('mesh-job', {
  "a Task in Istio's namespace": [inIstio({}), "podAnnotations: { 'sidecar.istio.io/nativeSidecar': 'true' }"],
  'a CronTask that asks for Linkerd': [
    (stack) =>
      new CronTask(stack, 'c', { image, schedule: '@daily', podAnnotations: { 'linkerd.io/inject': 'enabled' } }),
    'linkerd',
  ],
  'a native sidecar': [inIstio({ podAnnotations: { 'sidecar.istio.io/nativeSidecar': 'true' } })],
  'no sidecar': [inIstio({ podLabels: { 'sidecar.istio.io/inject': 'false' } })],
});

const besideJob = (ports) => (stack) => [
  new WebApp(stack, 'web', { image, port: 80 }),
  new Task(stack, 't', { image, ports, podLabels: { 'app.kubernetes.io/name': 'web' } }),
];
check('service-selector', {
  "a Job's pods that lack the named port": [besideJob(undefined)],
  "a Job's pods that have it": [besideJob({ http: 80 }), 'also selects the pods of Job'],
});
