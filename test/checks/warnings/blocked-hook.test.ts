import { App, EnvStage, Resource, Stack, Wait, WebApp } from '../../../src';
import { annotated, findings, hook, object } from './fixtures';

const image = 'registry.example.com/kiosk:3.1.0';
const DENY_ALL = { podSelector: {}, policyTypes: ['Ingress', 'Egress'] };
const HOOKS = { matchExpressions: [{ key: 'cdk8s-stages/hook', operator: 'Exists' }] };
const DNS = { ports: [{ port: 53, protocol: 'UDP' }, { port: 53 }] };

/** The findings for a stack with these policies, which waits for another stack or else for its own Service. */
function found(waitsFor: 'stack' | 'service', ...policies) {
  const app = new App();
  const stage = new EnvStage(app, 'dev');
  const base = new Stack(stage, 'base');
  new WebApp(base, 'api', { image, port: 8080 });
  const front = new Stack(stage, 'front', { dependsOn: waitsFor === 'stack' ? [base] : [] });
  const web = new WebApp(front, 'web', { image, port: 8080 });
  if (waitsFor === 'service') new Wait(front, 'up', { http: 'http://web/', dependsOn: [web] });
  policies.forEach((spec, index) => {
    new Resource(front, `policy-${index}`, { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', spec });
  });
  return app.render().findings.map(({ check, message }) => `[${check}] ${message}`);
}

const out = (...egress) => ({ podSelector: {}, policyTypes: ['Egress'], egress });

test.each([
  ['all is denied', 'stack', [DENY_ALL], 'Job front-after-base-. from reaching the API server'],
  ['only DNS is allowed', 'stack', [DENY_ALL, out(DNS)], 'the API server'],
  ['only pods are allowed', 'stack', [out({ to: [{ namespaceSelector: {} }] })], 'the API server'],
  ['DNS is not allowed', 'service', [out({ ports: [{ port: 8080 }] })], 'Job up-. from reaching DNS'],
  ['only DNS is allowed', 'service', [out(DNS)], 'reaching web'],
  ['the pods admit nobody', 'service', [{ podSelector: {} }], 'reaching Service web'],
  [
    'the pods admit others',
    'service',
    [{ podSelector: {}, ingress: [{ from: [{ podSelector: { matchLabels: { a: 'b' } } }] }] }],
    'allows ingress',
  ],
] as const)('finds a hook cut off where %s, waiting for a %s', (_, waitsFor, policies, text) => {
  expect(found(waitsFor, ...policies)).toEqual([
    expect.stringMatching(`^.blocked-hook. NetworkPolicy policy-0: .*${text}`),
  ]);
});

test.each([
  ['the hooks are let out', 'stack', [DENY_ALL, { podSelector: HOOKS, policyTypes: ['Egress'], egress: [{}] }]],
  ['an address is allowed', 'stack', [out({ to: [{ ipBlock: { cidr: '192.0.2.1/32' } }], ports: [{ port: 6443 }] })]],
  ['only ingress is denied', 'stack', [{ podSelector: {} }]],
  ['other pods are selected', 'stack', [{ ...DENY_ALL, podSelector: { matchLabels: { a: 'b' } } }]],
  [
    'the namespace is open within',
    'service',
    [
      DENY_ALL,
      out(DNS, { to: [{ podSelector: {} }] }),
      { podSelector: {}, ingress: [{ from: [{ podSelector: HOOKS }] }] },
    ],
  ],
] as const)('passes where %s', (_, waitsFor, policies) => {
  expect(found(waitsFor, ...policies)).toEqual([]);
});

test("finds a promotion's hook cut off from its registry", () => {
  const promotion = annotated(hook('Sync', 'app-build'), { 'cdk8s-stages/part': 'build' });
  expect(findings([promotion, object('NetworkPolicy', 'deny-all', { spec: DENY_ALL })])).toEqual([
    expect.stringContaining('Job app-build from reaching its registry'),
  ]);
});
