// A cluster that release 1.1 has synced takes this release's dist/ of the same program.
import { setTimeout as sleep } from 'node:timers/promises';
import { addOcImage, addWaitImages } from '../support/scenario';
import {
  APP_IMAGE,
  ArgoApp,
  GitOpsProject,
  INGRESS_CLASS,
  addVolume,
  fetchHost,
  get,
  kubectl,
  patch,
  served,
  unique,
  until,
} from '../support';
import { RELEASE_1_1, Release, loadRelease } from '../support/releases';
import { Recorder } from '../support/watch';

const id = unique('u');
const [plain, openshift] = [`${id}-k`, `${id}-o`];
const host = `shop.${id}.test`;
const project = new GitOpsProject();

function publish({ sdk }: Release, { version = 1, replicas = undefined } = {}) {
  const { App, Claim, Config, EnvStage, Resource, S2IBuild, Stack, StatefulApp, Task, WebApp, Worker } = sdk;
  const app = new App({
    argoCd: { repoUrl: project.url },
    outdir: project.path('dist'),
    pinsDir: project.path('pins'),
  });
  const web = (stack, props = {}) => {
    const settings = new Config(stack, 'settings', { data: { VERSION: version } });
    const readinessProbe = { path: '/', periodSeconds: 1, timeoutSeconds: 10 };
    new WebApp(stack, 'web', { image: APP_IMAGE, port: 8080, readinessProbe, envFrom: [settings], ...props });
    return stack;
  };

  const stage = new EnvStage(app, plain);
  const group = `${id}.test`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  new Resource(web(new Stack(stage, 'operator')), 'crd', {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      names: { kind: 'Widget', plural: 'widgets' },
      scope: 'Namespaced',
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  // Its Ingress never gets an address, and the shop's does.
  const api = web(new Stack(stage, 'api'), { expose: { host: `api.${id}.test` } });
  const shop = new Stack(stage, 'shop', { dependsOn: [api] });
  const envFrom = [new Config(shop, 'shared', { data: { A: 'b' } })];
  const seed = new Task(shop, 'seed', { image: APP_IMAGE, command: ['true'], run: 'on-change', envFrom });
  const migrate = new Task(shop, 'migrate', { image: APP_IMAGE, command: ['./migrate'], dependsOn: [seed] });
  web(shop, { expose: { host, ingressClassName: INGRESS_CLASS }, drainSeconds: 5, dependsOn: [migrate] });
  const common = { image: APP_IMAGE, envFrom, dependsOn: [migrate] };
  new StatefulApp(shop, 'db', { ...common, port: 8080, drainSeconds: 1 });
  new WebApp(shop, 'files', { ...common, port: 8080, mounts: { '/data': new Claim(shop, 'data', { size: '1Gi' }) } });
  new Worker(shop, 'scaled', { ...common, replicas, autoscale: { max: 4 }, resources: { requests: { cpu: '10m' } } });
  new Resource(shop, 'widget', { apiVersion: `${group}/v1`, kind: 'Widget', spec: { version } });

  const other = new EnvStage(app, openshift, { platform: 'openshift', production: true });
  const site = new Stack(other, 'site');
  const source = { url: 'https://git.example.com/site.git', ref: 'a'.repeat(40) };
  const { image } = new S2IBuild(site, 'site', { builder: 'registry.example.com/builder:1', source });
  web(site, { image, expose: {} });
  web(new Stack(other, 'mirror'), { image });

  app.synth();
  return project.commit();
}

const inPlain = (name) => new ArgoApp(name);
const inOpenShift = (name) => new ArgoApp(name, 'openshift-gitops');
const waiting = [inPlain(`shop-${plain}`), inOpenShift(`mirror-${openshift}`)];
const awaited = [inPlain(`api-${plain}`), inPlain(`operator-${plain}`), inOpenShift(`site-${openshift}`)];

const events = [];
const cluster = new Recorder(id, (type, object) => events.push({ type, ...object }));
afterAll(() => cluster.stop());

const titleOf = ({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name} ${metadata.uid}`;
const isAppPod = ({ kind, metadata }) => kind === 'Pod' && !metadata.labels['job-name'];
/** What must be the very same object afterwards: all of the user's but the pods of rolling Deployments, and hooks. */
const mustStay = ({ kind, metadata: { name, annotations = {} } }) =>
  kind === 'Pod'
    ? /^(?:db|files|seed)-/.test(name)
    : kind !== 'ReplicaSet' &&
      !annotations['argocd.argoproj.io/hook'] &&
      (annotations['cdk8s-stages/part'] ?? 'task') === 'task';
const staying = () => cluster.objects().filter(mustStay).map(titleOf).sort();

/** Argo CD sees the commit in the worst order: first the stacks that wait, and last the Applications' own changes. */
async function sync(commit, parents: ArgoApp[], scaled = 3) {
  for (const apps of [waiting, awaited, parents]) await Promise.all(apps.map((app) => app.refresh()));
  for (const apps of [parents, [...awaited, ...waiting]])
    await Promise.all(apps.map((app) => app.synced(commit, { seconds: 400 })));
  for (const app of [...awaited, ...waiting]) expect((await app.get()).status.operationState.phase).toBe('Succeeded');
  await until('every Job to be complete and every rollout to end', () => {
    expect(
      cluster
        .objects('Job')
        .filter(({ status }) => !status.succeeded)
        .map(titleOf),
    ).toEqual([]);
    const states = cluster
      .objects()
      .filter(isAppPod)
      .map(({ status }) => status.containerStatuses[0]);
    expect(states).toMatchObject(Array(7 + scaled).fill({ ready: true, restartCount: 0 }));
    return true;
  });
}

test('the upgrade rolls each rolling Deployment once at most, with no failed request, and touches nothing else', async () => {
  await Promise.all([addOcImage(), addWaitImages()]);
  const kinds = {
    v1: ['Pod', 'Service', 'ConfigMap', 'PersistentVolumeClaim'],
    'apps/v1': ['Deployment', 'ReplicaSet', 'StatefulSet'],
    'batch/v1': ['Job'],
    'networking.k8s.io/v1': ['Ingress'],
    'build.openshift.io/v1': ['Build', 'BuildConfig'],
    'route.openshift.io/v1': ['Route'],
    [`${id}.test/v1`]: ['Widget'],
  };
  for (const [apiVersion, names] of Object.entries(kinds))
    for (const kind of names) await cluster.watch({ apiVersion, kind });

  const ns = `shop-${plain}`;
  await addVolume('data', ns);
  const first = publish(loadRelease(RELEASE_1_1));
  const { items } = await kubectl.json(['apply', '-f', project.path('dist/bootstrap')]);
  const parents = items.map(({ metadata }) => new ArgoApp(metadata.name, metadata.namespace));
  await sync(first, parents, 1);
  // The cluster has no metrics, so this stands for the autoscaler.
  await patch('Deployment', 'scaled', ns, { spec: { replicas: 3 } });
  await served(host);
  const before = staying();
  expect(cluster.objects('Build')).toHaveLength(1);
  const titles = ['Job .*/seed-', 'Pod .*/db-0', 'Pod .*/files-', 'PersistentVolumeClaim ', 'Widget ', 'Route '];
  expect(before).toEqual(expect.arrayContaining(titles.map((each) => expect.stringMatching(each))));

  const release = loadRelease();
  const dangersSince = (base) => release.makePlan(project.path('dist'), base).dangers;
  publish(release);
  expect(dangersSince(first)).toMatchObject([{ name: 'scaled', fix: expect.stringContaining('with replicas: null') }]);
  project.git('reset', '-q', '--hard', first);

  const statuses = [];
  let isOver = false;
  const asking = (async () => {
    for (; !isOver; await sleep(200)) statuses.push((await fetchHost(host)).status);
  })();
  events.length = 0;
  try {
    const upgrade = publish(release, { replicas: null });
    expect(dangersSince(first)).toEqual([]);
    await sync(upgrade, parents);
    // Without a sync of the stacks that wait, all of this would show nothing.
    for (const app of waiting) expect((await app.get()).status.operationState.syncResult.revision).toBe(upgrade);
    const second = publish(release);
    expect(dangersSince(upgrade)).toEqual([]);
    await sync(second, parents);
    expect(events.filter((event) => event.type !== 'MODIFIED' && mustStay(event)).map(titleOf)).toEqual([]);
    expect(staying()).toEqual(before);
    const rolled = events.flatMap(({ type, kind, metadata }) =>
      type === 'ADDED' && kind === 'ReplicaSet' ? metadata.ownerReferences[0].uid : [],
    );
    expect([rolled.length, new Set(rolled).size]).toEqual([6, 6]);

    await sync(publish(release, { version: 2 }), parents);
    expect((await get('Deployment', 'web', ns)).metadata.annotations['deployment.kubernetes.io/revision']).toBe('3');
  } finally {
    isOver = true;
    await asking;
  }
  const counts = events.flatMap(({ kind, metadata, spec }) =>
    kind === 'Deployment' && metadata.name === 'scaled' ? spec.replicas : [],
  );
  expect([new Set(counts), new Set(statuses)]).toEqual([new Set([3]), new Set([200])]);
  expect(cluster.objects('Build')).toHaveLength(1);
});
