// A cluster that release 1.0 has synced takes this release's dist/ of the same program.
import { addOcImage, addWaitImages } from '../support/scenario';
import { APP_IMAGE, ArgoApp, GitOpsProject, INGRESS_CLASS, kubectl, served, unique, until } from '../support';
import { RELEASE_1_0, Release, loadRelease } from '../support/releases';
import { Recorder } from '../support/watch';

const id = unique('u');
const [plain, openshift] = [`${id}-k`, `${id}-o`];
const host = `shop.${id}.test`;
const project = new GitOpsProject();

function publish({ sdk }: Release, version = 1) {
  const { App, Config, EnvStage, Resource, S2IBuild, Stack, Task, WebApp } = sdk;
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
  const seed = new Task(shop, 'seed', { image: APP_IMAGE, command: ['true'], run: 'on-change' });
  const migrate = new Task(shop, 'migrate', { image: APP_IMAGE, command: ['./migrate'], dependsOn: [seed] });
  web(shop, { expose: { host, ingressClassName: INGRESS_CLASS }, dependsOn: [migrate] });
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
const isOurHook = ({ metadata }) => metadata.annotations?.['argocd.argoproj.io/hook'];
const isAppPod = ({ kind, metadata }) => kind === 'Pod' && !metadata.labels['job-name'];
const isUsers = (object) =>
  object.kind === 'Pod'
    ? isAppPod(object)
    : !isOurHook(object) && (object.metadata.annotations?.['cdk8s-stages/part'] ?? 'task') === 'task';
const usersObjects = () => cluster.objects().filter(isUsers).map(titleOf).sort();

/** Argo CD sees the commit in the worst order: first the stacks that wait, and last the Applications' own changes. */
async function sync(commit, parents: ArgoApp[]) {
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
    expect(states).toMatchObject(Array(5).fill({ ready: true, restartCount: 0 }));
    return true;
  });
}

test('the upgrade restarts no pod, starts no build and leaves no wait hanging, and the next commit syncs', async () => {
  await Promise.all([addOcImage(), addWaitImages()]);
  const kinds = {
    v1: ['Pod', 'Service', 'ConfigMap'],
    'apps/v1': ['Deployment', 'ReplicaSet'],
    'batch/v1': ['Job'],
    'networking.k8s.io/v1': ['Ingress'],
    'build.openshift.io/v1': ['Build', 'BuildConfig'],
    'route.openshift.io/v1': ['Route'],
    [`${id}.test/v1`]: ['Widget'],
  };
  for (const [apiVersion, names] of Object.entries(kinds))
    for (const kind of names) await cluster.watch({ apiVersion, kind });

  const first = publish(loadRelease(RELEASE_1_0));
  const { items } = await kubectl.json(['apply', '-f', project.path('dist/bootstrap')]);
  const parents = items.map(({ metadata }) => new ArgoApp(metadata.name, metadata.namespace));
  await sync(first, parents);
  await served(host);
  const before = usersObjects();
  expect(cluster.objects('Build')).toHaveLength(1);
  expect(before).toEqual(
    expect.arrayContaining(['Job .*/seed-', 'Widget ', 'Route '].map((each) => expect.stringMatching(each))),
  );

  const release = loadRelease();
  events.length = 0;
  const upgrade = publish(release);
  expect(release.makePlan(project.path('dist'), first).dangers).toEqual([]);
  await sync(upgrade, parents);
  expect(events.filter((event) => event.type !== 'MODIFIED' && isUsers(event)).map(titleOf)).toEqual([]);
  expect(usersObjects()).toEqual(before);
  // Without a sync of the stacks that wait, all of this would show nothing.
  for (const app of waiting) expect((await app.get()).status.operationState.syncResult.revision).toBe(upgrade);
  await served(host);

  await sync(publish(release, 2), parents);
  await until('new pods', () =>
    cluster
      .objects()
      .filter(isAppPod)
      .every((pod) => !before.includes(titleOf(pod))),
  );
  expect(cluster.objects('Build')).toHaveLength(1);
});
