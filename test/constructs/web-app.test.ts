import { Lazy } from 'cdk8s';
import { WebApp, existingSecret } from '../../src';
import { manifestOf, testStack } from '../../src/testing';
import { errorsOf, findingsOf, image } from '../support/stacks';

function web(props, platform = 'kubernetes') {
  const stack = testStack({ platform });
  const app = new WebApp(stack, 'web', { image, port: 3000, ...props });
  const specs = (kind) =>
    Object.fromEntries(
      stack.toJson().flatMap((object) => (object.kind === kind ? [[object.metadata.name, object.spec]] : [])),
    );
  return { app, stack, specs };
}
const backend = (name) => ({ service: { name: 'web', port: { name } } });

test("the Service has each of the main container's ports, and a sidecar's that is exposed", () => {
  const { stack, app } = web({
    ports: { dns: { containerPort: 53, protocol: 'UDP' } },
    sidecars: { proxy: { image, ports: { proxy: 4180, private: 9000 } } },
    expose: { port: 'proxy' },
  });
  expect(manifestOf(stack, 'Service', 'web').spec.ports).toEqual([
    { name: 'http', port: 80, targetPort: 'http' },
    { name: 'dns', port: 53, targetPort: 'dns', protocol: 'UDP' },
    { name: 'proxy', port: 4180, targetPort: 'proxy' },
  ]);
  expect(app.url).toBe('http://web.test-test.svc');
  expect(errorsOf(stack)).toEqual([]);
});

test("the URL and the Ingress follow the Service's name and port", () => {
  const { app, specs } = web({ service: { name: 'front', port: 8000 }, expose: {} });
  expect(app.url).toBe('http://front.test-test.svc:8000');
  expect(specs('Ingress').web.rules[0].http.paths[0].backend.service.name).toBe('front');
});

test("a headless app's URL has the pod's own port", () => {
  expect(web({ service: { clusterIP: 'None' } }).app.url).toBe('http://web.test-test.svc:3000');
});

test('expose takes true and false', () => {
  expect([true, false].map((expose) => web({ expose }).app.ingresses.length)).toEqual([1, 0]);
});

test('hosts and paths share an Ingress as far as one can hold them', () => {
  const { specs, stack } = web({
    ports: { admin: 9000 },
    expose: [
      { host: 'a.example.com', tls: { secretName: existingSecret('wildcard') } },
      { host: 'a.example.com', path: '/admin', port: 'admin' },
      { host: 'b.example.com', tls: { secretName: 'wildcard' } },
      { host: 'internal.example.com', ingressClassName: 'internal' },
    ],
  });
  const root = { path: '/', pathType: 'Prefix', backend: backend('http') };
  expect(Object.keys(specs('Ingress'))).toEqual(['web', expect.stringMatching(/^web-[0-9a-f]{6}$/)]);
  expect(specs('Ingress').web).toEqual({
    tls: [{ hosts: ['a.example.com', 'b.example.com'], secretName: 'wildcard' }],
    rules: [
      {
        host: 'a.example.com',
        http: { paths: [root, { path: '/admin', pathType: 'Prefix', backend: backend('admin') }] },
      },
      { host: 'b.example.com', http: { paths: [root] } },
    ],
  });
  expect(errorsOf(stack)).toEqual([]);
});

test('under cert-manager, TLS names a Secret for it to fill', () => {
  const tls = (annotations) =>
    web({ expose: { host: 'a.example.com', tls: true, annotations } }).specs('Ingress').web.tls;
  expect(tls({ 'cert-manager.io/cluster-issuer': 'acme' })).toEqual([
    { hosts: ['a.example.com'], secretName: 'web-tls' },
  ]);
  expect(tls({})).toEqual([{ hosts: ['a.example.com'] }]);
});

test("on OpenShift each entry is a Route, which never names the Service's port number", () => {
  const { specs, stack } = web(
    {
      expose: [{ port: 80 }, { name: 'secure', host: 'a.example.com', path: '/', tls: { termination: 'passthrough' } }],
    },
    'openshift',
  );
  const target = { to: { kind: 'Service', name: 'web' }, port: { targetPort: 'http' } };
  expect(specs('Route')).toEqual({
    web: target,
    secure: {
      ...target,
      host: 'a.example.com',
      tls: { termination: 'passthrough', insecureEdgeTerminationPolicy: 'Redirect' },
    },
  });
  expect(errorsOf(stack)).toEqual([]);
  expect(
    web({ service: { ports: [{ port: 80, targetPort: 3000 }] }, expose: {} }, 'openshift').specs('Route').web.port,
  ).toEqual({ targetPort: 3000 });
});

test.each([
  [{ port: undefined }, 'kubernetes', 'a WebApp needs the port'],
  [{ expose: { port: 'htp' } }, 'kubernetes', "write one of 'http'"],
  [{ expose: { tls: { termination: 'passthrough' } } }, 'kubernetes', 'an Ingress has no field for passthrough'],
  [{ expose: { tls: { secretName: 'a' } } }, 'openshift', "add kind: 'Ingress'"],
  [{ expose: [{ path: '/a' }, { path: '/b' }] }, 'openshift', 'a host of its own'],
  [{ expose: { pathType: 'Exact' } }, 'openshift', 'only by prefix'],
])('%j on %s is a mistake', (props, platform, message) => {
  expect(errorsOf(web(props, platform).stack)).toContainEqual(expect.stringContaining(message));
});

test('a port that the stage gives every workload is not the one that is exposed, probed or called', () => {
  const stack = testStack({ workloadDefaults: { ports: { admin: 9000 } } });
  const app = new WebApp(stack, 'web', { image, ports: { web: 3000 }, readinessProbe: '/', expose: {} });
  const { readinessProbe } = manifestOf(stack, 'Deployment', 'web').spec.template.spec.containers[0];
  expect(manifestOf(stack, 'Ingress', 'web').spec.rules[0].http.paths[0].backend).toEqual(backend('web'));
  expect([readinessProbe.httpGet.port, app.url]).toEqual(['web', 'http://web.test-test.svc:3000']);
});

test("a subclass's metrics port is not the main one either", () => {
  const { app } = web({ port: undefined, ports: { metrics: 9090, web: 3000 }, service: { port: 80 } });
  expect(app.service.toJson().spec.ports.map(({ name, port }) => `${name} ${port}`)).toEqual([
    'metrics 9090',
    'web 80',
  ]);
});

const auth = { sidecars: { auth: { image, ports: { http: 4180 } } } };

test.each([
  [{ ports: { admin: 9000, app: 3000 } }, ['the port admin, and not app;']],
  [{ ports: { admin: 9000, app: 3000 }, expose: { port: null } }, ['the port admin, and not app;']],
  [{ ports: { metrics: 9090 } }, ["the port metrics; give it the app's port"]],
  [{ ports: { app: 3000 }, ...auth }, ['the port app, and not http;']],
  [{ port: 3000, ...auth }, ['its own port http, and not that of auth;']],
  [{ ports: { admin: 9000, app: 3000 }, expose: { port: 'app' } }, []],
  [{ ports: { admin: 9000, http: 3000 } }, []],
  [{ ports: { metrics: 9090, app: 3000, dns: { containerPort: 53, protocol: 'UDP' } } }, []],
])('a guess among ports is a warning: %j', (props, texts) => {
  const { stack } = web({ port: undefined, expose: true, ...props });
  const messages = findingsOf(stack, 'guessed-port').map(({ message }) => message);
  expect(messages).toEqual(texts.map((text) => expect.stringContaining(text)));
});

test('TLS that reaches the pod goes to its https port', () => {
  const { specs } = web({ ports: { https: 8443 }, expose: { tls: { termination: 'passthrough' } } }, 'openshift');
  expect(specs('Route').web.port).toEqual({ targetPort: 'https' });
});

test.each([
  [{ expose: { ingressClassName: 'internal' } }, 'openshift', ['props']],
  [{ expose: { ingressClassName: 'internal', kind: 'Route' } }, 'openshift', []],
  [{ expose: { tls: { insecureEdgeTerminationPolicy: 'None' } } }, 'kubernetes', ['props']],
  [{ service: { clusterIP: 'None', port: 80 } }, 'kubernetes', ['props']],
  [{ service: { clusterIP: 'None', port: 3000 } }, 'kubernetes', []],
  [{ expose: Lazy.any({ produce: () => false }) }, 'kubernetes', ['props']],
  [{ expose: { tls: Lazy.any({ produce: () => ({ secretName: 'a' }) }) } }, 'kubernetes', ['props']],
])('what cannot be honoured is not passed over: %j on %s', (props, platform, checks) => {
  expect(findingsOf(web(props, platform).stack).map(({ check }) => check)).toEqual(checks);
});

test('on OpenShift, a class gives an Ingress, whose default certificate is asked for as OpenShift reads it', () => {
  const { stack } = web({ expose: { host: 'a.example.com', ingressClassName: 'internal', tls: true } }, 'openshift');
  const exposed = stack.toJson().filter(({ kind }) => kind === 'Ingress' || kind === 'Route');
  expect(exposed.map(({ kind, spec }) => [kind, spec.ingressClassName, spec.tls])).toEqual([
    ['Ingress', 'internal', [{}]],
  ]);
  expect(findingsOf(stack)).toEqual([]);
});
