import { annotated, cases, deployment, findingsIn, object, service, stackOf, stageOf, workload } from './fixtures';

const listening = { ports: [{ name: 'web', containerPort: 3000 }] };
const shop = deployment('shop', { container: listening });
const to = (targetPort, spec = {}) => service('shop', { ports: [{ name: 'http', port: 80, targetPort }], ...spec });
const labels = { app: 'shop' };

cases('service-selector', {
  finds: {
    'no pod': [[shop, service('shop', { selector: { app: 'shpo' } })], 'selects no pod of the stage with app=shpo'],
    "a CronJob's pods": [[shop, to(3000), workload('CronJob', 'report', { labels })], 'pods of CronJob report'],
    "a worker's pods": [[shop, to(3000), deployment('mailer', { labels })], 'pods of Deployment mailer'],
  },
  passes: {
    'several Deployments': [[shop, to(3000), deployment('canary', { labels, container: listening })]],
    'a Service for a Job alone': [[workload('Job', 'shop-1', { labels }), service('shop', { clusterIP: 'None' })]],
    'no selector': [[service('shop', { selector: undefined })]],
    "an operator's pods": [[object('Prometheus', 'k8s'), service('prometheus', { selector: { prometheus: 'k8s' } })]],
    "the cluster's own pods": [[{ ...service('dns'), metadata: { name: 'dns', namespace: 'kube-system' } }]],
  },
});

cases('service-port', {
  finds: {
    'an unknown name': [[shop, to('http')], 'set targetPort to one of web, 3000'],
    'a forgotten targetPort': [[shop, to(undefined)], 'leads to port 80'],
  },
  passes: {
    'a name': [[shop, to('web')]],
    'a pod that declares no ports': [[deployment('shop'), to(8080)]],
    'a headless Service': [[shop, to(1, { clusterIP: 'None' })]],
  },
});

const ingress = (name, port) => {
  const path = { backend: { service: { name, port } } };
  return object('Ingress', 'shop', { spec: { rules: [{ http: { paths: [path, path] } }] } });
};
const route = (targetPort) => object('Route', 'shop', { spec: { to: { name: 'shop' }, port: { targetPort } } });

cases('missing-backend', {
  finds: {
    'no Service': [[ingress('api', { number: 80 })], "'Service/api'"],
    "an Ingress to the pod's port": [[shop, to(3000), ingress('shop', { number: 3000 })], 'use one of http'],
    "a Route to the Service's own number": [[shop, to(3000), route(80)], 'answers 503; use http'],
    "a Route to the pod's name for the port": [[shop, to(3000), route('web')], 'answers 503'],
    "a Route to the Service's number for a named target": [[shop, to('web'), route(80)], 'answers 503'],
  },
  passes: {
    'an Ingress by name and by number': [[shop, to(3000), ingress('shop', { name: 'http' })]],
    'a declared Service': [[ingress('api', { number: 80 })], { existing: ['Service/api'] }],
    "a Route to the Service port's name": [[shop, to(3000), route('http')]],
    "a Route to the pod's number": [[shop, to('web'), route(3000)]],
    'an action of a load balancer': [[ingress('redirect', { name: 'use-annotation' })]],
  },
});

const serving = (name, path, spec = {}) =>
  object('Ingress', name, { spec: { rules: [{ host: 'shop.example.com', http: { paths: [{ path }] } }], ...spec } });
const hosted = (name) => object('Route', name, { spec: { host: 'shop.example.com' } });

cases('host-conflict', {
  finds: {
    'two Ingresses': [[serving('a', '/'), serving('b', undefined)], 'serves shop.example.com/ too'],
    'two Routes': [[hosted('a'), hosted('b')], 'Route b: Route a of'],
  },
  passes: {
    'other paths': [[serving('a', '/'), serving('b', '/api')]],
    'other controllers': [[serving('a', '/'), serving('b', '/', { ingressClassName: 'internal' })]],
    'a canary': [[serving('a', '/'), annotated(serving('b', '/'), { 'nginx.ingress.kubernetes.io/canary': 'true' })]],
  },
});

test('two stages may serve one host only from different clusters', () => {
  const found = (cluster) =>
    findingsIn(stageOf([stackOf([hosted('a')])]), stageOf([stackOf([hosted('a')], { namespace: 'b' })], { cluster }));
  expect(found({})).toEqual([expect.stringContaining('[host-conflict]')]);
  expect(found({ name: 'eu' })).toEqual([]);
});
