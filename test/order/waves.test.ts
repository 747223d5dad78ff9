import { Chart } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { Construct } from 'constructs';
import fc from 'fast-check';
import {
  Claim,
  Config,
  CronTask,
  EnvStage,
  Project,
  Resource,
  S2IBuild,
  Stack,
  Task,
  Wait,
  WebApp,
  Worker,
  existingSecret,
} from '../../src';
import { inputOf } from '../../src/model/waits';
import { manifestOf, testStack } from '../../src/testing';
import { errorsOf, findingsOf, image, wavesOf } from '../support/stacks';

const WAVE = 'argocd.argoproj.io/sync-wave';
const build = {
  builder: 'registry.example.com/nginx:1',
  source: { url: 'https://git.example.com/a.git', ref: 'f'.repeat(40) },
};
const digestOf = (stack) => manifestOf(stack, 'ConfigMap', `${stack.name}-digest`).data;

test('a stack with no dependency has no wave', () => {
  const stack = testStack();
  new WebApp(stack, 'web', { image, port: 8080, envFrom: [new Config(stack, 'settings', {})] });
  expect(stack.toJson().filter(({ metadata }) => metadata.annotations?.[WAVE])).toEqual([]);
});

test('what a pod needs goes with its first user, and what may never be healthy goes last', () => {
  const stack = testStack();
  new Project(stack, 'team', { quota: { pods: 20 } });
  const [shared, late] = ['shared', 'late'].map((id) => new Config(stack, id, { data: { a: 'b' } }));
  const [used, nightly] = ['used', 'nightly', 'unused'].map((id) => new Claim(stack, id, { size: '1Gi' }));
  const account = new kplus.ServiceAccount(stack, 'migrator');
  new kplus.Role(stack, 'reader').bind(account);
  const db = new WebApp(stack, 'db', { image, port: 5432, expose: {}, mounts: { '/data': used } });
  const migrate = new Task(stack, 'migrate', { image, envFrom: [shared], serviceAccount: account, dependsOn: [db] });
  new WebApp(stack, 'api', { image, port: 8080, envFrom: [shared, late], autoscale: { max: 2 }, dependsOn: [migrate] });
  new CronTask(stack, 'report', { image, schedule: '@daily', mounts: { '/out': nightly } });
  expect(wavesOf(stack)).toEqual({
    'Namespace test-test': -3,
    'ResourceQuota team': -3,
    'PersistentVolumeClaim used': -3,
    'Deployment db': -3,
    'Service db': -3,
    'ConfigMap shared': -1,
    'ServiceAccount migrator': -2,
    'Role reader': -2,
    'RoleBinding reader-migrator': -2,
    'Job migrate': -2,
    'ConfigMap late': -1,
    'Deployment api': -1,
    'Service api': -1,
    'HorizontalPodAutoscaler api': 0,
    'Ingress db': 0,
    'CronJob report': 0,
    'PersistentVolumeClaim nightly': 0,
    'PersistentVolumeClaim unused': 0,
    'ConfigMap test-digest': 0,
  });
  expect(errorsOf(stack)).toEqual([]);
});

test("a build's image orders any object that names it, even by a patch", () => {
  const stack = testStack({ platform: 'openshift' });
  const built = new S2IBuild(stack, 'site', build).image;
  new Worker(stack, 'worker', { image }).patchPod((pod) => void (pod.spec.containers[0].image = built));
  new S2IBuild(stack, 'chained', { ...build, builder: built });
  const waves = wavesOf(stack);
  expect(waves['BuildConfig site']).toBeLessThan(waves['Job site-build']);
  expect(waves['Job site-build']).toBeLessThan(waves['Deployment worker']);
  expect(waves['Job site-build']).toBeLessThan(waves['Job chained-build']);
});

test('depending on a claim does not put it in a wave before its pod', () => {
  const stack = testStack();
  const claim = new Claim(stack, 'data', { size: '1Gi' });
  new Worker(stack, 'worker', { image, mounts: { '/data': claim }, dependsOn: [claim] });
  expect(wavesOf(stack)).toEqual({ 'PersistentVolumeClaim data': 0, 'Deployment worker': 0 });
});

test('a custom resource goes no earlier than its definition', () => {
  const stack = testStack();
  const task = new Task(stack, 'first', { image });
  const spec = { group: 'example.com', names: { kind: 'Widget' }, scope: 'Cluster' };
  new Resource(stack, 'widgets.example.com', {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    spec,
  }).addDependency(task);
  new Resource(stack, 'a', { apiVersion: 'example.com/v1', kind: 'Widget' });
  expect(wavesOf(stack)).toMatchObject({
    'Job first': -1,
    'CustomResourceDefinition widgets.example.com': 0,
    'Widget a': 0,
  });
  expect(manifestOf(stack, 'Widget', 'a').metadata).not.toHaveProperty('namespace');
});

describe('beside operators', () => {
  const custom = (stack, apiVersion, kind, name, spec) =>
    new Resource(stack, `${kind}-${name}`, { apiVersion, kind, metadata: { name }, spec });
  const external = (stack, name) =>
    custom(stack, 'external-secrets.io/v1', 'ExternalSecret', name, { target: { name } });

  test('a Secret goes no later than a custom resource that names it', () => {
    const stack = testStack();
    external(stack, 'creds');
    const db = custom(stack, 'postgresql.cnpg.io/v1', 'Cluster', 'db', { initdb: { secret: { name: 'creds' } } });
    new Worker(stack, 'api', { image, envFrom: [existingSecret('creds')], dependsOn: [db] });
    expect(wavesOf(stack)).toEqual({ 'ExternalSecret creds': -1, 'Cluster db': -1, 'Deployment api': 0 });
  });

  test("an account goes no later than a store that names it, and the app's Config still waits for the migration", () => {
    const stack = testStack();
    const serviceAccount = new kplus.ServiceAccount(stack, 'app');
    custom(stack, 'external-secrets.io/v1', 'SecretStore', 'vault', { auth: { serviceAccountRef: { name: 'app' } } });
    external(stack, 'app');
    const migrate = new Task(stack, 'migrate', { image, envFrom: [existingSecret('app')] });
    const config = new Config(stack, 'config', { name: 'app', data: {} });
    new Worker(stack, 'api', { image, serviceAccount, envFrom: [config], dependsOn: [migrate] });
    expect(wavesOf(stack)).toMatchObject({ 'ServiceAccount app': -1, 'ExternalSecret app': -1, 'ConfigMap app': 0 });
  });

  test("an account's pull secret goes no later than the account", () => {
    const stack = testStack();
    external(stack, 'regcred');
    new Resource(stack, 'robot', { apiVersion: 'v1', kind: 'ServiceAccount', imagePullSecrets: [{ name: 'regcred' }] });
    const migrate = new Task(stack, 'migrate', { image, serviceAccount: 'robot' });
    new Worker(stack, 'api', { image, imagePullSecrets: ['regcred'], dependsOn: [migrate] });
    expect(wavesOf(stack)).toMatchObject({ 'ExternalSecret regcred': -1, 'Job migrate': -1 });
  });

  test('a reference with its kind counts in any field', () => {
    const stack = testStack();
    const values = new Config(stack, 'values', { data: {} });
    const valuesFrom = [{ kind: 'ConfigMap', name: 'values' }];
    const release = custom(stack, 'helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'db', { valuesFrom });
    new Worker(stack, 'api', { image, envFrom: [values], dependsOn: [release] });
    expect(wavesOf(stack)['ConfigMap values']).toBe(-1);
  });

  test("a label or a store with the app's name does not bring its Secret ahead of the migration", () => {
    const stack = testStack();
    external(stack, 'web');
    const selector = { matchLabels: { 'app.kubernetes.io/name': 'web' } };
    custom(stack, 'networking.k8s.io/v1', 'NetworkPolicy', 'web', { podSelector: selector });
    custom(stack, 'monitoring.coreos.com/v1', 'ServiceMonitor', 'web', { selector });
    custom(stack, 'external-secrets.io/v1', 'ExternalSecret', 'other', { secretStoreRef: { name: 'web' } });
    new Worker(stack, 'web', {
      image,
      envFrom: [existingSecret('web')],
      dependsOn: [new Task(stack, 'migrate', { image })],
    });
    expect(wavesOf(stack)).toMatchObject({ 'Job migrate': -2, 'ExternalSecret web': -1 });
  });

  test('a custom resource or another build that takes a built image follows its build', () => {
    const stack = testStack({ platform: 'openshift' });
    const assets = new S2IBuild(stack, 'assets', build);
    const images = [
      { from: { kind: 'DockerImage', name: assets.image }, paths: [{ sourcePath: '/a', destinationDir: '.' }] },
    ];
    const site = new S2IBuild(stack, 'site', { ...build, spec: { source: { images } } });
    custom(stack, 'k8s.keycloak.org/v2alpha1', 'Keycloak', 'sso', { image: site.image });
    const waves = wavesOf(stack);
    expect(waves['Job assets-build']).toBeLessThan(waves['Job site-build']);
    expect(waves['Job site-build']).toBeLessThan(waves['Keycloak sso']);
  });

  test('a mention makes no cycle', () => {
    const stack = testStack();
    const db = custom(stack, 'postgresql.cnpg.io/v1', 'Cluster', 'db', { owner: 'creds' });
    external(stack, 'creds').node.addDependency(db);
    new Worker(stack, 'api', { image, envFrom: [existingSecret('creds')] });
    expect([wavesOf(stack), errorsOf(stack)]).toEqual([
      { 'Cluster db': -1, 'ExternalSecret creds': 0, 'Deployment api': 0 },
      [],
    ]);
  });

  test.each([
    ['gateway.networking.k8s.io/v1', 'HTTPRoute', { rules: [{ backendRefs: [{ name: 'web', port: 80 }] }] }],
    ['keda.sh/v1alpha1', 'ScaledObject', { scaleTargetRef: { name: 'web' } }],
    ['flagger.app/v1beta1', 'Canary', { targetRef: { name: 'web' } }],
  ])('a %s %s does not go before the app that it points at', (apiVersion, kind, spec) => {
    const stack = testStack();
    new WebApp(stack, 'web', { image, port: 8080, dependsOn: [new Task(stack, 'migrate', { image })] });
    custom(stack, apiVersion, kind, 'web', spec);
    expect(wavesOf(stack)).toMatchObject({ 'Job migrate': -2, 'Deployment web': -1, [`${kind} web`]: 0 });
  });
});

test('a Wait for a Service of its own stack comes after that', () => {
  const stack = testStack();
  const api = new WebApp(stack, 'api', { image, port: 8080 });
  new Wait(stack, 'api-up', { http: api.url });
  expect(wavesOf(stack)).toMatchObject({ 'Deployment api': -2, 'Job api-up': -1 });
});

test('a Service over two Deployments goes with the earlier, though it belongs to the later', () => {
  const stack = testStack();
  const canary = new Worker(stack, 'canary', { image, podLabels: { app: 'web' } });
  new WebApp(stack, 'web', {
    image,
    port: 80,
    podLabels: { app: 'web' },
    service: { selector: { app: 'web' } },
    dependsOn: [canary],
  });
  expect(wavesOf(stack)).toEqual({ 'Deployment canary': -1, 'Service web': -1, 'Deployment web': 0 });
});

test('a dependency on a group, or of a group on its own member, covers the others', () => {
  const stack = testStack();
  const group = new Construct(stack, 'group');
  const [a] = ['a', 'b'].map((id) => new Worker(group, id, { image }));
  group.node.addDependency(a);
  new Worker(stack, 'c', { image, dependsOn: [group] });
  expect(wavesOf(stack)).toEqual({ 'Deployment a': -2, 'Deployment b': -1, 'Deployment c': 0 });
});

describe('waves that the user wrote', () => {
  const worker = (stack, id, wave, more = {}) =>
    new Worker(stack, id, { image, annotations: { [WAVE]: wave }, ...more });

  test('stay, and the rest moves from wave 0 only as far as it must', () => {
    const stack = testStack();
    worker(stack, 'early', '-1', { envFrom: [new Config(stack, 'settings', {})] });
    const late = worker(stack, 'late', '5');
    worker(stack, 'after', undefined, { dependsOn: [late] });
    new WebApp(stack, 'plain', { image, port: 80, expose: {} });
    expect(wavesOf(stack)).toEqual({
      'ConfigMap settings': -1,
      'Deployment early': -1,
      'Deployment plain': 0,
      'Service plain': 0,
      'Deployment late': 5,
      'Deployment after': 6,
      'Ingress plain': 6,
    });
  });

  test('are an error where they contradict a dependency, with the chain', () => {
    const stack = testStack();
    const middle = worker(stack, 'middle', undefined, { dependsOn: [worker(stack, 'db', '1')] });
    worker(stack, 'api', '2', { dependsOn: [middle] });
    expect(errorsOf(stack)).toEqual([
      expect.stringContaining(
        'Deployment api is written into wave 2, but must follow Deployment middle (dependsOn), which must follow Deployment db (dependsOn), which is in wave 1',
      ),
    ]);
  });

  test('are an error where a PreSync hook depends on an ordinary object', () => {
    const stack = testStack();
    new Task(stack, 'early', {
      image,
      annotations: { 'argocd.argoproj.io/hook': 'PreSync' },
      dependsOn: [worker(stack, 'db', undefined)],
    });
    expect(findingsOf(stack, 'wave-conflict')[0].message).toMatch(/in phase PreSync, but must follow Deployment db/);
  });
});

test('a cycle is printed whole, and so is one of a single construct', () => {
  const stack = testStack();
  const [a, b, c, alone] = ['a', 'b', 'c', 'alone'].map((id) => new Worker(stack, id, { image }));
  [
    [a, b],
    [b, c],
    [c, a],
    [alone, alone],
  ].forEach(([from, to]) => from.node.addDependency(to));
  expect(findingsOf(stack, 'cycle').map(({ message }) => message)).toEqual([
    expect.stringContaining('it depends on itself'),
    expect.stringMatching(/^Deployment a .* Deployment b .* Deployment c .* Deployment a /),
  ]);
});

test('in any acyclic stack, each workload follows those that it depends on, and the last wave is 0 and has no hook', () => {
  const node = fc.record({ isTask: fc.boolean(), after: fc.uniqueArray(fc.nat(), { maxLength: 3 }) });
  const property = fc.property(fc.array(node, { minLength: 1, maxLength: 10 }), (nodes) => {
    const stack = testStack();
    const made = [];
    for (const { isTask, after } of nodes) {
      const earlier = made.length > 0 ? after.map((index) => made[index % made.length]) : [];
      const [id, props] = [`n${made.length}`, { image, dependsOn: earlier.map(({ construct }) => construct) }];
      const construct = isTask ? new Task(stack, id, props) : new WebApp(stack, id, { ...props, port: 80, expose: {} });
      made.push({ construct, earlier, isTask, id, title: `${isTask ? 'Job' : 'Deployment'} ${id}` });
    }
    const waves = wavesOf(stack);
    expect(Math.max(...Object.values<number>(waves))).toBe(0);
    for (const { title, earlier, isTask, id } of made) {
      for (const other of earlier) expect(waves[title]).toBeGreaterThan(waves[other.title]);
      if (isTask) expect(waves[title]).toBeLessThan(0);
      else expect([waves[`Ingress ${id}`], waves[`Service ${id}`]]).toEqual([0, waves[title]]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test('a chain of 5,000 dependencies is ordered', () => {
  const stack = testStack();
  let last;
  for (let index = 0; index < 5000; index++) last = new Config(stack, `c${index}`, { dependsOn: last && [last] });
  expect(wavesOf(stack)).toMatchObject({ 'ConfigMap c0': -4999, 'ConfigMap c4999': 0 });
});

describe('between stacks', () => {
  function chain(tag) {
    const db = testStack();
    new WebApp(db, 'db', { image: `db:${tag}`, port: 5432, expose: {} });
    const api = new Stack(db.stage, 'api', { dependsOn: [db] });
    new Worker(api, 'api', { image });
    const web = new Stack(db.stage, 'web', { dependsOn: [api] });
    new Worker(web, 'web', { image });
    return { db, api, web };
  }

  test("the later stack waits first, and the earlier one's digest follows its workloads", () => {
    const { db, api } = chain('1');
    expect(wavesOf(db)).toMatchObject({
      'Deployment db': -1,
      'Role api-after-test': -1,
      'ConfigMap test-digest': 0,
      'Ingress db': 0,
    });
    expect(wavesOf(api)).toMatchObject({ 'Job api-after-test': -2, 'Deployment api': -1, 'ConfigMap api-digest': 0 });
    expect(inputOf(manifestOf(api, 'Job', 'api-after-test'), 'VALUE')).toBe(digestOf(db).content);
    expect(errorsOf(db)).toEqual([]);
  });

  const inPhase = (phase) => ({ image, annotations: { 'argocd.argoproj.io/hook': phase } });

  test('a PreSync hook, which the wait cannot hold back, is reported', () => {
    const { api } = chain('1');
    new Task(api, 'migrate', inPhase('PreSync'));
    expect(findingsOf(api, 'presync-hook').map(({ path }) => path)).toEqual(['test/api/migrate']);
  });

  test("the wait covers the other stack's PostSync hooks", () => {
    const { db, api } = chain('1');
    new Worker(api, 'later', { image, dependsOn: [new Task(db, 'smoke', { image, run: 'post-sync' })] });
    expect(errorsOf(db)).toEqual([]);
    expect(manifestOf(db, 'ConfigMap', 'test-digest').metadata.annotations['argocd.argoproj.io/hook']).toBe('PostSync');
    expect(wavesOf(db)).toMatchObject({ 'Job smoke': -1, 'ConfigMap test-digest': 0 });
    expect(inputOf(manifestOf(api, 'Job', 'api-after-test'), 'VALUE')).toBe(digestOf(db).content);
    // Argo CD compares no hook, so another object must change with the Task.
    expect(manifestOf(db, 'ConfigMap', 'test-hooks').data).toEqual({ hooks: expect.any(String) });
  });

  test('a change reaches the stack beyond an unchanged one', () => {
    expect(digestOf(chain('2').web).hooks).not.toBe(digestOf(chain('1').web).hooks);
    expect(digestOf(chain('1').web)).toEqual(digestOf(chain('1').web));
  });

  test("a dependency on another stack's construct, or on its image, is one on that stack", () => {
    const builds = testStack({ platform: 'openshift' });
    const built = new S2IBuild(builds, 'site', build);
    const [byImage, byProp] = ['a', 'b'].map((id) => new Stack(builds.stage, id));
    new Worker(byImage, 'w', { image: built.image });
    new Worker(byProp, 'w', { image, dependsOn: [built] });
    expect(wavesOf(byImage)['Job a-after-test']).toBe(-1);
    expect(wavesOf(byProp)['Job b-after-test']).toBe(-1);
    expect(manifestOf(builds, 'RoleBinding', 'a-pulls-test')).toMatchObject({
      roleRef: { name: 'system:image-puller' },
      subjects: [{ kind: 'ServiceAccount', name: 'default', namespace: 'a-test' }],
    });
  });

  test('the right to pull goes where the image is, for pods and builds of any other namespace', () => {
    const stack = testStack({ platform: 'openshift' });
    const built = new S2IBuild(new Chart(stack, 'builds', { namespace: 'builds' }), 'base', build);
    new Worker(stack, 'w', { image: built.image });
    new S2IBuild(stack, 'site', { ...build, builder: built.image });
    expect(manifestOf(stack, 'RoleBinding', 'test-pulls-test')).toMatchObject({
      metadata: { namespace: 'builds' },
      subjects: ['builder', 'default'].map((name) => ({ name, namespace: 'test-test' })),
    });
  });

  test("a custom resource waits for the CRD of another stack, and passes Argo CD's dry run until then", () => {
    const operator = testStack();
    const spec = { group: 'example.com', names: { kind: 'Widget' } };
    new Resource(operator, 'widgets.example.com', {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      spec,
    });
    const user = Stack.of(
      new Resource(new Stack(operator.stage, 'user'), 'a', { apiVersion: 'example.com/v1', kind: 'Widget' }),
    );
    expect(wavesOf(user)).toMatchObject({ 'Job user-wait-crds': -1, 'Widget a': 0 });
    expect(manifestOf(user, 'Widget', 'a').metadata.annotations).toEqual({
      'argocd.argoproj.io/sync-options': 'SkipDryRunOnMissingResource=true',
    });
  });

  test("what makes the wait's own pull secret does not wait for it", () => {
    const first = testStack({ workloadDefaults: { imagePullSecrets: ['regcred'] } });
    const second = new Stack(first.stage, 'second', { dependsOn: [first] });
    new Resource(second, 'regcred', { apiVersion: 'bitnami.com/v1alpha1', kind: 'SealedSecret' });
    expect(wavesOf(second)).toMatchObject({ 'SealedSecret regcred': -1, 'Job second-after-test': -1 });
  });

  test('27 stacks that each depend on all before them are ordered', () => {
    const stacks = [testStack()];
    while (stacks.length < 27) stacks.push(new Stack(stacks[0].stage, `s${stacks.length}`, { dependsOn: [...stacks] }));
    expect(stacks[26].toJson().filter(({ kind }) => kind === 'Job')).toHaveLength(26);
  });

  test('a cycle, a stack of another stage and an image of another stage are findings', () => {
    const { db, web } = chain('1');
    db.addDependency(web);
    const other = new Stack(new EnvStage(db.node.root, 'ocp', { platform: 'openshift' }), 'other', { dependsOn: [db] });
    new Worker(web, 'far', { image: new S2IBuild(other, 'site', build).image });
    expect(findingsOf(db, 'cycle')[0].message).toMatch(/stack web, which must follow api, which must follow test/);
    expect(findingsOf(db, 'props')[0].message).toMatch(/only stacks of one stage/);
    expect(findingsOf(db, 'foreign-image')).toMatchObject([{ path: 'test/web/far' }]);
  });
});

test('an edit to a hook alone changes the digest', () => {
  const digest = (command) => digestOf(Stack.of(new Task(testStack(), 'migrate', { image, command })));
  expect(digest(['a'])).not.toEqual(digest(['b']));
});
