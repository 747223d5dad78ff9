import { WebApp } from '../../src';
import { image } from '../support/stacks';
import { dangersIn, planStack } from './planning';

const admin = { host: 'admin.example.com', ingressClassName: 'internal' };
const planExposing = (before, after) =>
  planStack((stack, first) => new WebApp(stack, 'web', { image, port: 8080, expose: first ? before : after }));

test.each([
  ['alb', 'another load balancer'],
  ['gce', 'another load balancer'],
  ['nginx', 'is refused'],
])('a new first entry takes the live Ingress from a host of the class %s', (ingressClassName, text) => {
  const shop = { host: 'shop.example.com', ingressClassName };
  const { dangers } = planExposing([shop], [admin, shop]);
  expect(dangers).toMatchObject([{ type: 'outage', name: 'web', message: expect.stringContaining(text) }]);
  expect(dangers[0].message).toMatch(/^its host shop.example.com moves to Ingress web-\w{6},/);

  expect(dangersIn(planExposing([shop], [shop, admin]))).toEqual([]);
  const advised = [
    { ...admin, name: 'admin' },
    { ...shop, name: 'web' },
  ];
  expect(dangersIn(planExposing([shop], advised))).toEqual([]);
});

test.each([
  { ingressClassName: 'traefik' },
  { ingressClassName: 'alb', annotations: { 'alb.ingress.kubernetes.io/group.name': 'all' } },
])('a host may move between Ingresses that share a load balancer, as with %j', (props) => {
  const shop = { host: 'shop.example.com', ...props };
  expect(dangersIn(planExposing([shop], [admin, shop]))).toEqual([]);
});

test('a host that is only replaced by another is no danger', () => {
  const [shop, store] = ['shop', 'store'].map((name) => ({ host: `${name}.example.com`, ingressClassName: 'alb' }));
  expect(dangersIn(planExposing([shop], [store]))).toEqual([]);
});
