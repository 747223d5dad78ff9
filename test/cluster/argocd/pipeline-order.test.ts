// Tasks, Waits and Stack.dependsOn on the real Argo CD, with running pods.
import { AWKWARD } from '../../hooks/run-hook';
import { Scenario, addOcImage, addWaitImages, expectInOrder } from '../support/scenario';
import {
  APP_IMAGE,
  create,
  createNamespace,
  deleteAfterAll,
  get,
  lastRun,
  list,
  patch,
  steer,
  until,
} from '../support';

const RESTRICTED = { 'pod-security.kubernetes.io/enforce': 'restricted' };

beforeAll(() => Promise.all([addOcImage(), addWaitImages()]));

const readySince = (pod) => pod.status.conditions.find(({ type }) => type === 'Ready').lastTransitionTime;

test.concurrent('an edit to a hook alone runs it, and removing it hangs on no Ingress', async () => {
  const shop = new Scenario('kubernetes', ({ Stack, Task, WebApp }, stage, { image, script, replicas }) => {
    const stack = new Stack(stage, 'shop');
    const task = (SCRIPT) => new Task(stack, 'migrate', { image, command: ['./migrate'], env: { SCRIPT } });
    const expose = { host: 'shop.example.com' };
    new WebApp(stack, 'web', { image, port: 8080, expose, replicas, dependsOn: script ? [task(script)] : [] });
  });
  const ns = shop.namespace('shop');
  const first = await shop.commit({ image: APP_IMAGE, script: 'echo first' });
  await shop.install();
  await shop.succeeds('shop', first);
  expect(await shop.log('shop', 'migrate')).toContain('first');

  await shop.succeeds('shop', await shop.commit({ script: 'echo second' }));
  expect(await shop.log('shop', 'migrate')).toContain('second');

  await shop.succeeds('shop', await shop.commit({ script: undefined }));
  expect(await get('ConfigMap', 'shop-digest', ns)).toBeUndefined();
  expect((await get('Ingress', 'web', ns)).status.loadBalancer).toEqual({});
  await shop.succeeds('shop', await shop.commit({ replicas: 0 }));
});

test.concurrent('an every-sync Task runs at each sync, and an on-change Task only when it changes', async () => {
  const jobs = new Scenario('kubernetes', ({ Stack, Task, Config }, stage, { image, seed, note }) => {
    const stack = new Stack(stage, 'jobs');
    new Config(stack, 'note', { data: { note } });
    const once = new Task(stack, 'seed', { image, command: ['echo', seed], run: 'on-change' });
    new Task(stack, 'migrate', { image, command: ['./migrate'], dependsOn: [once] });
  });
  const runs = async () => {
    const seed = (await list('Job', jobs.namespace('jobs'))).find(({ metadata }) => metadata.name.startsWith('seed-'));
    return [await lastRun(jobs.namespace('jobs'), 'migrate'), seed].map(({ metadata }) => metadata.uid);
  };
  const first = await jobs.commit({ image: APP_IMAGE, seed: 'a', note: 'a' });
  await jobs.install();
  await jobs.succeeds('jobs', first);
  const [migrate, seed] = await runs();

  await jobs.succeeds('jobs', await jobs.commit({ note: 'b' }));
  expect(await runs()).toEqual([expect.not.stringMatching(migrate), seed]);

  await jobs.succeeds('jobs', await jobs.commit({ seed: 'b' }));
  expect(await runs()).toEqual([expect.any(String), expect.not.stringMatching(seed)]);
});

test.concurrent('a stack starts after the slow one that it depends on, on an update too', async () => {
  const pair = new Scenario('kubernetes', ({ Stack, Project, WebApp }, stage, { image, version }) => {
    const web = (stack, env) => {
      new Project(stack, 'project', { podSecurity: 'restricted' });
      new WebApp(stack, 'web', { image, port: 8080, readinessProbe: { path: '/', periodSeconds: 1 }, env });
      return stack;
    };
    const api = web(new Stack(stage, 'api'), { VERSION: version, START_DELAY: 10 });
    web(new Stack(stage, 'shop', { dependsOn: [api] }), { VERSION: version });
  });

  for (const version of ['1', '2']) {
    const commit = await pair.commit({ image: APP_IMAGE, version });
    if (version === '1') await pair.install();
    // On the update, Argo CD sees the later stack's commit first, while the other's old pods are ready.
    await pair.app('shop').refresh();
    await pair.says('shop', 'shop-after-api', version === '1' ? 'Waiting for stack api' : 'it has not begun');
    await Promise.all([pair.succeeds('api', commit), pair.succeeds('shop', commit)]);
    const newest = async (stack) =>
      (await pair.pods(stack, 'web')).find(({ spec }) => spec.containers[0].env[0].value === version);
    const shop = await until("the shop's pod", () => newest('shop'));
    expectInOrder(readySince(await newest('api')), shop.metadata.creationTimestamp);
  }
});

test.concurrent('each kind of Wait holds back what depends on it, under Pod Security and a quota', async () => {
  const waits = new Scenario('kubernetes', ({ Stack, Project, Wait, Worker }, stage, { image, namespace, value }) => {
    const stack = new Stack(stage, 'shop');
    const quota = { 'requests.cpu': '4', 'requests.memory': '4Gi', 'limits.cpu': '8', 'limits.memory': '8Gi' };
    new Project(stack, 'project', { podSecurity: 'restricted', quota });
    const deployment = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'db', namespace };
    const cluster = { apiVersion: 'v1', kind: 'Namespace', name: namespace };
    const dependsOn = [
      new Wait(stack, 'http', { http: `http://db.${namespace}:8080/` }),
      new Wait(stack, 'tcp', { tcp: `db.${namespace}.svc:8080` }),
      new Wait(stack, 'condition', { resource: deployment, condition: 'Available' }),
      new Wait(stack, 'value', { resource: cluster, jsonPath: '{.metadata.annotations.state}', value }),
    ];
    const size = { cpu: '100m', memory: '64Mi' };
    new Worker(stack, 'worker', { image, dependsOn, resources: { requests: size, limits: size } });
  });
  const ns = waits.namespace('shop');
  const namespace = await createNamespace(waits.namespace('data'));
  for (const kind of ['clusterroles', 'clusterrolebindings']) {
    deleteAfterAll(`/apis/rbac.authorization.k8s.io/v1/${kind}/${ns}-value`);
  }
  const commit = await waits.commit({ image: APP_IMAGE, namespace, value: AWKWARD });
  await waits.install();
  for (const hook of ['http', 'tcp', 'condition', 'value']) await waits.says('shop', hook, 'Waiting for');

  const labels = { app: 'db' };
  const containers = [{ name: 'db', image: APP_IMAGE, readinessProbe: { httpGet: { port: 8080 }, periodSeconds: 1 } }];
  const metadata = { name: 'db', namespace };
  const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } };
  await create({ apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec });
  await create({ apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: labels, ports: [{ port: 8080 }] } });
  for (const hook of ['http', 'tcp', 'condition']) await waits.says('shop', hook, 'Done waiting');
  expect(await get('Deployment', 'worker', ns)).toBeUndefined();

  await patch('Namespace', namespace, undefined, { metadata: { annotations: { state: AWKWARD } } });
  await waits.succeeds('shop', commit);
  expect(await waits.log('shop', 'value')).toContain(`not "${AWKWARD}"`);
  expect(await get('Deployment', 'worker', ns)).toBeDefined();
});

test.concurrent('a Wait follows its target in the same stack, and one that times out fails the sync', async () => {
  const shop = new Scenario(
    'kubernetes',
    ({ Stack, Task, Wait, WebApp, Worker, suppress }, stage, { image, ...wait }) => {
      const stack = new Stack(stage, 'shop');
      suppress(stack, 'wait-port', 'the first commit must time out');
      const prepare = new Task(stack, 'prepare', { image, command: ['true'] });
      new WebApp(stack, 'db', { image, port: 8080, dependsOn: [prepare] });
      new Worker(stack, 'worker', { image, dependsOn: [new Wait(stack, 'db-up', wait)] });
    },
  );
  const broken = await shop.commit({ image: APP_IMAGE, tcp: 'db:81', timeoutSeconds: 1 });
  await shop.install();
  expect(await shop.fails('shop', broken, 'db-up')).toContain(
    'timed out after 1s waiting for db:81 to accept connections',
  );
  expect(await get('Deployment', 'db', shop.namespace('shop'))).toBeDefined();
  expect(await get('Deployment', 'worker', shop.namespace('shop'))).toBeUndefined();
  await shop.succeeds('shop', await shop.commit({ tcp: 'db:80', timeoutSeconds: undefined }));
});

test.concurrent(
  'on OpenShift, a Wait holds until an ImageStreamTag is imported, and reads objects with oc',
  async () => {
    const site = new Scenario('openshift', ({ Stack, Config, Resource, Wait }, stage) => {
      const stack = new Stack(stage, 'site');
      const tags = [{ name: '1', from: { kind: 'DockerImage', name: 'registry.example.com/nginx:1' } }];
      const stream = { apiVersion: 'image.openshift.io/v1', kind: 'ImageStream' };
      new Resource(stack, 'nginx', { ...stream, metadata: { name: 'nginx' }, spec: { tags } });
      const dependsOn = [
        new Wait(stack, 'image', { imageStreamTag: 'nginx:1' }),
        new Wait(stack, 'value', {
          resource: { ...stream, name: 'nginx' },
          jsonPath: '.status.tags[0].tag',
          value: '1',
        }),
      ];
      new Config(stack, 'after', { data: { a: 'b' }, dependsOn });
    });
    const ns = site.namespace('site');
    await steer(ns, { imports: [{ seconds: 3600 }] });
    await createNamespace(ns, RESTRICTED);
    const commit = await site.commit();
    await site.install();
    await site.says('site', 'image', 'Waiting for ImageStreamTag nginx:1');
    expect(await get('ConfigMap', 'after', ns)).toBeUndefined();
    await steer(ns, {});
    await site.succeeds('site', commit);
  },
);
