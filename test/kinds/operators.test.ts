import { Resource, Task, Worker, existingSecret } from '../../src';
import { builtInKind } from '../../src/kinds';
import { healthOf } from '../../src/model/health';
import { ObjectIndex } from '../../src/model/object-index';
import { testStack } from '../../src/testing';
import { errorsOf, findingsOf, image, wavesOf } from '../support/stacks';

const object = (apiVersion, kind, spec, name = 'x') => ({
  apiVersion,
  kind,
  metadata: { name, namespace: 'shop' },
  spec,
});

/** As in `Secret shop/db [user, password]`. */
function relations(manifest, what: 'needs' | 'makes') {
  const related = builtInKind(manifest)[what]?.(manifest) ?? [];
  return new ObjectIndex([])
    .resolve(manifest, related)
    .map(
      ({ kind, namespace = '', name, keys }) => `${kind} ${namespace}/${name}${keys ? ` [${keys.join(', ')}]` : ''}`,
    );
}

const external = (spec) =>
  object('external-secrets.io/v1', 'ExternalSecret', { secretStoreRef: { name: 'vault' }, ...spec });
const data = [{ secretKey: 'url' }];

test.each([
  ['an ExternalSecret', external({ data }), ['SecretStore shop/vault'], ['Secret shop/x [url]']],
  [
    'one with a cluster store, a target and unknown keys',
    external({ secretStoreRef: { kind: 'ClusterSecretStore', name: 'vault' }, target: { name: 'db' }, dataFrom: [{}] }),
    ['ClusterSecretStore /vault'],
    ['Secret shop/db'],
  ],
  [
    'one with a template',
    external({ data, target: { template: { data: { dsn: '' } } } }),
    ['SecretStore shop/vault'],
    ['Secret shop/x [dsn]'],
  ],
  ['one that merges', external({ data, target: { creationPolicy: 'Merge' } }), ['SecretStore shop/vault'], []],
  [
    'a SealedSecret',
    object('bitnami.com/v1alpha1', 'SealedSecret', { encryptedData: { a: '' }, template: { data: { b: '' } } }),
    [],
    ['Secret shop/x [a, b]'],
  ],
  [
    'a Certificate',
    object('cert-manager.io/v1', 'Certificate', { secretName: 'tls', issuerRef: { name: 'ca' } }),
    ['Issuer shop/ca'],
    ['Secret shop/tls [tls.crt, tls.key, ca.crt]'],
  ],
  [
    'an HTTPRoute',
    object('gateway.networking.k8s.io/v1', 'HTTPRoute', {
      parentRefs: [{ name: 'edge', namespace: 'infra' }],
      rules: [{ backendRefs: [{ name: 'web', port: 80 }] }],
    }),
    ['Gateway infra/edge', 'Service shop/web'],
    [],
  ],
  [
    'a ScaledObject',
    object('keda.sh/v1alpha1', 'ScaledObject', { triggers: [{ authenticationRef: { name: 'mq' } }] }),
    ['TriggerAuthentication shop/mq'],
    ['HorizontalPodAutoscaler shop/keda-hpa-x'],
  ],
  [
    'a Rollout',
    object('argoproj.io/v1alpha1', 'Rollout', {
      workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'api' },
      strategy: {
        canary: { stableService: 'api', steps: [{ analysis: { templates: [{ templateName: 'errors' }] } }] },
      },
    }),
    ['Deployment shop/api', 'Service shop/api', 'AnalysisTemplate shop/errors'],
    [],
  ],
])('%s needs and makes what its operator says', (_, manifest, needs, makes) => {
  expect(relations(manifest, 'needs')).toEqual(needs);
  expect(relations(manifest, 'makes')).toEqual(makes);
});

test("a CloudNativePG Cluster makes its app's login, unless it is given one", () => {
  const made = (spec) => relations(object('postgresql.cnpg.io/v1', 'Cluster', spec, 'db'), 'makes').join();
  expect(made({})).toMatch(/Service shop\/db-rw.*Secret shop\/db-app \[username,/);
  expect(made({})).not.toContain('db-superuser');
  expect(made({ bootstrap: { initdb: { secret: { name: 'own' } } } })).not.toContain('db-app');
});

test("a database comes no later than the Task that reads its operator's Secret", () => {
  const stack = testStack();
  const gate = new Task(stack, 'gate', { image });
  new Resource(stack, 'db', { apiVersion: 'postgresql.cnpg.io/v1', kind: 'Cluster', spec: {} }).node.addDependency(
    gate,
  );
  new Task(stack, 'migrate', { image, env: { URL: existingSecret('db-app').key('uri') } });
  const waves = wavesOf(stack);
  expect(waves['Job migrate']).toBe(waves['Cluster db']);
  expect(waves['Job migrate']).toBeGreaterThan(waves['Job gate']);
});

test('two custom resources that need each other are no cycle', () => {
  const stack = testStack();
  const resource = (name, kind, spec) => new Resource(stack, name, { apiVersion: 'cert-manager.io/v1', kind, spec });
  resource('acme', 'Issuer', { acme: { privateKeySecretRef: { name: 'key' } } });
  resource('tls', 'Certificate', {
    secretName: 'tls',
    issuerRef: { name: 'acme' },
    keystores: { jks: { passwordSecretRef: { name: 'pass' } } },
  });
  new Resource(stack, 'pass', {
    apiVersion: 'external-secrets.io/v1',
    kind: 'ExternalSecret',
    spec: { target: { template: { templateFrom: [{ secret: { name: 'tls' } }] } } },
  });
  new Worker(stack, 'w', { image, dependsOn: [new Task(stack, 't', { image })] });
  expect(errorsOf(stack)).toEqual([]);
});

test.each([
  ['monitoring.coreos.com/v1', 'ServiceMonitor', 1],
  ['postgresql.cnpg.io/v1', 'Cluster', 1],
  ['mq.example.org/v1', 'Queue', 0],
])('what a %s %s named api makes is guessed only if nobody has described it', (apiVersion, kind, warnings) => {
  const stack = testStack();
  new Resource(stack, 'api', { apiVersion, kind, spec: {} });
  new Worker(stack, 'w', { image }).deployment.patch(({ spec }) => {
    spec.template.spec.containers[0].envFrom = [{ secretRef: { name: 'api-tpyo' } }];
  });
  expect(findingsOf(stack, 'missing-reference')).toHaveLength(warnings);
});

test.each([
  [{}, 'progressing'],
  [{ conditions: [{ type: 'Ready', status: 'False', message: 'no such key' }] }, 'progressing'],
  [{ conditions: [{ type: 'Ready', status: 'True', observedGeneration: 1 }] }, 'progressing'],
  [{ conditions: [{ type: 'Ready', status: 'True', observedGeneration: 2 }] }, 'healthy'],
  [{ conditions: [{ type: 'Ready', status: 'True' }] }, 'healthy'],
])('an ExternalSecret of generation 2 with the status %j is %s', (status, state) => {
  expect(healthOf({ ...external({}), metadata: { generation: 2 }, status }).state).toBe(state);
});

test.each([
  ['1', 'Healthy', 'progressing'],
  ['2', 'Healthy', 'healthy'],
  ['2', 'Paused', 'suspended'],
  ['2', 'Degraded', 'degraded'],
])('a Rollout of generation 2 that has seen %s and is %s is %s', (observedGeneration, phase, state) => {
  const rollout = object('argoproj.io/v1alpha1', 'Rollout', {});
  expect(healthOf({ ...rollout, metadata: { generation: 2 }, status: { observedGeneration, phase } }).state).toBe(
    state,
  );
});
