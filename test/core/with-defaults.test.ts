import { Chart } from 'cdk8s';
import { Config, S2IBuild, StatefulApp, WebApp, existingSecret, withDefaults } from '../../src';
import { manifestOf, testStack } from '../../src/testing';
import { findingsOf, image } from '../support/stacks';

const deepFreeze = (value) => (
  Object.values(value).forEach((field) => field?.constructor === Object && deepFreeze(field)),
  Object.freeze(value)
);

test("maps merge by key in the defaults' order, and neither argument changes", () => {
  const defaults = deepFreeze({
    env: { ZONE: 'a', ADDR: 'db.$(ZONE)' },
    resources: { limits: { cpu: 1, memory: '1Gi' } },
  });
  const merged = withDefaults(defaults, deepFreeze({ env: { NEW: 1, ZONE: 'b' }, resources: { limits: { cpu: 2 } } }));
  expect(Object.entries(merged.env)).toEqual([
    ['ZONE', 'b'],
    ['ADDR', 'db.$(ZONE)'],
    ['NEW', 1],
  ]);
  expect(merged.resources).toEqual({ limits: { cpu: 2, memory: '1Gi' } });
});

test.each([
  [{ args: ['a', 'b'] }, { args: ['c'] }],
  [{ readinessProbe: { path: '/', periodSeconds: 1 } }, { readinessProbe: { tcpSocket: { port: 1 } } }],
  [{ env: { A: { fieldRef: { fieldPath: 'a' } } } }, { env: { A: existingSecret('s').key('k') } }],
  [{ mounts: { '/a': { emptyDir: {} } } }, { mounts: { '/a': { hostPath: { path: '/' } } } }],
  [{ strategy: { rollingUpdate: { maxSurge: 2 } } }, { strategy: { type: 'Recreate' } }],
  [{ disruptionBudget: { minAvailable: 1 } }, { disruptionBudget: { maxUnavailable: 1 } }],
  [{ selector: { a: 'b' } }, { selector: { c: 'd' } }],
  [
    { sidecars: { s: { livenessProbe: { path: '/' } } } },
    { sidecars: { s: { livenessProbe: { grpc: { port: 1 } } } } },
  ],
  [
    { replicas: 3, suspend: true, text: 'a' },
    { replicas: 0, suspend: false, text: '' },
  ],
])('%j is replaced whole', (defaults, props) => {
  expect(withDefaults(defaults, props)).toEqual(props);
});

test('a sidecar that is named like a prop still merges', () => {
  expect(withDefaults({ sidecars: { builder: { image } } }, { sidecars: { builder: { args: [] } } })).toEqual({
    sidecars: { builder: { image, args: [] } },
  });
});

test("later wins, undefined keeps, and null removes the subclass's, the stage's and the SDK's default", () => {
  class AcmeWeb extends WebApp {
    constructor(scope, id, props) {
      super(scope, id, withDefaults({ replicas: 2, env: { TZ: 'UTC', GONE: 'subclass' } }, props));
    }
  }
  const workloadDefaults = {
    replicas: 5,
    revisionHistoryLimit: 9,
    env: { GONE: 'stage', TZ: 'CET' },
    podSecurityContext: { runAsUser: 1000 },
  };
  const stack = testStack({ workloadDefaults });
  new AcmeWeb(stack, 'web', {
    image,
    port: 80,
    replicas: undefined,
    env: { GONE: null },
    podSecurityContext: { runAsUser: null, seccompProfile: null },
    securityContext: { readOnlyRootFilesystem: null },
    mounts: { '/tmp': null },
  });
  const { spec } = manifestOf(stack, 'Deployment', 'web');
  expect(spec).toMatchObject({ replicas: 2, revisionHistoryLimit: 9 });
  expect(spec.template.spec).toEqual({
    securityContext: { runAsNonRoot: true },
    containers: [
      {
        name: 'web',
        image,
        env: [{ name: 'TZ', value: 'UTC' }],
        ports: [{ name: 'http', containerPort: 80 }],
        securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
      },
    ],
  });
});

test('undefined keeps a default in every map', () => {
  const [name, stack] = ['app.kubernetes.io/name', testStack()];
  const unset = { [name]: undefined };
  new StatefulApp(stack, 'db', {
    image,
    labels: unset,
    podLabels: unset,
    service: { clusterIP: undefined, labels: unset },
  });
  expect(manifestOf(stack, 'Service', 'db')).toMatchObject({
    metadata: { labels: { [name]: 'db' } },
    spec: { clusterIP: 'None' },
  });
  expect(manifestOf(stack, 'StatefulSet', 'db').spec.template.metadata.labels).toEqual({ [name]: 'db' });
});

test('keys named like those of every object are data', () => {
  const stack = testStack();
  new Config(
    stack,
    'c',
    withDefaults({ data: { a: '1' } }, { data: JSON.parse('{"__proto__": "p", "constructor": "c"}') }),
  );
  expect(JSON.stringify(manifestOf(stack, 'ConfigMap', 'c').data)).toBe('{"__proto__":"p","a":"1","constructor":"c"}');
});

describe('a default for expose', () => {
  const expose = { ingressClassName: 'internal', tls: { secretName: 'wildcard' } };

  test.each([
    [true, expose],
    [{ tls: true }, expose],
    [
      [{ host: 'a' }, { tls: false }],
      [
        { ...expose, host: 'a' },
        { ...expose, tls: false },
      ],
    ],
    [false, false],
  ])('under %j gives %j', (given, result) => {
    expect(withDefaults({ expose }, { expose: given })).toEqual({ expose: result });
  });
});

test("the caller's http port wins over a default, however each of them writes it", () => {
  const portOf = (defaults, props) => {
    const stack = testStack();
    new WebApp(stack, 'web', withDefaults(defaults, { image, ...props }));
    return manifestOf(stack, 'Deployment', 'web').spec.template.spec.containers[0].ports;
  };
  const http = [{ name: 'http', containerPort: 3000 }];
  expect(portOf({ port: 8080 }, { ports: { http: 3000 } })).toEqual(http);
  expect(portOf({ port: 8080 }, { ports: { http: { containerPort: 3000 } } })).toEqual(http);
  expect(portOf({ ports: { http: 8080 } }, { port: 3000 })).toEqual(http);
});

const messagesOf = (stack, check) => findingsOf(stack, check).map(({ message }) => message);

describe('a map over a default of null', () => {
  const workloadDefaults = {
    env: { TZ: 'UTC' },
    ports: { metrics: 9090 },
    resources: { limits: { cpu: 1 } },
    annotations: { a: 'b' },
  };
  const stackWith = (prop, value) => {
    const stack = testStack({ workloadDefaults, labels: { team: 'pay' } });
    new WebApp(stack, 'web', withDefaults({ [prop]: null }, { image, port: 80, [prop]: value }));
    return stack;
  };
  const templateOf = (stack) => manifestOf(stack, 'Deployment', 'web').spec.template;

  test.each([
    ['env', { A: 1 }, '{ TZ: null }', { TZ: null }],
    ['ports', { admin: 81 }, '{ metrics: null }', { metrics: null }],
    ['resources', { limits: { memory: '1Gi' } }, '{ limits: { cpu: null } }', { limits: { memory: '1Gi', cpu: null } }],
    ['mounts', { '/a': { emptyDir: {} } }, "{ '/tmp': null }", { '/tmp': null }],
    ['podSecurityContext', { runAsNonRoot: false }, '{ seccompProfile: null }', { seccompProfile: null }],
    [
      'securityContext',
      { capabilities: null, allowPrivilegeEscalation: true },
      '{ readOnlyRootFilesystem: null }',
      { readOnlyRootFilesystem: true },
    ],
  ])('%s leaves the pods as they are, and warns until the props say which is meant', (prop, value, advice, fix) => {
    const stack = stackWith(prop, value);
    const plain = testStack({ workloadDefaults });
    new WebApp(plain, 'web', { image, port: 80, [prop]: value });
    expect(templateOf(stack)).toEqual(templateOf(plain));
    expect(messagesOf(stack, 'unclear-default')).toEqual([expect.stringContaining(`add ${advice} to ${prop}`)]);
    expect(messagesOf(stackWith(prop, { ...value, ...fix }), 'unclear-default')).toEqual([]);
  });

  test.each(['labels', 'annotations'])('is all the %s', (prop) => {
    const stack = stackWith(prop, { own: 'yes' });
    expect(manifestOf(stack, 'Deployment', 'web').metadata[prop]).toEqual({ own: 'yes' });
    expect(messagesOf(stack, 'unclear-default')).toEqual([]);
  });

  test("warns of a parent class's default too", () => {
    const stack = testStack();
    new Config(stack, 'c', withDefaults({ data: { a: 1 } }, withDefaults({ data: null }, { data: { b: 2 } })));
    expect(messagesOf(stack, 'unclear-default')).toEqual([expect.stringContaining('add { a: null } to data')]);
  });
});

test.each([
  [{ host: 'a.example.com' }, 1],
  [[{ host: 'a.example.com', ingressClassName: 'public' }, { host: 'b.example.com' }], 1],
  [{ host: 'a.example.com', ingressClassName: null }, 0],
  [true, 0],
])('expose: %j over a default list of internal hosts gives %i warnings', (expose, count) => {
  const stack = testStack();
  const list = [
    { host: 'x.example.com', ingressClassName: 'internal' },
    { host: 'y.example.com', ingressClassName: 'internal', tls: true },
  ];
  new WebApp(stack, 'web', withDefaults({ expose: list }, { image, port: 80, expose }));
  expect(messagesOf(stack, 'unclear-default')).toEqual(
    Array(count).fill(expect.stringContaining("list's ingressClassName;")),
  );
});

test.each([
  [{ team: null }, { tier: 'a', 'app.kubernetes.io/name': 'c' }],
  [null, undefined],
])("labels: %j removes the stack's within a nested Chart too", (labels, result) => {
  const stack = testStack({ labels: { team: 'pay', tier: 'a' } });
  new Config(new Chart(stack, 'inner'), 'c', { labels });
  expect(manifestOf(stack, 'ConfigMap', 'c').metadata.labels).toEqual(result);
});

test.each([
  [undefined, true, 1],
  ['strict', true, 0],
  ['restricted', undefined, 0],
])('a built image, named before its build, with hardening %s', (hardening, readOnly, count) => {
  const build = (stack) =>
    new S2IBuild(stack, 'site', {
      builder: image,
      source: { url: 'https://git.example.com/site.git', ref: 'a'.repeat(40) },
    });
  const stack = testStack({ platform: 'openshift' });
  new WebApp(stack, 'web', { image: build(testStack({ platform: 'openshift' })).image, port: 80, hardening });
  build(stack);
  const [container] = manifestOf(stack, 'Deployment', 'web').spec.template.spec.containers;
  expect(container.securityContext.readOnlyRootFilesystem).toBe(readOnly);
  expect(messagesOf(stack, 'hardening-order')).toHaveLength(count);
});
