import { prepareStage } from '../../src/convert/input';
import { autoscaler, configMap, converted, deployment, object, service } from './support';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

const prepare = (manifests, namespace?) =>
  prepareStage(
    'dev',
    'shop',
    { objects: manifests.map((manifest, at) => ({ manifest, place: `in.yaml:${at + 1}` })), warnings: [] },
    namespace,
  );
const live = (manifest, metadata = {}, applied = manifest) => ({
  ...structuredClone(manifest),
  metadata: {
    ...manifest.metadata,
    uid: '1',
    resourceVersion: '2',
    generation: 3,
    creationTimestamp: '2024-01-01T00:00:00Z',
    managedFields: [],
    annotations: { [LAST_APPLIED]: JSON.stringify(applied), 'deployment.kubernetes.io/revision': '4' },
    ...metadata,
  },
  status: {},
});

test('an export loses what the server owns, and what the cluster made', () => {
  const { manifests, notes } = prepare([
    live(deployment('api')),
    live(service('api', { clusterIP: '10.0.0.9', clusterIPs: ['10.0.0.9'] }), {}, service('api')),
    live(object('v1', 'Pod', 'api-x'), { ownerReferences: [{ kind: 'ReplicaSet' }] }),
    live(object('v1', 'Endpoints', 'api')),
    live(configMap('kube-root-ca.crt', {})),
  ]);
  expect(manifests).toEqual([deployment('api'), service('api')]);
  expect(notes.map(({ text }) => text).join('\n')).toMatch(/Pod api-x: its ReplicaSet makes it[^]*clusterIP/);
});

test.each(['None', '10.0.0.9'])('the clusterIP %s stays where its owner chose it', (clusterIP) => {
  expect(prepare([live(service('api', { clusterIP }))]).manifests[0].spec.clusterIP).toBe(clusterIP);
});

test("an export's count of replicas is the autoscaler's, unless the owner applied one", () => {
  const scaled = deployment('api', {}, {}, { replicas: 4 });
  const replicas = (applied) => prepare([live(scaled, {}, applied), autoscaler('api')]).manifests[0].spec.replicas;
  expect([replicas(deployment('api')), replicas(scaled)]).toEqual([undefined, 4]);
});

test("an export's count of replicas is also KEDA's", () => {
  const keda = object('keda.sh/v1alpha1', 'ScaledObject', 'api', { spec: { scaleTargetRef: { name: 'api' } } });
  const scaled = live(deployment('api', {}, {}, { replicas: 4 }), {}, deployment('api'));
  expect(prepare([scaled, keda]).manifests[0].spec).not.toHaveProperty('replicas');
});

test('an empty Secret stays, since the pod that fills it needs it to start', () => {
  const empty = [object('v1', 'Secret', 'cert'), object('v1', 'Secret', 'token', { data: {} })];
  const { manifests, secrets } = prepare([
    ...empty,
    object('v1', 'Secret', 'db', { data: {}, stringData: { a: 'b' } }),
  ]);
  expect([manifests, secrets]).toEqual([empty, ['db']]);
});

test("no Secret's value is written or printed, and the user is warned of a prune", async () => {
  const secret = object('v1', 'Secret', 'db', { stringData: { password: 'hunter2' } });
  const { code, main, notes } = await converted({
    dev: [
      deployment('api'),
      live(secret),
      object('example.com/v1', 'Policy', 'wrapped', { spec: { templates: [secret] } }),
      object('route.openshift.io/v1', 'Route', 'keyed', { spec: { to: { name: 'api' }, tls: { key: 'hunter2' } } }),
    ],
  });
  expect(code + main + notes).not.toContain('hunter2');
  expect(code).toContain(`existing: ['Secret/db']`);
  expect(notes.match(/left out (Secret db|Policy wrapped|Route keyed), .*A prune would now delete it/g)).toHaveLength(
    3,
  );
});

describe('namespaces', () => {
  const homeless = () => object('v1', 'ServiceAccount', 'a', {}, { namespace: undefined });
  const namespacesOf = ({ manifests }) => manifests.map(({ metadata }) => metadata.namespace);

  test('an object without one joins most of the others, with a warning', () => {
    const stage = prepare([
      homeless(),
      deployment('api'),
      service('api'),
      object('v1', 'Pod', 'p', {}, { namespace: 'x' }),
    ]);
    expect(namespacesOf(stage)).toEqual(['shop', 'shop', 'shop', 'x']);
    expect(stage.notes).toEqual([
      expect.objectContaining({ level: 'warning', text: expect.stringContaining('--namespace') }),
    ]);
  });

  test('one that is given moves no object that has its own', () => {
    expect(namespacesOf(prepare([homeless(), deployment('api')], 'given'))).toEqual(['given', 'shop']);
  });

  test('a cluster-wide object has none', () => {
    const stage = prepare([homeless(), object('rbac.authorization.k8s.io/v1', 'ClusterRole', 'r')]);
    expect(namespacesOf(stage)).toEqual(['shop-dev', undefined]);
  });
});

test('an object that is there twice is taken once if the two are equal, and refused if not', () => {
  expect(prepare([deployment('api'), deployment('api')]).manifests).toHaveLength(1);
  expect(() => prepare([deployment('api'), deployment('api', { args: [] })])).toThrow(
    'Deployment api is defined twice, differently: at in.yaml:1 and in.yaml:2; remove one',
  );
});
