import { HTTP, autoscaler, configMap, converted, deployment, ingress, object, service, template } from './support';

const of = (...objects) => converted({ dev: objects });
const constructsIn = (code) => [...code.matchAll(/new (\w+)\(this, '(.*?)'/g)].map(([, name, id]) => `${name} ${id}`);

test('a Deployment with its Service, Ingress, autoscaler and budget is one WebApp', async () => {
  const budget = object('policy/v1', 'PodDisruptionBudget', 'api-pdb', {
    spec: { maxUnavailable: 1, selector: { matchLabels: { app: 'api' } } },
  });
  const tls = [{ hosts: ['api.example.com'], secretName: 'cert' }];
  const readinessProbe = { httpGet: { path: '/ready', port: 'http' } };
  const { code } = await of(
    service('api'),
    deployment('api', { ...HTTP, readinessProbe }),
    ingress('api', 'api.example.com', { tls }),
    autoscaler('api'),
    budget,
  );
  expect(constructsIn(code)).toEqual(['WebApp api']);
  expect(code).toContain(`
      adopt: true,
      selector: { app: 'api' },
      image: 'example.com/api:1.0.0',
      port: 8080,
      expose: { host: 'api.example.com', tls: { secretName: 'cert' } },
      autoscale: { min: 1, max: 5, cpuPercent: 70 },
      disruptionBudget: { name: 'api-pdb', maxUnavailable: 1 },
      readinessProbe: '/ready',
    });`);
});

test('each other kind becomes its construct, and objects that share a name get ids of their own', async () => {
  const selector = { matchLabels: { app: 'a' } };
  const claim = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  const job = { template: template('j', {}, { restartPolicy: 'Never' }) };
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: claim }];
  const { code } = await of(
    deployment('a'),
    object('apps/v1', 'StatefulSet', 'a', {
      spec: { serviceName: 'a', selector, template: template('a', {}, { volumes }), volumeClaimTemplates },
    }),
    object('apps/v1', 'DaemonSet', 'a', { spec: { selector, template: template('a') } }),
    object('batch/v1', 'Job', 'j', { spec: job }),
    object('batch/v1', 'CronJob', 'c', { spec: { schedule: '@daily', jobTemplate: { spec: job } } }),
    configMap('a', { k: 'v' }),
    object('v1', 'PersistentVolumeClaim', 'a', { spec: claim }),
    object('v1', 'ServiceAccount', 'a'),
  );
  expect(constructsIn(code)).toEqual([
    'Config a-config',
    'Claim a-claim',
    'Worker a',
    'StatefulApp a-stateful-app',
    'NodeAgent a-node-agent',
    'Task j',
    'CronTask c',
    'Resource a-service-account',
  ]);
  expect(code).not.toContain('patch');
});

test('pods name a Config by its variable, and a Secret as existing', async () => {
  const env = [
    { name: 'A', valueFrom: { configMapKeyRef: { name: 'settings', key: 'a' } } },
    { name: 'B', valueFrom: { secretKeyRef: { name: 'db', key: 'url' } } },
    { name: 'C', valueFrom: { configMapKeyRef: { name: 'settings', key: 'absent' } } },
  ];
  const volumeMounts = [{ name: 'conf', mountPath: '/conf' }];
  const volumes = [{ name: 'conf', configMap: { name: 'settings' } }];
  const { code } = await of(deployment('api', { env, volumeMounts }, { volumes }), configMap('settings', { a: '1' }));
  expect(code).toContain(`A: settings.key('a'),`);
  expect(code).toContain(`B: existingSecret('db').key('url'),`);
  expect(code).toContain(`C: { configMapKeyRef: { name: 'settings', key: 'absent' } },`);
  expect(code).toContain('volumes: { conf: settings },');
});

test('what a map cannot hold in order goes to `container`', async () => {
  const env = ['A', '1', 'A'].map((name) => ({ name, value: 'x' }));
  const { code } = await of(deployment('api', { env }));
  expect(code).toMatch(/env: \{ A: 'x' \},\s+container: \{\s+env: \[/);
  expect(code).not.toContain('patch');
});

test('a field that no prop gives is patched in, a null too, and the user is told', async () => {
  const { code, notes } = await of(deployment('api', { args: null }, {}, { paused: true }));
  expect(code).toContain('manifest.spec.paused = true;');
  expect(code).toContain('Object.assign(manifest.spec.template.spec.containers[0]!, { args: null });');
  expect(notes).toMatch(/patched Deployment api.*containers\[0\].args, spec.paused/);
});

test('an Ingress that props cannot write stays a Resource, and the user is told why', async () => {
  const defaultBackend = { service: { name: 'other', port: { number: 80 } } };
  const { code, notes } = await of(
    deployment('api', HTTP),
    service('api'),
    ingress('api', 'a.test', { defaultBackend }),
  );
  expect(constructsIn(code)).toEqual(['WebApp api', 'Resource api-ingress']);
  expect(notes).toContain("kept as Resource: Ingress api (the workload's props cannot write it exactly)");
});

test('a check that the input trips is suppressed with a reason, and the user is told', async () => {
  const { code, notes } = await of(deployment('api', {}, {}, { replica: 2 }));
  expect(code).toMatch(/suppress\(\s*api,\s*'unknown-field',\s*'converted as it was: spec.replica is not a field/);
  expect(notes).toMatch(/spec.replica .*\[unknown-field, an ERROR, suppressed\]/);
});

test('a secret is never suppressed: a likely one stays a warning, and a certain one fails the conversion', async () => {
  const { code, notes } = await of(deployment('api', { env: [{ name: 'DB_PASSWORD', value: 'n0tReal' }] }));
  expect([code.includes('suppress'), notes]).toEqual([false, expect.stringContaining('[secret-value]')]);
  const certain = deployment('api', { env: [{ name: 'DB', value: 'postgres://a:n0tReal@db' }] });
  await expect(of(certain)).rejects.toThrow('holds a URL with a password');
});

test('text keeps its lines and interpolates nothing, and a long one becomes a file', async () => {
  const long = 'a line\n'.repeat(1000);
  const { code, read } = await of(configMap('c', { 'run.sh': 'echo `id` ${HOME} \\ \nexit\n', 'big.txt': long }));
  expect(code).toContain("'run.sh': `echo \\`id\\` \\${HOME} \\\\\\x20\nexit\n`,");
  expect(code).toContain("files: { 'big.txt': `${__dirname}/shop/c/big.txt` }");
  expect(read('shop/c/big.txt')).toBe(long);
});

test("what repeats is written once, and labels that all objects have are the stack's", async () => {
  const labelled = (name) => {
    const manifest = deployment(name, { image: 'example.com/mono:1.0.0' });
    return { ...manifest, metadata: { ...manifest.metadata, labels: { team: 'pay' } } };
  };
  const { code } = await of(...['a', 'b', 'c'].map(labelled));
  expect(code).toContain(`super(stage, 'shop', { namespace: 'shop', labels: { team: 'pay' } });`);
  expect(code.match(/mono:1|team/g)).toHaveLength(2);
  expect(code.match(/image: monoImage/g)).toHaveLength(3);
});

test('a Namespace is a Project, in each stage and beside the stack’s own', async () => {
  const namespace = (name, labels?) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
  const stage = (name) => [
    namespace(name, { team: 'a' }),
    namespace('tools'),
    object('v1', 'ConfigMap', 'flags', {}, { namespace: name }),
  ];
  const { code } = await converted({ dev: stage('shop-dev'), prod: stage('shop-prod') });
  expect(code).toContain("new Project(this, 'project', { adopt: true, labels: { team: 'a' } });");
  expect(code).toContain("new Project(this, 'tools-project', { adopt: true, namespace: 'tools' });");
});

describe('an HTTPRoute', () => {
  const backendRefs = [{ name: 'api', port: 80 }];
  const withRoute = (spec, version = 'v1') =>
    of(
      deployment('api', HTTP),
      service('api'),
      object(`gateway.networking.k8s.io/${version}`, 'HTTPRoute', 'api', {
        spec: {
          parentRefs: [{ name: 'public', namespace: 'gateways' }],
          hostnames: ['api.example.com'],
          rules: [{ backendRefs }],
          ...spec,
        },
      }),
    );

  test("is expose, with or without the API server's defaults", async () => {
    const exact = { path: { type: 'Exact', value: '/ping' } };
    const full = { matches: [exact], backendRefs: [{ group: '', kind: 'Service', weight: 1, ...backendRefs[0] }] };
    const { code } = await withRoute({ rules: [{ backendRefs }, full] });
    expect(constructsIn(code)).toEqual(['WebApp api']);
    expect(code).toContain("{ host: 'api.example.com', gateway: { name: 'public', namespace: 'gateways' } }");
    expect(code).toMatch(/path: '\/ping',\s+pathType: 'Exact'/);
  });

  test.each([
    ['a filter', { rules: [{ backendRefs, filters: [{ type: 'RequestRedirect', requestRedirect: { port: 443 } }] }] }],
    ['a header to match', { rules: [{ backendRefs, matches: [{ headers: [{ name: 'a', value: 'b' }] }] }] }],
    ['a weight', { rules: [{ backendRefs: [{ ...backendRefs[0], weight: 0 }] }] }],
    ['two hosts', { hostnames: ['a.example.com', 'b.example.com'] }],
    ['two Gateways', { parentRefs: [{ name: 'public' }, { name: 'internal' }] }],
    ['a Service for its parent', { parentRefs: [{ group: '', kind: 'Service', name: 'api' }] }],
    ['no parent', { parentRefs: undefined }],
    ['an older version', {}, 'v1beta1'],
  ])('with %s stays a Resource', async (_, spec, version: string = 'v1') => {
    const { code, notes } = await withRoute(spec, version);
    expect(constructsIn(code)).toEqual(['WebApp api', 'Resource api-httproute']);
    expect(notes).toContain('kept as Resource: HTTPRoute api (');
  });
});
