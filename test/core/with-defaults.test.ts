import { Config, StatefulApp, WebApp, existingSecret, withDefaults } from '../../src';
import { manifestOf, testStack } from '../../src/testing';
import { image } from '../support/stacks';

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
