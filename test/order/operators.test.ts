// Where custom resources go, and how a stack waits for the kinds of others.
import {
  App,
  Config,
  CronTask,
  EnvStage,
  Resource,
  Stack,
  Task,
  Wait,
  WebApp,
  Worker,
  existingSecret,
} from '../../src';
import { inputOf } from '../../src/model/waits';
import { manifestOf, testStack } from '../../src/testing';
import { errorsOf, image, wavesOf } from '../support/stacks';

const SKIP_DRY_RUN = 'SkipDryRunOnMissingResource=true';
const optionsOf = (manifest) => manifest.metadata.annotations?.['argocd.argoproj.io/sync-options'];
const custom = (stack, name, type, spec = {}) => {
  const [kind, ...group] = type.split('.');
  return new Resource(stack, name, { apiVersion: `${group.join('.')}/v1`, kind, spec });
};

function crd(stack, kind, group = 'example.com') {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  const spec = { group, scope: 'Namespaced', names: { kind, plural }, versions };
  return new Resource(stack, `${plural}.${group}`, {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    spec,
  });
}

/** An operator with a CRD and a webhook for it. */
function operator(stack, kind, { group = 'example.com', failurePolicy = 'Fail', ...props } = {}) {
  crd(stack, kind, group);
  new WebApp(stack, 'operator', { image, port: 9443, ...props });
  const webhook = {
    name: 'check.example.com',
    clientConfig: { service: { namespace: stack.namespace, name: 'operator', port: 80 } },
    rules: [{ apiGroups: [group], apiVersions: ['*'], resources: ['*'], operations: ['*'] }],
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    failurePolicy,
  };
  new Resource(stack, `${stack.name}-check`, {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    webhooks: [webhook],
  });
}

function migrated(stack, props = {}) {
  return new WebApp(stack, 'web', {
    image,
    port: 8080,
    expose: {},
    dependsOn: [new Task(stack, 'migrate', { image, ...props })],
  });
}

test.each([
  ['Fail', -1],
  ['Ignore', 0],
])(
  "with failurePolicy %s, the webhook's Deployment is in wave %i and its resource in wave 0",
  (failurePolicy, wave) => {
    const stack = testStack();
    operator(stack, 'Pool', { failurePolicy });
    custom(stack, 'public', 'Pool.example.com');
    expect(wavesOf(stack)).toMatchObject({ 'Deployment operator': wave, 'Service operator': wave, 'Pool public': 0 });
  },
);

test('a webhook that needs a resource which it checks itself is no cycle', () => {
  const stack = testStack();
  operator(stack, 'Certificate', { group: 'cert-manager.io', mounts: { '/tls': { kind: 'Secret', name: 'tls' } } });
  custom(stack, 'tls', 'Certificate.cert-manager.io', { secretName: 'tls' });
  expect(errorsOf(stack)).toEqual([]);
});

test('a kind that an operator installs is left out of the dry run', () => {
  const stack = testStack();
  const installed = new Wait(stack, 'installed', { tcp: 'operator.olm:443' });
  custom(stack, 'carts', 'Cache.example.com').node.addDependency(installed);
  custom(stack, 'other', 'Other.example.com');
  expect(optionsOf(manifestOf(stack, 'Cache', 'carts'))).toBe(SKIP_DRY_RUN);
  expect(optionsOf(manifestOf(stack, 'Other', 'other'))).toBeUndefined();
  custom(stack, 'operator', 'Subscription.operators.coreos.com');
  expect(optionsOf(manifestOf(stack, 'Other', 'other'))).toBe(SKIP_DRY_RUN);
});

test.each([
  ['ManagedCertificate.networking.gke.io', 0],
  ['BackendTLSPolicy.gateway.networking.k8s.io', 0],
  ['HTTPProxy.projectcontour.io', 0],
  ['Certificate.cert-manager.io', 0],
  // The app, which the sync waits for, may need this without naming it.
  ['Widget.example.com', -1],
  // A migration may need these without naming them.
  ['SecretProviderClass.secrets-store.csi.x-k8s.io', -2],
  ['VolumeSnapshot.snapshot.storage.k8s.io', -2],
  ['CiliumNetworkPolicy.cilium.io', -2],
  ['Cluster.postgresql.cnpg.io', -2],
])('after a migration and its app, a %s that nothing needs is in wave %i', (type, wave) => {
  const stack = testStack();
  migrated(stack);
  custom(stack, 'x', type);
  new CronTask(stack, 'last', { image, schedule: '@daily' });
  expect(wavesOf(stack)).toMatchObject({ 'Job migrate': -2, [`${type.split('.')[0]} x`]: wave });
});

test('a resource of an unknown kind comes no later than a pod that names something after it', () => {
  const stack = testStack();
  migrated(stack, { env: { URL: 'postgres://orders-primary:5432/shop' } });
  custom(stack, 'orders', 'Database.example.com');
  expect(wavesOf(stack)['Database orders']).toBe(wavesOf(stack)['Job migrate']);
});

test('nothing waits for a paused Deployment, or for a kind that needs its Ingress', () => {
  const stage = new EnvStage(new App(), 'dev');
  const stack = new Stack(stage, 'base');
  migrated(stack);
  new Worker(stack, 'paused', { image }).deployment.patch(({ spec }) => void (spec.paused = true));
  custom(stack, 'tls', 'ManagedCertificate.networking.gke.io');
  new Worker(new Stack(stage, 'later', { dependsOn: [stack] }), 'w', { image });
  expect(wavesOf(stack)).toMatchObject({
    'Deployment web': -1,
    'Deployment paused': 0,
    'ManagedCertificate tls': 0,
    'Ingress web': 0,
  });
});

test('a Rollout follows its workloadRef, and shares the last wave with its stableIngress', () => {
  const stack = testStack();
  migrated(stack);
  custom(stack, 'by-ref', 'Rollout.argoproj.io', { workloadRef: { kind: 'Deployment', name: 'web' } });
  const template = { spec: { containers: [{ name: 'main', image }] } };
  custom(stack, 'canary', 'Rollout.argoproj.io', {
    template,
    strategy: { canary: { trafficRouting: { nginx: { stableIngress: 'web' } } } },
  });
  expect(wavesOf(stack)).toMatchObject({
    'Deployment web': -1,
    'Rollout by-ref': 0,
    'Rollout canary': 0,
    'Ingress web': 0,
  });
});

describe("other stacks' CRDs", () => {
  function product(editPlatform = (_stack) => {}) {
    const stage = new EnvStage(new App(), 'dev');
    const [monitoring, secrets, shop] = ['monitoring', 'secrets', 'shop'].map((name) => new Stack(stage, name));
    crd(monitoring, 'Monitor');
    operator(secrets, 'Vault', { group: 'secrets.example.com' });
    editPlatform(monitoring);
    migrated(shop);
    custom(shop, 'pods', 'Monitor.example.com');
    custom(shop, 'db', 'Vault.secrets.example.com');
    return { monitoring, shop };
  }

  test('get one hook, which reads only the objects that a webhook checks', () => {
    const { monitoring, shop } = product();
    const hook = manifestOf(shop, 'Job', 'shop-wait-crds');
    expect(inputOf(hook, 'KINDS')).toBe('example.com/v1/monitors secrets.example.com/v1/vaults');
    expect(inputOf(hook, 'WEBHOOKS')).toBe('operator.secrets-dev.svc:80,vaults.secrets.example.com/shop-dev/db');
    expect(manifestOf(shop, 'Role', 'shop-wait-crds').rules).toEqual([
      { apiGroups: ['secrets.example.com'], resources: ['vaults'], resourceNames: ['db'], verbs: ['get'] },
    ]);
    expect(wavesOf(shop)).toMatchObject({ 'Job shop-wait-crds': -3, 'Job migrate': -2, 'Monitor pods': -1 });
    expect(monitoring.toJson().map(({ kind }) => kind)).toEqual(['CustomResourceDefinition']);
  });

  test('tie nothing to the rest of those stacks', () => {
    const edited = product((stack) => new Config(stack, 'dashboard', { data: { a: 'b' } }));
    expect(edited.shop.toJson()).toEqual(product().shop.toJson());
  });

  test('may be used both ways: each stack offers its CRD and its webhook before it waits', () => {
    const stage = new EnvStage(new App(), 'dev');
    const [certs, metrics] = ['certs', 'metrics'].map((name) => new Stack(stage, name));
    operator(certs, 'Certificate', { group: 'cert-manager.io' });
    custom(certs, 'self', 'Monitor.example.com');
    operator(metrics, 'Monitor', { failurePolicy: 'Ignore', mounts: { '/tls': { kind: 'Secret', name: 'tls' } } });
    custom(metrics, 'tls', 'Certificate.cert-manager.io', { secretName: 'tls' });
    expect(errorsOf(certs)).toEqual([]);
    expect(wavesOf(certs)).toMatchObject({ 'Deployment operator': -2, 'Job certs-wait-crds': -1, 'Monitor self': 0 });
    expect(wavesOf(metrics)).toMatchObject({
      'CustomResourceDefinition monitors.example.com': -2,
      'Job metrics-wait-crds': -1,
      'Deployment operator': 0,
    });
  });
});

test('a resource of an unknown kind comes no later than the reader of a Secret that only it names', () => {
  const stack = testStack();
  migrated(stack, { envFrom: [existingSecret('app-env')] });
  custom(stack, 'x', 'DopplerSecret.secrets.doppler.com', { managedSecret: { name: 'app-env' } });
  expect(wavesOf(stack)['DopplerSecret x']).toBe(wavesOf(stack)['Job migrate']);
});

test('a pod that names a database follows it, and so the webhook that must accept it', () => {
  const stack = testStack();
  operator(stack, 'Cluster', { group: 'postgresql.cnpg.io' });
  custom(stack, 'db', 'Cluster.postgresql.cnpg.io');
  new Worker(stack, 'w', { image, env: { PGHOST: 'db-rw' } });
  expect(wavesOf(stack)).toMatchObject({ 'Deployment operator': -1, 'Cluster db': 0, 'Deployment w': 0 });
});

test("in a stack with a CRD of its own, a Task follows the wait for others' CRDs, and the wait's pull secret does not", () => {
  const stage = new EnvStage(new App(), 'dev', { workloadDefaults: { imagePullSecrets: ['regcred'] } });
  const [platform, shop] = ['platform', 'shop'].map((name) => new Stack(stage, name));
  crd(platform, 'Cluster', 'postgresql.cnpg.io');
  crd(platform, 'SealedSecret', 'bitnami.com');
  crd(shop, 'Cart');
  custom(shop, 'regcred', 'SealedSecret.bitnami.com');
  custom(shop, 'db', 'Cluster.postgresql.cnpg.io');
  migrated(shop);
  expect(errorsOf(shop)).toEqual([]);
  expect(wavesOf(shop)).toMatchObject({ 'Job shop-wait-crds': -3, 'Cluster db': -2, 'Job migrate': -2 });
});

describe('a CRD in a stack that waits for others', () => {
  /** `a>b` is a dependsOn, and `a~b` a use of b's CRD. */
  const errorsFor = (links) => {
    const app = new App();
    const stage = new EnvStage(app, 'dev');
    const stacks = Object.fromEntries([...'abcd'].map((name) => [name, new Stack(stage, name)]));
    for (const [name, stack] of Object.entries(stacks)) crd(stack, `Of${name}`);
    for (const [from, how, to] of links.split(' ')) {
      if (how === '>') stacks[from].node.addDependency(stacks[to]);
      else custom(stacks[from], `uses-${to}`, `Of${to}.example.com`);
    }
    return app.render().findings.flatMap(({ check, path, message }) => `${check} ${path}: ${message}`);
  };

  test('cannot be used by a stack that it waits for', () => {
    expect(errorsFor('a>b b~a')).toEqual([
      'cycle dev/b/uses-a: Ofa uses-a needs a CRD of stack a, which applies nothing while it waits for this stack; ' +
        'move the CRD to this stack or to one of its own, or remove that dependency of a',
    ]);
  });

  test.each([
    ['a>b b>c c~a', 1],
    ['a~b b>c c~d d>a', 2],
    ['a~b b~a', 0],
    ['a>b a~b', 0],
    ['a~b b>c c~a', 0],
    ['a>c b~a', 0],
  ])('%s gives %i errors', (links, count) => {
    expect(errorsFor(links)).toEqual(Array(count).fill(expect.stringMatching(/^cycle .* needs a CRD of stack/)));
  });
});

test('a custom resource with no wave stays ahead of the waves that its author wrote', () => {
  const stack = testStack();
  custom(stack, 'widget', 'Widget.example.com');
  for (const [name, wave] of Object.entries({ seed: '1', report: '2' })) {
    new Task(stack, name, { image, annotations: { 'argocd.argoproj.io/sync-wave': wave } });
  }
  expect(wavesOf(stack)).toMatchObject({ 'Widget widget': 0, 'Job seed': 1, 'Job report': 2 });
});
