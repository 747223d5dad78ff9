import { App, EnvStage, Include, Stack, Worker, suppress } from '../../src';
import { manifestOf, testStack } from '../../src/testing';
import { Project } from '../support/project';

const RBAC = 'rbac.authorization.k8s.io/v1';
const object = (apiVersion, kind, name, body = {}, namespace?) => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  ...body,
});
const account = (name, namespace?) => object('v1', 'ServiceAccount', name, {}, namespace);
const binding = (kind, subjects, namespace?) =>
  object(
    RBAC,
    kind,
    'view',
    {
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
      subjects: subjects.map(([name, namespace]) => ({ kind: 'ServiceAccount', name, namespace })),
    },
    namespace,
  );

function fileOf(content) {
  const text =
    typeof content === 'string' ? content : JSON.stringify({ apiVersion: 'v1', kind: 'List', items: content });
  return new Project({ 'in.yaml': text }).path('in.yaml');
}

function included(content, props = {}) {
  const stack = testStack();
  const include = new Include(stack, 'vendor', { path: fileOf(content), ...props });
  return { stack, include, findings: () => (stack.node.root as App).render().findings };
}

const DATABASE = `
apiVersion: apps/v1
kind: Deployment
metadata:
  name: db
  labels: &labels { app: db }
spec:
  selector: { matchLabels: *labels }
  template:
    metadata: { labels: { <<: *labels, role: primary } }
    spec:
      containers: [{ name: db, image: 'db:1.0.0', args: [cp, -r, ., '12:30'] }]
      volumes: [{ name: scratch, emptyDir: {} }, { name: keys, secret: { secretName: keys, defaultMode: 0440 } }]
`;

test("objects keep their values and gain the stack's namespace", () => {
  const { metadata, spec } = manifestOf(included(DATABASE).stack, 'Deployment', 'db');
  expect(metadata).toEqual({ name: 'db', namespace: 'test-test', labels: { app: 'db' } });
  expect(spec.template.spec.volumes).toEqual([
    { name: 'scratch', emptyDir: {} },
    { name: 'keys', secret: { secretName: 'keys', defaultMode: 288 } },
  ]);
});

test('a null stays, and a Job with only a prefix gains no name', () => {
  const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { generateName: 'once-' } };
  const [config, once] = included([object('v1', 'ConfigMap', 'a', { data: { FLAG: null } }), job]).include.resources;
  expect(config.toJson().data).toEqual({ FLAG: null });
  expect(once.toJson().metadata).toEqual({ generateName: 'once-', namespace: 'test-test' });
});

test('a patch of one use of an anchor leaves the others', () => {
  const { stack, include } = included(DATABASE);
  include.get('Deployment', 'db').patch(({ metadata }) => void (metadata.labels!.team = 'pay'));
  const { metadata, spec } = manifestOf(stack, 'Deployment', 'db');
  expect([metadata.labels, spec.selector.matchLabels]).toEqual([{ app: 'db', team: 'pay' }, { app: 'db' }]);
});

test.each([
  ['the whole', (include) => include],
  ['one object', (include) => include.get('Deployment', 'db')],
])('a workload can depend on %s', (_, pick) => {
  const { stack, include } = included(DATABASE);
  new Worker(stack, 'api', { image: 'api:1.0.0', dependsOn: [pick(include)] });
  expect(manifestOf(stack, 'Deployment', 'db').metadata.annotations).toEqual({ 'argocd.argoproj.io/sync-wave': '-1' });
});

test('its objects are checked, and a check can be suppressed for one of them', () => {
  const { include, findings } = included(DATABASE.replace('spec:', 'spec:\n  replica: 2'));
  const errors = () => findings().filter(({ severity }) => severity === 'error');
  expect(errors()).toEqual([
    expect.objectContaining({ check: 'unknown-field', message: expect.stringContaining('replica') }),
  ]);
  suppress(include.get('Deployment', 'db'), 'unknown-field', 'the vendor knows');
  expect(errors()).toEqual([]);
});

describe('get', () => {
  test('tells apart kinds of different groups, and namespaces', () => {
    const { include } = included([
      object('serving.knative.dev/v1', 'Service', 'a'),
      object('v1', 'Service', 'a'),
      account('b', 'one'),
      account('b', 'two'),
    ]);
    const found = [
      include.get('Service.serving.knative.dev', 'a'),
      include.get('Service', 'a'),
      include.get('ServiceAccount', 'b', 'two'),
    ];
    expect(found.map((resource) => include.resources.indexOf(resource))).toEqual([0, 1, 3]);
  });

  test.each([
    ['reeder', 'has no ServiceAccount reeder; did you mean ServiceAccount reader?'],
    ['reader', "write get('ServiceAccount', 'reader', 'one') or get('ServiceAccount', 'reader', 'two')"],
  ])('of %s is an error that says what to write', (name, message) => {
    const { stack, include, findings } = included([account('reader', 'one'), account('reader', 'two')]);
    new Worker(stack, 'api', { image: 'api:1.0.0', dependsOn: [include.get('ServiceAccount', name).patch(() => {})] });
    expect(
      findings()
        .filter(({ severity }) => severity === 'error')
        .map((finding) => finding.message),
    ).toEqual([expect.stringContaining(message)]);
  });
});

test.each([
  ['a: [', /in.yaml:1: .*unclosed/],
  ['# nothing', /in.yaml holds no object/],
])('the file %j is one error, however it is used', (text, message) => {
  const { include, findings } = included(text);
  include.get('Deployment', 'db').patch(() => {});
  expect(findings().filter(({ severity }) => severity === 'error')).toEqual([
    expect.objectContaining({ path: 'test/test/vendor', message: expect.stringMatching(message) }),
  ]);
});

test('a key that is there twice is a warning', () => {
  expect(included('apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, name: b}').findings()).toEqual([
    expect.objectContaining({ severity: 'warning', check: 'duplicate-key' }),
  ]);
});

describe('namespaces', () => {
  const subjectsOf = (stack, kind) => manifestOf(stack, kind, 'view').subjects.map(({ namespace }) => namespace);
  const SUBJECTS = [['moved', 'default'], ['moved'], ['fixed', 'tools'], ['stranger', 'default'], ['moved', 'other']];
  const OBJECTS = [
    object('v1', 'Namespace', 'tools'),
    account('moved'),
    account('fixed', 'tools'),
    binding('ClusterRoleBinding', SUBJECTS),
  ];

  test('cluster-wide kinds get none, and subjects follow only the accounts that moved', () => {
    const { stack } = included(OBJECTS);
    expect(manifestOf(stack, 'Namespace', 'tools').metadata).not.toHaveProperty('namespace');
    expect(manifestOf(stack, 'ClusterRoleBinding', 'view').metadata).not.toHaveProperty('namespace');
    expect(manifestOf(stack, 'ServiceAccount', 'fixed').metadata.namespace).toBe('tools');
    expect(subjectsOf(stack, 'ClusterRoleBinding')).toEqual(['test-test', 'test-test', 'tools', 'default', 'other']);
  });

  test('`namespace` moves all, with their subjects and the Services of webhooks', () => {
    const webhooks = [{ name: 'a.example.com', clientConfig: { service: { name: 'hook', namespace: 'tools' } } }];
    const hook = object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'a', { webhooks });
    const { stack } = included([...OBJECTS, hook, object('v1', 'Service', 'hook', {}, 'tools')], { namespace: 'new' });
    expect(subjectsOf(stack, 'ClusterRoleBinding')).toEqual(['new', 'new', 'new', 'default', 'other']);
    expect(manifestOf(stack, hook.kind, 'a').webhooks[0].clientConfig.service.namespace).toBe('new');
  });

  test("cert-manager's references follow what moved, and nothing else", () => {
    const hosts = (at) => [
      `hook.${at}`,
      `hook.${at}.svc`,
      `*.hook.${at}.svc.cluster.local`,
      'other.old.svc',
      'hook.old.example.com',
    ];
    const sources = (at) => [
      ['inject-ca-from', `${at}/serving`],
      ['inject-ca-from', 'old/other'],
      ['inject-ca-from-secret', `${at}/tls`],
      ['inject-ca-from-secret', `${at}/own-ca`],
      ['inject-ca-from-secret', 'old/other'],
    ];
    const objects = (at) => [
      object('v1', 'Service', 'hook', {}, at),
      object(
        'cert-manager.io/v1',
        'Certificate',
        'serving',
        { spec: { secretName: 'tls', commonName: hosts(at)[1], dnsNames: hosts(at) } },
        at,
      ),
      object(
        RBAC,
        'Role',
        'ca',
        { rules: [{ resources: ['secrets'], resourceNames: ['own-ca'], verbs: ['update'] }] },
        at,
      ),
      ...sources(at).map(([key, value], index) => ({
        apiVersion: 'admissionregistration.k8s.io/v1',
        kind: 'ValidatingWebhookConfiguration',
        metadata: { name: `hook-${index}`, annotations: { [`cert-manager.io/${key}`]: value } },
      })),
    ];
    const { resources } = included(objects('old'), { namespace: 'new' }).include;
    expect(resources.map((resource) => resource.toJson())).toEqual(objects('new'));
  });

  test("a subject that is in its binding's namespace stays unwritten", () => {
    expect(subjectsOf(included([account('a'), binding('RoleBinding', [['a']])]).stack, 'RoleBinding')).toEqual([
      undefined,
    ]);
  });

  test('two stages that own one cluster-wide object are reported', () => {
    const app = new App();
    const path = fileOf([account('moved'), binding('ClusterRoleBinding', [['moved', 'default']])]);
    for (const name of ['dev', 'prod']) new Include(new Stack(new EnvStage(app, name), 'shop'), 'rbac', { path });
    expect(app.render().findings.map(({ message }) => message)).toContainEqual(
      expect.stringMatching(/ClusterRoleBinding view.*dev\/shop/),
    );
  });
});

test('a stack whose only file cannot be read is not also called empty', () => {
  const stack = testStack();
  new Include(stack, 'vendor', { path: 'no-such-file.yaml' });
  expect(stack.stage.app.render().findings.map(({ severity }) => severity)).toEqual(['error']);
});
