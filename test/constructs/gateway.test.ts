import { Resource, WebApp, suppress, withDefaults } from '../../src';
import { testStack } from '../../src/testing';
import { errorsOf, findingsOf, image, wavesOf } from '../support/stacks';

const gateway = { name: 'public', namespace: 'gateways', sectionName: 'https' };
const host = 'shop.example.com';

function exposed(expose, stage = {}, props = {}) {
  const stack = testStack({ gateway, ...stage });
  const app = new WebApp(stack, 'web', { image, port: 8080, ports: { admin: 9000 }, expose, ...props });
  const kinds = [...app.httpRoutes, ...app.ingresses, ...app.routes].map(({ kind }) => kind);
  return { stack, kinds, routes: app.httpRoutes.map((route) => route.toJson()) };
}

test.each(['kubernetes', 'openshift'])("a stage's gateway gives an HTTPRoute with all defaults on %s", (platform) => {
  const { stack, kinds, routes } = exposed({ host, tls: true }, { platform });
  expect(kinds).toEqual(['HTTPRoute']);
  expect(routes[0].spec).toEqual({
    parentRefs: [{ group: 'gateway.networking.k8s.io', kind: 'Gateway', ...gateway }],
    hostnames: [host],
    rules: [
      {
        matches: [{ path: { type: 'PathPrefix', value: '/' } }],
        backendRefs: [{ group: '', kind: 'Service', name: 'web', port: 80, weight: 1 }],
      },
    ],
  });
  expect(findingsOf(stack)).toEqual([]);
  expect(wavesOf(stack)['HTTPRoute web']).toBeGreaterThanOrEqual(wavesOf(stack)['Service web']);
});

test("a host's paths share a route, and another host or Gateway gets its own", () => {
  const internal = { name: 'internal', namespace: 'gateways' };
  const { stack, routes } = exposed([
    { host },
    { host, path: '/admin', pathType: 'Exact', port: 'admin' },
    { host: 'admin.example.com', port: 'admin' },
    { host: 'admin.example.com', port: 'admin', gateway: internal },
  ]);
  expect(routes.map(({ spec }) => spec.rules.map((rule) => rule.backendRefs[0].port))).toEqual([
    [80, 9000],
    [9000],
    [9000],
  ]);
  expect(routes[0].spec.rules[1].matches).toEqual([{ path: { type: 'Exact', value: '/admin' } }]);
  expect(routes[2].spec.parentRefs[0]).not.toHaveProperty('sectionName');
  expect(findingsOf(stack)).toEqual([]);
});

test.each([
  [{ gateway: null }, {}, 'Ingress'],
  [{ gateway: null }, { platform: 'openshift' }, 'Route'],
  [{ kind: 'Ingress' }, {}, 'Ingress'],
  [{ ingressClassName: 'internal' }, {}, 'Ingress'],
  [withDefaults({ expose: { gateway } }, { expose: { gateway: null } }).expose, {}, 'Ingress'],
  [{ gateway }, { gateway: undefined }, 'HTTPRoute'],
])('%j in a stage with %j makes an %s', (entry, stage, kind) => {
  expect(exposed({ host, ...entry }, stage).kinds).toEqual([kind]);
});

test('an adopted app keeps its Ingress', () => {
  expect(exposed({ host }, {}, { adopt: true, selector: { app: 'web' } }).kinds).toEqual(['Ingress']);
});

test.each([
  [{ annotations: { 'nginx.ingress.kubernetes.io/auth-url': 'https://sso' } }, 'auth-url does nothing'],
  [{ annotations: { 'cert-manager.io/cluster-issuer': 'acme' } }, 'cluster-issuer does nothing'],
  [{ tls: { secretName: 'tls' } }, "belongs on the Gateway's listener"],
  [{ tls: { termination: 'passthrough' } }, 'no field for passthrough'],
  [{ pathType: 'ImplementationSpecific' }, 'no pathType'],
  [{ path: 'api' }, 'must start with "/"'],
  [{ gateway, ingressClassName: 'internal' }, 'no ingressClassName'],
  [{ gateway, kind: 'Route' }, 'also the kind Route'],
  [{ gateway: 'public' }, 'write a map, as in { name: … }'],
  [{ gateway: { name: 'public', listener: 'https' } }, 'has no prop "expose.gateway.listener"'],
])('%j is refused, and not dropped', (entry, text) => {
  expect(errorsOf(exposed({ host, ...entry }).stack)).toEqual([expect.stringContaining(text)]);
});

test('two hosts cannot share a name', () => {
  const { stack } = exposed([host, 'b.example.com'].map((host) => ({ host, name: 'site' })));
  expect(errorsOf(stack)).toEqual([expect.stringContaining('its own expose.name')]);
});

const HTTPS = { name: 'web', port: 443, protocol: 'HTTPS' };
const HTTP = { name: 'plain', port: 80, protocol: 'HTTP' };

test.each([
  [undefined, undefined, 'every listener'],
  ['http', undefined, 'the listener "http"'],
  ['websecure', undefined, undefined],
  [undefined, [HTTPS, HTTP], 'the listener "plain"'],
  ['plain', [HTTPS, HTTP], 'the listener "plain"'],
  ['web', [HTTPS, HTTP], undefined],
  [undefined, [HTTPS], undefined],
])('TLS through the listener %s of a Gateway with %j: plain HTTP goes through %s', (sectionName, listeners, way) => {
  const { stack } = exposed({ host, tls: true }, { gateway: { name: 'public', sectionName } });
  const spec = { gatewayClassName: 'traefik', listeners };
  if (listeners) new Resource(stack, 'public', { apiVersion: 'gateway.networking.k8s.io/v1', kind: 'Gateway', spec });
  expect(errorsOf(stack)).toEqual(way ? [expect.stringContaining(`goes through ${way} of Gateway public`)] : []);
  suppress(stack, 'gateway-tls', 'a load balancer ends TLS');
  expect(errorsOf(stack)).toEqual([]);
});
