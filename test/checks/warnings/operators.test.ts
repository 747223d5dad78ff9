import { App, EnvStage, Include, Resource, Stack, WebApp, Worker, existingSecret } from '../../../src';
import { Project } from '../../support/project';
import { image } from '../../support/stacks';
import { cases, deployment, object, service } from './fixtures';

const GROUP = 'gateway.networking.k8s.io';
const ports = [{ name: 'http', containerPort: 8080 }];
const api = [
  deployment('api', { container: { ports } }),
  service('api', { ports: [{ name: 'web', port: 80, targetPort: 'http' }] }),
];

const EDGE = { name: 'edge', namespace: 'default' };
const route = (name, spec = {}, metadata = {}) =>
  object('HTTPRoute', name, { metadata, spec: { parentRefs: [EDGE], hostnames: ['a.example.com'], ...spec } });
const through = (parent) => ({ parentRefs: [{ ...EDGE, ...parent }] });
const gateway = (listener = {}) =>
  object('Gateway', 'edge', {
    metadata: { namespace: 'default' },
    spec: { listeners: [{ name: 'https', port: 443, allowedRoutes: { namespaces: { from: 'All' } }, ...listener }] },
  });
const selecting = (matchLabels) =>
  gateway({ allowedRoutes: { namespaces: { from: 'Selector', selector: { matchLabels } } } });

cases('missing-listener', {
  finds: {
    'a name': [[gateway(), route('a', through({ sectionName: 'web' }))], 'use one of https (443)'],
    'a port': [[gateway(), route('a', through({ port: 80 }))], 'on port 80'],
    'a Gateway': [[gateway(), route('a', through({ name: 'egde' }))], 'is it "edge"?'],
    'a listener for its own namespace': [[gateway({ allowedRoutes: undefined }), route('a')], 'admits no routes'],
    'a selector': [[selecting({ edge: 'yes' }), object('Namespace', 'shop'), route('a')], 'admits no routes'],
    'another host': [[gateway({ hostname: '*.example.org' }), route('a')], 'takes only *.example.org'],
  },
  passes: {
    "someone else's Gateway": [[route('a', through({ sectionName: 'web' }))]],
    'a wildcard': [[gateway({ hostname: '*.example.com' }), route('a', through({ sectionName: 'https', port: 443 }))]],
    'a namespace whose labels are unknown': [[selecting({ edge: 'yes' }), route('a')]],
    'a namespace by its name': [
      [selecting({ 'kubernetes.io/metadata.name': 'shop' }), object('Namespace', 'shop'), route('a')],
    ],
  },
});

const foreign = route(
  'a',
  { rules: [{ backendRefs: [{ name: 'api', namespace: 'shop', port: 80 }] }] },
  { namespace: 'kube-edge' },
);
const grant = (namespace, name?) =>
  object('ReferenceGrant', 'g', {
    spec: { from: [{ group: GROUP, kind: 'HTTPRoute', namespace }], to: [{ group: '', kind: 'Service', name }] },
  });

cases('missing-grant', {
  finds: {
    'no grant': [[...api, foreign], 'from the HTTPRoutes of kube-edge'],
    'one for another namespace': [[...api, foreign, grant('other')], 'no ReferenceGrant allows'],
    'one for another Service': [[...api, foreign, grant('kube-edge', 'db')], 'no ReferenceGrant allows'],
    "a Gateway's certificate": [
      [gateway({ tls: { certificateRefs: [{ name: 'tls', namespace: 'shop' }] } }), object('Secret', 'tls')],
      'names Secret tls',
    ],
  },
  passes: {
    'a grant': [[...api, foreign, grant('kube-edge')]],
    'one that exists already': [[...api, foreign], { existing: ['ReferenceGrant/g'] }],
  },
});

const matching = (match, more = {}) => ({ rules: [{ matches: match && [match] }], ...more });
const hostless = (sectionName) => matching(undefined, { ...through({ sectionName }), hostnames: undefined });

cases('host-conflict', {
  finds: {
    'two HTTPRoutes': [
      [route('a', matching(undefined)), route('b', matching({ path: { value: '/' } }))],
      'a.example.com/ too',
    ],
    'all listeners and one': [
      [route('a', matching({})), route('b', matching({}, through({ sectionName: 'x' })))],
      'HTTPRoute a',
    ],
    'two with no host': [[route('a', hostless('x')), route('b', hostless('x'))], '/ of every host'],
  },
  passes: {
    'another path': [[route('a', matching({})), route('b', matching({ path: { value: '/b' } }))]],
    'an exact path': [[route('a', matching({})), route('b', matching({ path: { type: 'Exact', value: '/' } }))]],
    'a header': [[route('a', matching({})), route('b', matching({ headers: [{ name: 'canary', value: '1' }] }))]],
    'another listener': [['http', 'https'].map((name) => route(name, matching({}, through({ sectionName: name }))))],
    'another Gateway': [[route('a', matching({})), route('b', matching({}, through({ name: 'internal' })))]],
  },
});

const monitor = (spec) => object('ServiceMonitor', 'm', { spec: { selector: {}, ...spec } });
const podMonitor = (app, port) =>
  object('PodMonitor', 'm', { spec: { selector: { matchLabels: { app } }, podMetricsEndpoints: [{ port }] } });
const other = { selector: { matchLabels: { app: 'other' } } };

cases('monitor-target', {
  finds: {
    "the pod's port name": [[...api, monitor({ endpoints: [{ port: 'http' }] })], 'use one of web'],
    'a number': [[...api, podMonitor('api', '8080')], 'use one of http'],
    'no pod': [[...api, podMonitor('apj', 'http')], 'selects no pod of namespace shop with app=apj'],
  },
  passes: {
    'ports that are there': [[...api, monitor({ endpoints: [{ port: 'web' }] }), podMonitor('api', 'http')]],
    'all namespaces': [[...api, monitor({ ...other, namespaceSelector: { any: true } })]],
    "someone else's namespace": [[...api, monitor({ ...other, namespaceSelector: { matchNames: ['db'] } })]],
    'a Service that exists already': [[...api, monitor(other)], { existing: ['Service/other'] }],
    "an operator's pods": [[...api, object('Cluster', 'db'), podMonitor('db', 'metrics')]],
  },
});

const API = { matchLabels: { app: 'api' } };
const policy = (spec) => object('NetworkPolicy', 'p', { spec: { podSelector: API, ...spec } });
const opening = (...ports) => policy({ ingress: [{ ports: ports.map((port) => ({ port })) }] });

cases('policy-port', {
  finds: {
    "the Service's name for it": [[...api, opening('web')], "write 8080 or 'http'"],
    'in egress': [[...api, policy({ egress: [{ to: [{ podSelector: API }], ports: [{ port: 80 }] }] })], 'is dropped'],
  },
  passes: {
    "the pod's port": [[...api, opening('http')]],
    'both ports': [[...api, opening(80, 8080)]],
    'a port that nothing declares': [[...api, opening(9090)]],
  },
});

cases('autoscaler-target', {
  finds: {
    "KEDA's": [[...api, object('ScaledObject', 's', { spec: { scaleTargetRef: { name: 'apj' } } })], 'is it "api"?'],
  },
  passes: {
    'one that is there': [[...api, object('ScaledObject', 's', { spec: { scaleTargetRef: { name: 'api' } } })]],
  },
});

const reading = (name, key) =>
  deployment('api', { container: { env: [{ name: 'A', valueFrom: { secretKeyRef: { name, key } } }] } });
const external = (name, spec = {}) =>
  object('ExternalSecret', name, { spec: { data: [{ secretKey: 'url' }], ...spec } });
const sealed = (metadata) =>
  object('SealedSecret', 'db', { spec: { encryptedData: { url: 'AgB' }, template: { metadata } } });

cases('missing-key', {
  finds: {
    "an ExternalSecret's": [[external('db'), reading('db', 'uri')], 'ExternalSecret db does not put into Secret db'],
    "a SealedSecret's": [[sealed({}), reading('db', 'password')], 'it has only url'],
    "a database's": [[object('Cluster', 'db'), reading('db-app', 'pasword')], 'write "password"'],
    "a Certificate's": [
      [object('Certificate', 'c', { spec: { secretName: 'tls' } }), reading('tls', 'tls.cert')],
      '"tls.crt"',
    ],
  },
  passes: {
    'a key that is fetched': [[external('db'), reading('db', 'url')]],
    'keys that are not known': [[external('db', { dataFrom: [{}] }), reading('db', 'any')]],
    'a key that another merges in': [
      [sealed({}), external('more', { target: { name: 'db', creationPolicy: 'Merge' } }), reading('db', 'any')],
    ],
  },
});

const scoped = (scope) => ({ annotations: { [`sealedsecrets.bitnami.com/${scope}`]: 'true' } });

cases('sealed-secret', {
  finds: {
    'another name': [[sealed({ name: 'old', namespace: 'shop' })], 'sealed for the name old'],
    'another namespace': [[sealed({ namespace: 'pay', ...scoped('namespace-wide') })], 'the namespace pay'],
  },
  passes: {
    'its own place': [[sealed({ name: 'db', namespace: 'shop' })]],
    'a wider scope': [[sealed({ name: 'old', namespace: 'shop', ...scoped('namespace-wide') })]],
    'the widest': [[sealed({ name: 'old', namespace: 'pay', ...scoped('cluster-wide') })]],
  },
});

describe('beside our constructs', () => {
  function found(build) {
    const app = new App({ argoCd: { repoUrl: 'https://git.example.com/team/infra.git' } });
    build(new Stack(new EnvStage(app, 'dev'), 'shop'));
    return app.render().findings.map(({ check, message }) => `[${check}] ${message}`);
  }
  const beside = (manifest, props = {}) =>
    found((stack) => {
      new WebApp(stack, 'api', { image, port: 8080, ...props });
      new Resource(stack, 'other', manifest);
    });

  test('a monitor with a label that our Service lacks', () => {
    expect(beside(monitor({ selector: API, endpoints: [{ port: 'metrics' }] }), { ports: { metrics: 9100 } })).toEqual([
      expect.stringMatching(/^\[monitor-target].*selects no Service/),
    ]);
  });

  test("a policy that opens the Service's port", () => {
    const podSelector = { matchLabels: { 'app.kubernetes.io/name': 'api' } };
    expect(beside(policy({ podSelector, ingress: [{ ports: [{ port: 80 }] }] }))).toEqual([
      expect.stringMatching(/^\[policy-port].*write 8080 or 'http'/),
    ]);
  });

  test("a route to the pod's port, and to no Service", () => {
    const rules = [{ backendRefs: [{ name: 'api', port: 8080 }] }, { backendRefs: [{ name: 'apj', port: 80 }] }];
    expect(beside(route('a', { rules }))).toEqual([
      expect.stringMatching(/^\[missing-backend].*port 8080/),
      expect.stringMatching(/^\[missing-backend].*Service apj/),
    ]);
  });

  test('a SealedSecret that an Include moves', () => {
    const metadata = { name: 'db', namespace: 'payments' };
    const project = new Project({ 'sealed.json': JSON.stringify({ ...sealed(metadata), metadata }) });
    const findings = found((stack) => {
      new Include(stack, 'sealed', { path: project.path('sealed.json'), namespace: stack.namespace });
      new Worker(stack, 'charger', { image, envFrom: [existingSecret('db')] });
    });
    expect(findings).toEqual([expect.stringMatching(/^\[sealed-secret].*--namespace shop-dev/)]);
  });
});
