import * as fs from 'node:fs';
import * as path from 'node:path';
import { CronTask, Resource, Stack } from '../../src';
import { Site, configMap } from './deploy/site';
import { APP_IMAGE, create, createNamespace, deleteAfterAll, get, list, patch, request, unique } from './support';

const uidsIn = async (namespace) =>
  Object.fromEntries(
    (await list('ConfigMap', namespace))
      .filter(({ metadata }) => !metadata.name.includes('.'))
      .map(({ metadata }) => [metadata.name, metadata.uid]),
  );
const inventoriesOf = (site) => list('ConfigMap', site.namespace, 'cdk8s-stages/inventory-of');
const inventoryNamesOf = async (site) =>
  (await inventoriesOf(site)).map(({ metadata }) => metadata.name.replace(`cdk8s-stages.${site.stage}.`, ''));

/** Stacks of ConfigMaps, all in one namespace. */
const withMaps = (site: Site, stacks: Record<string, string[]>) =>
  site.synthStage((stage) => {
    for (const [name, maps] of Object.entries(stacks)) {
      const stack = new Stack(stage, name, { namespace: site.namespace });
      for (const map of maps) configMap(stack, map);
    }
  });

/** Leaves an unnamed repository's deploy as release 1.0 would have, with no record of the repository. */
async function asRelease1(site: Site) {
  for (const { metadata } of await list('ConfigMap', site.namespace)) {
    const change = { metadata: { annotations: { 'cdk8s-stages/repository': null } }, data: { repository: null } };
    await patch('ConfigMap', metadata.name, site.namespace, change);
  }
}

test.concurrent('a cluster-scoped custom resource keeps its UID, whatever namespace dist/ gives it', async () => {
  const group = `${unique('g')}.example.test`;
  const schema = { openAPIV3Schema: { type: 'object' } };
  const crd = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `zones.${group}` },
    spec: {
      group,
      scope: 'Cluster',
      names: { kind: 'Zone', plural: 'zones' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  };
  deleteAfterAll(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/zones.${group}`);
  await create(crd);
  const site = new Site();
  const define = ({ namespace = site.namespace, home = 'shop', withCrd = false }) =>
    site.synthStage((stage) => {
      const stacks = { shop: new Stack(stage, 'shop', { namespace }), other: new Stack(stage, 'other') };
      for (const stack of Object.values(stacks)) configMap(stack, 'settings');
      if (home)
        new Resource(stacks[home], 'zone', { apiVersion: `${group}/v1`, kind: 'Zone', metadata: { name: 'a' } });
      if (withCrd) new Resource(stacks.shop, 'crd', crd);
    });
  const uid = async () => (await request('GET', `/apis/${group}/v1/zones/a`)).body.metadata.uid;

  await define({}).deploy();
  const first = await uid();
  expect(first).toBeDefined();
  // Release 1.0 listed it with the stack's namespace.
  const [{ metadata, data }] = await inventoriesOf(site);
  const objects = data.objects.replace('"kind":"Zone",', `$&"namespace":"${site.namespace}",`);
  await patch('ConfigMap', metadata.name, site.namespace, { data: { objects } });
  await define({ withCrd: true }).deploy('--yes');
  expect(await uid()).toBe(first);
  await define({ namespace: site.namespaceOf('moved') }).deploy('--yes');
  expect(await uid()).toBe(first);
  await define({ home: 'other' }).deploy('shop', '--yes');
  await site.deploy('--yes');
  expect(await uid()).toBe(first);
  await define({ home: '' }).deploy('--yes');
  expect(await uid()).toBeUndefined();
});

test.concurrent("a workload of the same name does not make another repository's stack ours", async () => {
  const define = (site, name) =>
    site.synthStage((stage) => {
      const stack = new Stack(stage, name, { namespace: site.namespace });
      new CronTask(stack, 'backup', { image: APP_IMAGE, schedule: '0 2 1 1 *', command: [name] });
      configMap(stack, name);
    });
  const shop = define(new Site(), 'shop');
  await shop.deploy();
  const billing = define(shop.neighbour(), 'billing');
  expect((await billing.start('deploy', '--yes').exits(1)).stderr).toContain(
    `stack ${shop.stage}/shop of an unnamed repository deployed CronJob backup;`,
  );
  await billing.destroy('--yes', '--delete-namespaces');
  await billing.deploy('--yes', '--take-over');
  expect(Object.keys(await uidsIn(shop.namespace))).toEqual(['billing', 'shop']);
});

describe('inventories that record no repository', () => {
  test.concurrent.each([{}, { name: 'team-b' }])('are not taken by another repository, %j', async (props) => {
    const theirs = withMaps(new Site(), { common: ['shared', 'a'], shop: ['cart'] });
    await theirs.deploy();
    await asRelease1(theirs);
    const before = await uidsIn(theirs.namespace);

    const ours = withMaps(theirs.neighbour(props), { common: ['b'], billing: ['cart'] });
    expect((await ours.start('deploy', '--yes').exits(1)).stderr).toContain('deployed ConfigMap cart;');
    await ours.destroy('--yes');
    expect((await ours.start('destroy', 'shop', '--yes').exits(1)).stderr).toContain('--take-over if it is yours');
    await withMaps(ours, { common: ['b'] }).deploy('--yes');
    await ours.deploy('--yes');
    await ours.destroy('--yes', '--delete-namespaces');
    expect(await uidsIn(theirs.namespace)).toEqual(before);
    expect(await inventoryNamesOf(theirs)).toEqual(['common', 'shop']);
  });

  test.concurrent.each([
    [{}, 'common'],
    [{ name: 'team-a' }, 'common.team-a'],
  ])('still prune for the repository that wrote them, %j', async (props, inventory) => {
    const old = withMaps(new Site(), { common: ['stays', 'leaves'], shop: ['cart'] });
    await old.deploy();
    await asRelease1(old);
    const { stays } = await uidsIn(old.namespace);
    const site = withMaps(old.neighbour(props), { common: ['stays'] });
    expect((await site.deploy('--yes')).stdout).toContain(`"destroy ${site.stage} shop --take-over"`);
    expect(Object.keys(await uidsIn(site.namespace))).toEqual(['cart', 'stays']);
    await site.destroy('shop', '--yes', '--take-over');
    expect(await uidsIn(site.namespace)).toEqual({ stays });
    expect(await inventoryNamesOf(site)).toEqual([inventory]);
  });
});

test.concurrent('a repository takes a name with no flag, and changes it with --take-over', async () => {
  const site = withMaps(new Site({}, { argoCd: { repoUrl: 'https://git.example.com/a/infra' } }), { shop: ['a', 'b'] });
  await site.deploy();
  const { a } = await uidsIn(site.namespace);
  site.appProps = { name: 'first', argoCd: { repoUrl: 'git@git.example.com:a/infra.git' } };
  await withMaps(site, { store: ['a'] }).deploy('--yes');
  expect([await uidsIn(site.namespace), await inventoryNamesOf(site)]).toEqual([{ a }, ['store.first']]);

  site.appProps = { name: 'second' };
  expect(
    (
      await withMaps(site, { store: ['a'] })
        .start('deploy')
        .exits(1)
    ).stderr,
  ).toContain(`stack ${site.stage}/store of repository first deployed ConfigMap a;`);
  await site.deploy('--take-over');
  expect([await uidsIn(site.namespace), await inventoryNamesOf(site)]).toEqual([{ a }, ['store.second']]);
  const other = withMaps(site.neighbour({ name: 'other' }), { blog: ['posts'] });
  expect((await other.start('destroy', 'store', '--yes').exits(1)).stderr).toContain('belongs to repository second');
});

test.concurrent('two repositories can both define the namespace that they share', async () => {
  const first = new Site({}, { name: 'first' });
  const namespace = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: first.namespace } };
  const second = first.neighbour({ name: 'second' });
  for (const site of [first, second]) await site.synth((shop) => new Resource(shop, 'ns', namespace)).deploy();
  expect((await second.destroy('--yes', '--delete-namespaces')).stdout).toContain('of repository first uses it');
  expect((await get('Namespace', first.namespace)).metadata.annotations['cdk8s-stages/repository']).toBe('first');
});

test.concurrent("stops at a Helm release's and a controller's objects, unless told to take them over", async () => {
  const site = withMaps(new Site(), { shop: ['charted', 'made', 'adopted'] });
  const namespace = await createNamespace(site.namespace);
  const live = (name, metadata = {}) =>
    create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace, ...metadata }, data: { by: 'them' } });
  const { uid } = (await live('parent')).metadata;
  const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'parent', uid, controller: true }];
  await live('charted', { annotations: { 'meta.helm.sh/release-name': 'redis' } });
  await live('made', { ownerReferences });
  const before = await list('ConfigMap', namespace);

  const { stderr } = await site.start('deploy', '--yes').exits(1);
  expect(stderr).toContain('the Helm release redis manages ConfigMap charted,');
  expect(stderr).toContain('the controller of ConfigMap parent manages ConfigMap made,');
  await site.destroy('--yes');
  expect(await list('ConfigMap', namespace)).toEqual(before);

  await site.deploy('--take-over');
  await patch('ConfigMap', 'adopted', namespace, { metadata: { ownerReferences } });
  await site.deploy();
  expect((await site.destroy('--yes')).stdout).toContain('ConfigMap adopted kept (ConfigMap parent controls it)');
  expect(Object.keys(await uidsIn(namespace))).toEqual(['adopted', 'parent']);
});

test.concurrent('an object that moved to a stack that is only half in the commit is not deleted', async () => {
  const site = withMaps(new Site(), { shop: ['a', 'nomad'] });
  await site.deploy();
  const before = await uidsIn(site.namespace);
  const index = path.join(site.dir, 'dist/index.json');
  const oldIndex = fs.readFileSync(index);

  withMaps(site, { shop: ['a'], fresh: ['nomad'] });
  fs.rmSync(path.join(site.dir, 'dist/manifests', site.stage, 'fresh'), { recursive: true });
  for (const stacks of [[], ['shop']]) {
    const { stderr } = await site.start('deploy', ...stacks, '--yes').exits(1);
    expect(stderr).toContain('stack fresh has no objects in dist/');
  }
  await site.start('destroy', 'shop', '--yes').exits(1);

  withMaps(site, { shop: ['a'], fresh: ['nomad'] });
  fs.writeFileSync(index, oldIndex);
  expect((await site.start('deploy', '--yes').exits(1)).stderr).toContain(
    'stack fresh has a folder in dist/ and is not',
  );
  expect(await uidsIn(site.namespace)).toEqual(before);
});

test.concurrent("applies and prunes a user's own files in a stack's folder", async () => {
  const site = withMaps(new Site(), { shop: ['a'] });
  const file = (name) => path.join(site.dir, 'dist/manifests', site.stage, 'shop', name);
  const yaml = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
  fs.writeFileSync(file('extra.yml'), `${yaml('b')}---\n${yaml('c')}`);
  fs.writeFileSync(file('extra.yaml'), yaml('d'));
  await site.deploy();
  expect(Object.keys(await uidsIn(site.namespace))).toEqual(['a', 'b', 'c', 'd']);
  fs.rmSync(file('extra.yml'));
  await site.deploy('--yes');
  expect(Object.keys(await uidsIn(site.namespace))).toEqual(['a', 'd']);
});
