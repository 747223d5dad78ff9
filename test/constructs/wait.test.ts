import { App, StatefulApp, Task, Wait, WebApp, Worker } from '../../src/index';
import { waveOf } from '../../src/model/hooks';
import { manifestOf, testStack } from '../../src/testing';
import { AWKWARD } from '../hooks/run-hook';

const image = 'registry.example.com/app:1';
const DEPLOYMENT = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'db' };

function waitFor(props, stageProps = {}) {
  const stack = testStack(stageProps);
  new Wait(stack, 'up', props);
  const pod = () => manifestOf(stack, 'Job', 'up').spec.template.spec;
  return {
    stack,
    pod,
    env: () => Object.fromEntries(pod().containers[0].env.map(({ name, value }) => [name, value])),
    rights: () => stack.toJson().filter(({ kind }) => /Role|ServiceAccount/.test(kind)),
    findings: () => (stack.node.root as App).render().findings,
  };
}

test.each([
  [{ http: 'https://api.example.com/ready?a=b c' }, { URL: 'https://api.example.com/ready?a=b%20c' }],
  [
    { tcp: 'db.example.com:5432', timeoutSeconds: 30 },
    { HOST: 'db.example.com', PORT: '5432', TIMEOUT_SECONDS: '30' },
  ],
  [{ tcp: '[fd00::1]:53' }, { HOST: 'fd00::1', TIMEOUT_SECONDS: '600' }],
])('%j needs no account or token', (props, expected) => {
  const { env, pod, rights, findings } = waitFor(props);
  expect(env()).toMatchObject(expected);
  expect(pod()).toMatchObject({ automountServiceAccountToken: false, securityContext: { runAsUser: 65534 } });
  expect([rights(), findings()]).toEqual([[], []]);
});

test.each([
  ['apps/v1', 'Deployment', 'apps', 'deployments'],
  ['v1', 'Endpoints', '', 'endpoints'],
  ['networking.k8s.io/v1', 'Ingress', 'networking.k8s.io', 'ingresses'],
  ['networking.k8s.io/v1', 'NetworkPolicy', 'networking.k8s.io', 'networkpolicies'],
  ['gateway.networking.k8s.io/v1', 'Gateway', 'gateway.networking.k8s.io', 'gateways'],
  ['monitoring.coreos.com/v1', 'Prometheus', 'monitoring.coreos.com', 'prometheuses'],
  ['elasticsearch.k8s.elastic.co/v1', 'Elasticsearch', 'elasticsearch.k8s.elastic.co', 'elasticsearches'],
])('a wait for a %s %s may get that one object', (apiVersion, kind, group, plural) => {
  const { stack } = waitFor({ resource: { apiVersion, kind, name: 'db' }, condition: 'Ready' });
  expect(manifestOf(stack, 'Role', 'up').rules).toEqual([
    { apiGroups: [group], resources: [plural], resourceNames: ['db'], verbs: ['get'] },
  ]);
});

test.each([
  [{ ...DEPLOYMENT, namespace: 'data' }, 'Role', 'data', 'deployments'],
  [{ apiVersion: 'v1', kind: 'Node', name: 'a' }, 'ClusterRole', undefined, 'nodes'],
  [
    { apiVersion: 'a.example.com/v1', kind: 'Index', name: 'a', clusterScoped: true, plural: 'indices' },
    'ClusterRole',
    undefined,
    'indices',
  ],
])('the rights for %j lie where it is, under a name that no other stage has', (resource, kind, namespace, plural) => {
  const { stack, findings } = waitFor({ resource, condition: 'Ready' });
  const role = manifestOf(stack, kind, 'test-test-up');
  expect([role.metadata.namespace, role.rules[0].resources]).toEqual([namespace, [plural]]);
  expect(manifestOf(stack, `${kind}Binding`, 'test-test-up').subjects).toEqual([
    { kind: 'ServiceAccount', name: 'up', namespace: 'test-test' },
  ]);
  expect(findings()).toEqual([]);
});

test.each([
  ['kubernetes', 'k:1', 'kubectl'],
  ['openshift', 'o:1', 'oc'],
])('on %s an object is read from the image %s', (platform, expected, client) => {
  const hookImages = { kubectl: 'k:1', oc: 'o:1' };
  const { pod, env } = waitFor({ resource: DEPLOYMENT, condition: 'Available' }, { platform, hookImages });
  expect([pod().containers[0].image, env().CLIENT]).toEqual([expected, client]);
});

test('a value of 0, false or nothing counts, and no value changes the script', () => {
  const waits = [0, false, '', AWKWARD].map((value) => waitFor({ resource: DEPLOYMENT, jsonPath: '.status.x', value }));
  expect(waits.slice(0, 3).map(({ env }) => env().VALUE)).toEqual(['0', 'false', '']);
  expect(waits[3].env().JSON_PATH).toBe('{.status.x}');
  expect(waits[3].pod().containers[0].command).toEqual(waits[0].pod().containers[0].command);
  expect(waits[3].findings()).toEqual([]);
});

test.each([
  { tcp: 'db:80' },
  { tcp: 'db.test-test:80' },
  { http: 'http://db.test-test.svc.cluster.local/' },
  { resource: DEPLOYMENT, condition: 'Available' },
])('%j comes after its target in the same stack, and before what depends on it', (props) => {
  const { stack } = waitFor(props);
  new WebApp(stack, 'db', { image, port: 8080, dependsOn: [new Task(stack, 'prepare', { image })] });
  new Worker(stack, 'worker', { image, dependsOn: [stack.node.findChild('up')] });
  const wave = (kind, name) => waveOf(manifestOf(stack, kind, name));
  expect([wave('Deployment', 'db'), wave('Job', 'up'), wave('Deployment', 'worker')]).toEqual([-2, -1, 0]);
});

test('a wait for what it holds back is a cycle', () => {
  const { stack, findings } = waitFor({ tcp: 'db:80' });
  new WebApp(stack, 'db', { image, port: 8080, dependsOn: [stack.node.findChild('up')] });
  expect(findings()).toContainEqual(expect.objectContaining({ check: 'cycle' }));
});

test.each([
  [{}, 'needs one of http, tcp'],
  [{ http: 'http://a', tcp: 'a:1' }, 'has http and tcp'],
  [{ tcp: 'a:1', condition: 'Ready' }, 'condition is about a resource'],
  [{ http: 'api:8080/ready' }, 'write a whole URL'],
  [{ http: 'https://me:s3cret@api/' }, 'write "https://api/"'],
  [{ tcp: 'db' }, 'write host:port'],
  [{ tcp: 'db:70000' }, 'write host:port'],
  [{ tcp: '-e:1' }, 'write host:port'],
  [{ imageStreamTag: 'nginx' }, 'write name:tag'],
  [{ imageStreamTag: 'nginx:1' }, 'only OpenShift'],
  [{ resource: { kind: 'Deployment', name: 'db' }, condition: 'Ready' }, 'needs an apiVersion'],
  [{ resource: { apiVersion: 'v1', kind: 'Node', name: 'a', namespace: 'b' }, condition: 'Ready' }, 'has no namespace'],
  [{ resource: DEPLOYMENT }, 'either a condition, or both'],
  [{ resource: DEPLOYMENT, jsonPath: '{.a}' }, 'either a condition, or both'],
  [{ resource: DEPLOYMENT, condition: 'Ready', jsonPath: '{.a}', value: 1 }, 'either a condition, or both'],
  [{ resource: DEPLOYMENT, condition: 'condition=Ready' }, "like 'Ready'"],
  [{ resource: DEPLOYMENT, jsonPath: 'status.phase', value: 'a' }, "like '{.status.phase}'"],
  [{ tcp: 'a:1', timeoutSeconds: Infinity }, 'timeoutSeconds is Infinity'],
])('%j is refused: %s', (props, message) => {
  const findings = waitFor(props).findings();
  expect(findings.filter(({ check }) => check === 'props')).toMatchObject([
    { message: expect.stringContaining(message) },
  ]);
  expect(JSON.stringify(findings)).not.toContain('s3cret');
});

test.each([
  [{ tcp: 'api:8080' }, ['Job up-*: waits for port 8080, which Service api lacks, so it times out; use 80']],
  [{ http: 'https://api/ready' }, ['Job up-*: waits for port 443, which Service api lacks, so it times out; use 80']],
  [{ http: 'http://api/ready' }, []],
  [{ tcp: 'api.example.com:8080' }, []],
  [{ tcp: 'db:9187' }, []],
  [{ resource: { apiVersion: 'v1', kind: 'Service', name: 'api' }, jsonPath: '.spec.type', value: 'ClusterIP' }, []],
])("%j is held to its Service's ports, unless that is headless", (props, messages) => {
  const { stack, findings } = waitFor(props);
  new WebApp(stack, 'api', { image, port: 8080 });
  new StatefulApp(stack, 'db', { image, port: 5432 });
  expect(findings().map(({ message }) => message)).toEqual(messages);
});

test("a Wait for an on-change Task's Job, which has another name, is a warning", () => {
  const { stack, findings } = waitFor({
    resource: { apiVersion: 'batch/v1', kind: 'Job', name: 'seed' },
    condition: 'Complete',
  });
  new Task(stack, 'seed', { image, run: 'on-change' });
  expect(findings()).toMatchObject([{ check: 'wait-on-job', path: 'test/test/up' }]);
});
