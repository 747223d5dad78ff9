import * as fs from 'node:fs';
import * as path from 'node:path';
import { Claim, Resource, Stack, StatefulApp } from '../../src';
import { Site, configMap, task, web } from './deploy/site';
import { APP_IMAGE, addVolume, create, createNamespace, get, list, ordinaryUser, request, unique } from './support';

const namesOf = async (kind, namespace) =>
  (await list(kind, namespace)).map(({ metadata }) => metadata.name).filter((name) => name !== 'kube-root-ca.crt');

/** A site whose user is admin of these stacks' namespaces, and nothing else. */
async function siteOfUser(...stacks) {
  const site = new Site();
  const namespaces = await Promise.all(stacks.map((stack) => createNamespace(site.namespaceOf(stack))));
  site.kubeconfig = (await ordinaryUser(namespaces)).kubeconfig;
  return site;
}

test.concurrent('prunes only what it applied, and only when allowed to', async () => {
  const site = await siteOfUser('shop');
  const { namespace } = site;
  site.synth((shop) => {
    for (const name of ['stays', 'leaves', 'replaced']) configMap(shop, name);
    configMap(shop, 'precious', {}, { 'argocd.argoproj.io/sync-options': 'Prune=false' });
    new Claim(shop, 'data', { size: '1Gi' });
  });
  await site.deploy();
  await request('DELETE', `/api/v1/namespaces/${namespace}/configmaps/replaced`);
  for (const name of ['replaced', 'foreign'])
    await create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace } });

  site.synth((shop) => ['stays', 'new'].forEach((name) => configMap(shop, name)));
  const { stderr } = await site.start('deploy').exits(1);
  expect(stderr).toMatch(
    new RegExp(`delete 1 object that has left dist/.*\n  - ConfigMap leaves in ${namespace}\n.*pass --yes`),
  );
  expect((await site.deploy('--dry-run')).stdout).toContain('- shop: delete ConfigMap leaves');
  expect(await get('ConfigMap', 'new', namespace)).toBeUndefined();

  await site.deploy('--yes');
  const inventory = `cdk8s-stages.${site.stage}.shop`;
  expect(await namesOf('ConfigMap', namespace)).toEqual([inventory, 'foreign', 'new', 'precious', 'replaced', 'stays']);
  expect(await namesOf('PersistentVolumeClaim', namespace)).toEqual(['data']);
});

test.concurrent("finds a stack that has left dist/, with no right outside the user's namespaces", async () => {
  const site = await siteOfUser('shop', 'old');
  await site.synth((shop, stage) => [configMap(shop, 'a'), configMap(new Stack(stage, 'old'), 'b')]).deploy();
  await site.synth((shop) => configMap(shop, 'a')).deploy('shop');
  expect(await namesOf('ConfigMap', site.namespaceOf('old'))).toContain('b');
  await site.deploy('--yes');
  expect(await namesOf('ConfigMap', site.namespaceOf('old'))).toEqual([]);
});

test.concurrent('an object that moves to another stack is never pruned on its way', async () => {
  const site = new Site();
  const define = (home) => (shop, stage) => {
    const other = new Stack(stage, 'other', { namespace: site.namespace });
    configMap(shop, 'a');
    configMap(other, 'b');
    if (home) configMap({ shop, other }[home], 'nomad');
  };
  await site.synth(define('shop')).deploy();
  const { uid } = (await get('ConfigMap', 'nomad', site.namespace)).metadata;
  await site.synth(define('other')).deploy('shop');
  await site.deploy('other');
  await site.destroy('shop', '--yes');
  expect((await get('ConfigMap', 'nomad', site.namespace)).metadata.uid).toBe(uid);
  await site.synth(define(undefined)).deploy('other', '--yes');
  expect(await get('ConfigMap', 'nomad', site.namespace)).toBeUndefined();
});

test.concurrent("another repository's stage of the same name is reported and left alone", async () => {
  const theirs = new Site().synth((shop) => configMap(shop, 'theirs'));
  await theirs.deploy();
  const ours = Object.assign(new Site(), { stage: theirs.stage }).synthStage((stage) =>
    configMap(new Stack(stage, 'blog'), 'ours'),
  );
  expect((await ours.deploy('--yes')).stdout).toContain(
    `warning  namespace ${theirs.namespace} holds a stack ${theirs.stage}/shop`,
  );
  await ours.destroy('--yes');
  expect(await namesOf('ConfigMap', theirs.namespace)).toContain('theirs');
  await ours.start('destroy', 'shop', '--yes').exits(1);
  await ours.destroy('shop', '--yes', '--take-over');
  expect(await namesOf('ConfigMap', theirs.namespace)).toEqual([]);
});

test.concurrent('an object that two stages deployed goes with the last of them', async () => {
  const name = unique('shared');
  const role = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name }, rules: [] };
  const sites = [0, 1].map(() => new Site({}, { name }).synth((shop) => new Resource(shop, 'role', role)));
  for (const site of sites) await site.deploy();
  expect((await sites[1].destroy('--yes')).stdout).toContain(`kept (${sites[0].stage}/shop deployed it too)`);
  await sites[0].destroy('--yes');
  expect(await get('ClusterRole', name)).toBeUndefined();
});

test.concurrent('a renamed app serves, and keeps its host, until its successor is ready', async () => {
  const site = new Site();
  const define = (name) => (shop) => web(shop, name, { expose: { host: 'shop.test' } });
  await site.synth(define('old')).deploy();
  const { stdout } = await site.synth(define('new')).deploy('--yes');
  expect(stdout).toMatch(
    /Deployment new ready[^]*Ingress old deleted[^]*Ingress new created[^]*Deployment old deleted/,
  );
});

test.concurrent('destroy goes backwards, and spares claims and namespaces until asked', async () => {
  const site = new Site().synth((shop) => {
    const storage = { data: { path: '/data', size: '1Gi', storageClassName: '' } };
    const database = new StatefulApp(shop, 'db', { image: APP_IMAGE, port: 8080, storage });
    web(shop, 'web', { dependsOn: [task(shop, 'migrate', 'true', { dependsOn: [database] })] });
  });
  const { namespace } = site;
  expect((await site.destroy()).stdout).toContain('nothing to do');
  await addVolume('data-db-0', namespace);
  await site.deploy();
  expect((await site.start('destroy').exits(1)).stderr).toContain(`- StatefulSet db in ${namespace}`);

  const { stdout } = await site.destroy('--yes');
  expect(stdout).toMatch(
    /Deployment web deleted[^]*Job migrate deleted[^]*StatefulSet db deleted[^]*PersistentVolumeClaim data-db-0 kept/,
  );
  expect(await list('Pod', namespace)).toEqual([]);
  await site.destroy();

  const { stderr } = await site.start('destroy', '--yes', '--delete-namespaces').exits(1);
  expect(stderr).toContain('holds PersistentVolumeClaim data-db-0, which would go with it; pass --delete-claims too');
  await site.destroy('--yes', '--delete-claims');
  expect([await namesOf('PersistentVolumeClaim', namespace), await namesOf('ConfigMap', namespace)]).toEqual([[], []]);
  await site.destroy('--yes', '--delete-namespaces');
  expect(await get('Namespace', namespace)).toBeUndefined();
});

test.concurrent('a production stage is not touched without a yes', async () => {
  const site = new Site({ production: true }).synth((shop) => configMap(shop, 'a'));
  expect((await site.start('deploy').exits(1)).stderr).toContain(`Deploy to the production stage ${site.stage}`);
  await site.deploy('--dry-run');
  expect(await get('Namespace', site.namespace)).toBeUndefined();
  await site.deploy('--yes');
});

test.concurrent("a stack's folder that is missing from dist/ prunes nothing", async () => {
  const site = new Site().synth((shop) => configMap(shop, 'a'));
  await site.deploy();
  fs.rmSync(path.join(site.dir, 'dist/manifests'), { recursive: true });
  expect((await site.start('deploy', '--yes').exits(1)).stderr).toContain('stack shop has no objects in dist/');
  expect(await get('ConfigMap', 'a', site.namespace)).toBeDefined();
});
