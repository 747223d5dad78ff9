import * as fs from 'node:fs';
import { text } from 'node:stream/consumers';
import { Project, Resource, S2IBuild, existingSecret } from '../../src';
import { withProxy } from './deploy/proxy';
import { Site, configMap, task, web } from './deploy/site';
import {
  SERVER,
  TOOLS_IMAGE,
  create,
  fetchService,
  get,
  kubeconfigOf,
  list,
  ordinaryUser,
  request,
  steer,
  unique,
  until,
} from './support';

async function projectSite(props = {}) {
  const site = new Site({ platform: 'openshift', hookImages: { oc: TOOLS_IMAGE }, ...props });
  site.kubeconfig = (await ordinaryUser()).kubeconfig;
  return site;
}

const build = (shop, props = {}) =>
  new S2IBuild(shop, 'site', {
    builder: 'registry.example.test/nginx:1',
    source: { url: 'https://git.example.test/team/site.git', ref: 'main' },
    ...props,
  });

const generationOf = async (site) => (await get('Deployment', 'web', site.namespace)).metadata.generation;

test.concurrent(
  'an ordinary user goes from no project to a built and serving app, and a second run changes nothing',
  async () => {
    // Listed on a pod, this would hide the login that it needs for the built image.
    const workloadDefaults = { imagePullSecrets: [existingSecret('regcred')] };
    const site = (await projectSite({ workloadDefaults })).synth((shop) => {
      new Project(shop, 'project', { displayName: 'The shop' });
      const { image } = build(shop);
      const migrate = task(shop, 'migrate', './migrate', { image });
      web(shop, 'web', { image, expose: {}, dependsOn: [migrate] });
    });
    await steer(site.namespace, { imports: [{ seconds: 2 }], builds: [{ log: ['STEP 1/2', 'STEP 2/2'] }] });
    const first = await site.deploy();
    expect(first.stdout).toContain(`Namespace ${site.namespace} created (by a ProjectRequest)`);
    expect(first.linesOf('shop/site-build').join('\n')).toMatch(/STEP 1\/2\n.*STEP 2\/2/);
    expect(first.stdout).not.toContain('warning');
    expect(await until('the app to serve', () => fetchService('web', site.namespace))).toEqual(
      expect.stringContaining('site-1'),
    );
    expect((await get('Namespace', site.namespace)).metadata.annotations['openshift.io/display-name']).toBe('The shop');

    const generation = await generationOf(site);
    const second = await site.deploy('--format=json');
    const changed = second.events('object').filter(({ status }) => status === 'created' || status === 'configured');
    expect(changed.map(({ object }) => `${object.kind} ${object.name}`)).toEqual(['Job site-build', 'Job migrate']);
    expect([await generationOf(site), (await list('Build', site.namespace)).length]).toEqual([generation, 1]);

    expect((await site.destroy('--yes')).stdout).toContain('ImageStream site kept');
    await site.destroy('--yes', '--delete-namespaces');
    await until('the project to go', async () => !(await get('Namespace', site.namespace)));
    await site.destroy();
  },
);

test.concurrent('leaves the image that a trigger wrote', async () => {
  const site = (await projectSite()).synth((shop) =>
    web(shop, 'web', { image: build(shop, { start: 'triggers' }).image, imagePullPolicy: 'IfNotPresent' }),
  );
  const image = async () => (await get('Deployment', 'web', site.namespace)).spec.template.spec.containers[0].image;
  await site.deploy();
  await until('the trigger to write a digest', async () => (await image()).includes('@sha256:'));
  const before = [await image(), await generationOf(site)];
  expect((await site.deploy('--dry-run')).stdout).not.toContain('update');
  await site.deploy();
  expect([await image(), await generationOf(site)]).toEqual(before);
});

test.concurrent("someone else's project, and a project that may not be requested, are clear errors", async () => {
  const site = (await projectSite()).synth((shop) => configMap(shop, 'a'));
  site.kubeconfig = kubeconfigOf(`system:serviceaccount:default:${unique('robot')}`);
  expect((await site.start('deploy').exits(1)).stderr).toContain(
    'needs the right to create projectrequests.project.openshift.io',
  );
  await Object.assign(site, { kubeconfig: (await ordinaryUser()).kubeconfig }).deploy();
  site.kubeconfig = (await ordinaryUser()).kubeconfig;
  expect((await site.start('deploy').exits(1)).stderr).toContain(`project ${site.namespace} belongs to someone else`);
});

test.concurrent(
  'a quota is named with the right that it needs, and passes once an administrator has made it',
  async () => {
    const site = (await projectSite()).synth((shop) => [
      new Project(shop, 'project', { quota: { pods: '5' } }),
      configMap(shop, 'a'),
    ]);
    const { stderr } = await site.start('deploy').exits(1);
    const [, name] = /ResourceQuota (\S+): you need the right to create and patch resourcequotas in namespace/.exec(
      stderr,
    );
    expect(await get('ConfigMap', 'a', site.namespace)).toBeUndefined();
    await create(
      { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name }, spec: { hard: { pods: '5' } } },
      site.namespace,
    );
    await site.deploy();
  },
);

test.concurrent("a project's admin can destroy it with the project, and an editor is told the right", async () => {
  const site = (await projectSite()).synth((shop) => configMap(shop, 'a'));
  await site.deploy();
  const [admin, editor] = [site.kubeconfig, (await ordinaryUser([site.namespace], 'edit')).kubeconfig];

  // The stand-in has to give everyone `delete projects`. OpenShift gives it to an admin, in the project's namespace.
  const reviewAsOpenShift = async (incoming, response, forward) => {
    if (!incoming.url.endsWith('/selfsubjectaccessreviews')) return forward();
    const review = JSON.parse(await text(incoming));
    const adminsOnly = { verb: 'create', group: 'rbac.authorization.k8s.io', resource: 'rolebindings' };
    if (review.spec.resourceAttributes.resource === 'projects')
      Object.assign(review.spec.resourceAttributes, adminsOnly);
    const user = { 'impersonate-user': incoming.headers['impersonate-user'] };
    const { status, body } = await request('POST', incoming.url, review, user);
    response.writeHead(status).end(JSON.stringify(body));
  };
  await withProxy(reviewAsOpenShift, async (proxied) => {
    const [, address] = /server: (\S+)/.exec(fs.readFileSync(proxied, 'utf8'));
    const destroyAs = (kubeconfig) => {
      fs.writeFileSync(proxied, fs.readFileSync(kubeconfig, 'utf8').replace(SERVER, address));
      return Object.assign(site, { kubeconfig: proxied }).start('destroy', '--yes', '--delete-namespaces');
    };
    expect((await destroyAs(editor).exits(1)).stderr).toContain(
      `the right to delete projects.project.openshift.io in namespace ${site.namespace}`,
    );
    expect(await get('ConfigMap', 'a', site.namespace)).toBeDefined();
    expect((await destroyAs(admin).exits(0)).stdout).toContain(`Namespace ${site.namespace} deleted`);
  });
  await until('the project to go', async () => !(await get('Namespace', site.namespace)));
});

test.concurrent("a change to a Route's host that the user may not make is found before anything runs", async () => {
  const define =
    (host, name = 'web') =>
    (shop) => {
      configMap(shop, 'early', { host }, { 'argocd.argoproj.io/sync-wave': '-1' });
      const spec = { host: `${host}.${shop.namespace}.example.test`, to: { kind: 'Service', name: 'web' } };
      new Resource(shop, 'route', { apiVersion: 'route.openshift.io/v1', kind: 'Route', metadata: { name }, spec });
    };
  const site = (await projectSite()).synth(define('old'));
  await site.deploy();
  expect((await site.synth(define('new')).start('deploy').exits(1)).stderr).toMatch(
    /Route web: you may not set spec.host; .*routes\/custom-host[^]*Nothing was changed/,
  );
  expect((await get('ConfigMap', 'early', site.namespace)).data.host).toBe('old');
  await site.synth(define('new', 'renamed')).deploy('--yes');
  expect((await get('Route', 'renamed', site.namespace)).spec.host).toMatch(/^new\./);
});
