import { HTTP, autoscaler, configMap, converted, deployment, ingress, object, service, template } from './support';

const propsIn = (code) => [...code.matchAll(/readonly (.*);/g)].map(([, member]) => member);
const inNamespace = (namespace, objects) =>
  objects.map((item) => ({ ...item, metadata: { ...item.metadata, namespace } }));
const variables = (map) => ({ env: Object.entries(map).map(([name, value]) => ({ name, value })) });

test('the props are just what differs', async () => {
  const app = (host, replicas, imagePullPolicy) => [
    deployment('api', { ...HTTP, imagePullPolicy }, {}, { replicas }),
    service('api'),
    ingress('api', host),
  ];
  const { code, main } = await converted({
    dev: inNamespace('shop-dev', app('dev.test', 0, 'Always')),
    prod: inNamespace('shop-prod', [...app('prod.test', undefined, 'Never'), autoscaler('api')]),
  });
  expect(propsIn(code)).toEqual([
    "imagePullPolicy: 'Always' | 'IfNotPresent' | 'Never'",
    'host: string',
    "autoscale?: WebAppProps['autoscale']",
    'replicas?: number',
  ]);
  expect(code).toContain('namespace: `shop-${stage.name}`');
  expect(main).toContain(
    `new Shop(new EnvStage(app, 'dev'), { imagePullPolicy: 'Always', host: 'dev.test', replicas: 0 });`,
  );
});

test('what stages have in common is neither warned of nor suppressed, since each may have its own cluster', async () => {
  const role = object('rbac.authorization.k8s.io/v1', 'ClusterRole', 'r', {}, { namespace: undefined });
  const app = (name) => [
    role,
    deployment('api', HTTP),
    service('api'),
    { ...ingress('api', 'shop.test'), metadata: { name, namespace: 'shop' } },
  ];
  const { code, main, notes } = await converted({ east: app('east'), west: app('west') });
  expect(code + notes).not.toMatch(/shared-object|host-conflict/);
  expect(main).not.toContain('cluster');
});

test('a host that one stage serves twice is still warned of', async () => {
  const { notes } = await converted({ dev: [ingress('a', 'shop.test'), ingress('b', 'shop.test')] });
  expect(notes).toContain('[host-conflict, suppressed]');
});

test('equal stages need no props', async () => {
  const { code } = await converted({
    a: inNamespace('a', [deployment('api')]),
    b: inNamespace('b', [deployment('api')]),
  });
  expect(code).toContain('constructor(stage: EnvStage) {');
});

test('a variable that one stage adds keeps its place', async () => {
  const { code } = await converted({
    dev: [deployment('api', variables({ A: '1', DEBUG: 'on', B: '$(A)' }))],
    prod: [deployment('api', variables({ A: '1', B: '$(A)' }))],
  });
  expect(code).toContain(`env: { A: '1', ...props.extraEnv, B: '$(A)' },`);
});

test('variables in another order are one prop', async () => {
  const { code } = await converted({
    dev: [deployment('api', variables({ A: '1', B: '2' }))],
    prod: [deployment('api', variables({ B: '2', A: '1' }))],
  });
  expect(propsIn(code)).toEqual(["env: WorkerProps['env']"]);
});

test('two workloads share a prop for one image, but not for equal counts', async () => {
  const app = (tag, replicas) => ['a', 'b'].map((name) => deployment(name, { image: `app:${tag}` }, {}, { replicas }));
  expect(propsIn((await converted({ dev: app('1.1.0', 1), prod: app('1.0.0', 2) })).code)).toEqual([
    'image: string',
    'aReplicas: number',
    'bReplicas: number',
  ]);
});

test('an object that only some stages have is behind a prop, which holds what differs in it', async () => {
  const { code, main } = await converted({
    dev: [deployment('api')],
    test: [deployment('api'), deployment('cache', {}, {}, { replicas: 1 })],
    prod: [deployment('api'), deployment('cache', {}, {}, { replicas: 3 })],
  });
  expect(code).toMatch(/if \(withCache\) \{[^]*replicas: withCache.replicas/);
  expect(main).toContain('{ withCache: { replicas: 3 } }');
});

test("Kustomize's prefixes and hashes do not make two objects of one", async () => {
  const app = (stage, hash, level) => [
    configMap(`${stage}-settings-${hash}`, { level }),
    deployment(`${stage}-api`, {
      name: 'api',
      image: 'api:1.0.0',
      envFrom: [{ configMapRef: { name: `${stage}-settings-${hash}` } }],
    }),
  ];
  const { code } = await converted({ dev: app('dev', '2g4h6k8m9t', 'debug'), prod: app('prod', 'bcd456fgh7', 'info') });
  expect(propsIn(code)).toEqual(['settingsName: string', 'settingsLevel: string']);
  expect(code).toContain('name: `${stage.name}-api`');
  expect(code).toContain('envFrom: [settings]');
});

test("a subject or a host that holds the stage's namespace follows the stack's", async () => {
  const app = (namespace) =>
    inNamespace(namespace, [
      deployment('api', variables({ DB: `db.${namespace}.svc:5432` })),
      object('rbac.authorization.k8s.io/v1', 'RoleBinding', 'view', {
        roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
        subjects: [{ kind: 'ServiceAccount', name: 'default', namespace }],
      }),
    ]);
  const { code } = await converted({ dev: app('red'), prod: app('blue') });
  expect(propsIn(code)).toEqual(['namespace: string']);
  expect(code).toContain('DB: `db.${this.namespace}.svc:5432`');
  expect(code).toContain(`name: 'default', namespace: this.namespace`);
});

test('a warning that comes only with an Application is suppressed and told too', async () => {
  const spec = { template: template('migrate', {}, { restartPolicy: 'Never' }) };
  const hook = object(
    'batch/v1',
    'Job',
    'migrate',
    { spec },
    { annotations: { 'argocd.argoproj.io/hook': 'PreSync' } },
  );
  const { code, notes } = await converted({ dev: [deployment('api'), hook] });
  expect([code, notes]).toEqual([
    expect.stringContaining("'untracked-hook'"),
    expect.stringContaining('untracked-hook'),
  ]);
});
