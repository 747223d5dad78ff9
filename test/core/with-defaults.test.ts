import { Chart } from 'cdk8s';
import { Config, S2IBuild, StatefulApp, WebApp, existingSecret, suppress, withDefaults } from '../../src';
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
    readinessProbe: null,
    drainSeconds: null,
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
    ['env', { A: 1 }, (pod) => pod.containers[0].env, [{ name: 'A', value: '1' }]],
    ['ports', { admin: 81 }, (pod) => pod.containers[0].ports.map(({ name }) => name), ['http', 'admin']],
    ['resources', { limits: { memory: '1Gi' } }, (pod) => pod.containers[0].resources, { limits: { memory: '1Gi' } }],
    ['mounts', { '/a': { emptyDir: {} } }, (pod) => pod.containers[0].volumeMounts.map((m) => m.mountPath), ['/a']],
    ['podSecurityContext', { fsGroup: 1 }, (pod) => pod.securityContext, { fsGroup: 1 }],
    ['securityContext', { runAsUser: 1 }, (pod) => pod.containers[0].securityContext, { runAsUser: 1 }],
    ['container', { tty: true }, (pod) => [pod.containers[0].image, pod.containers[0].tty], [image, true]],
  ])("%s has none of the stage's defaults, and none of ours", (prop, value, read, expected) => {
    const stack = stackWith(prop, value);
    expect(read(templateOf(stack).spec)).toEqual(expected);
    expect(findingsOf(stack)).toEqual([]);
  });

  test.each(['labels', 'annotations'])('is all the %s', (prop) => {
    expect(manifestOf(stackWith(prop, { own: 'yes' }), 'Deployment', 'web').metadata[prop]).toEqual({ own: 'yes' });
  });

  test("has no parent class's default, in whichever order the layers are merged", () => {
    const [parent, child, caller] = [{ data: { a: 1 } }, { data: null }, { data: { b: 2 } }];
    expect(withDefaults(parent, withDefaults(child, caller))).toEqual(caller);
    expect(withDefaults(withDefaults(parent, child), caller)).toEqual(caller);
  });
});

describe('a default list for expose', () => {
  const annotations = { 'example.com/allow': '10.0.0.0/8' };
  const internal = [
    { host: 'x.example.com', name: 'x', ingressClassName: 'internal', tls: { secretName: 'x' }, annotations },
    { host: 'y.example.com', ingressClassName: 'internal', tls: true, annotations: { ...annotations, y: '' } },
  ];
  const stackWith = (list, expose) => {
    const stack = testStack();
    new WebApp(stack, 'web', withDefaults({ expose: list }, { image, port: 80, expose }));
    return stack;
  };
  const host = 'a.example.com';

  test.each([[{ host }], [[{ host }]]])(
    'gives %j the class, TLS and annotations that all its entries share',
    (expose) => {
      const { metadata, spec } = manifestOf(stackWith(internal, expose), 'Ingress', 'web');
      expect([spec.ingressClassName, spec.tls, metadata.annotations]).toEqual([
        'internal',
        [{ hosts: [host] }],
        annotations,
      ]);
    },
  );

  test('with a class in one entry and a Gateway in another has the caller choose', () => {
    const list = [{ ingressClassName: 'internal' }, { gateway: { name: 'internal' } }];
    expect(messagesOf(stackWith(list, { host }), 'props')).toEqual([
      expect.stringContaining('set expose.ingressClassName'),
    ]);
  });

  test("yields to the caller's own value, and to null", () => {
    const { spec } = manifestOf(stackWith(internal, { host, ingressClassName: 'public', tls: null }), 'Ingress', 'web');
    expect([spec.ingressClassName, spec.tls]).toEqual(['public', undefined]);
  });

  test.each([
    ['ingressClassName', 'office', 'vpn'],
    ['labels', { router: 'office' }, { router: 'vpn' }],
    ['annotations', { allow: '10.0.0.0/8' }, { allow: '172.16.0.0/12' }],
    ['gateway', { name: 'office' }, { name: 'vpn' }],
  ])('whose entries differ in %s has the caller choose', (field, ...values) => {
    const list = values.map((value) => ({ [field]: value }));
    expect(messagesOf(stackWith(list, { host }), 'props')).toEqual([expect.stringContaining(`set expose.${field}`)]);
    expect(messagesOf(stackWith(list, { host, [field]: values[0] }), 'props')).toEqual([]);
  });
});

test('suppress accepts the id of a check that is gone', () => {
  const stack = testStack();
  new Config(stack, 'c', {});
  suppress(stack, 'unclear-default', 'written for an earlier release');
  expect(findingsOf(stack)).toEqual([]);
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
  [undefined, undefined],
  ['strict', true],
  ['restricted', undefined],
])('a built image, named before its build, with hardening %s', (hardening, readOnly) => {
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
});
