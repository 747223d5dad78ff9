// The inventories that each release's own `deploy` wrote still say what to prune.
import { Site, Run, configMap } from './deploy/site';
import { list } from './support';
import { RELEASE_1_0, RELEASE_1_1, loadRelease } from './support/releases';

const releases = { [RELEASE_1_0]: loadRelease(RELEASE_1_0), [RELEASE_1_1]: loadRelease(RELEASE_1_1) };

test.concurrent.each([
  [RELEASE_1_0, '1', {}],
  [RELEASE_1_1, '1', {}],
  [RELEASE_1_1, '2', { name: 'team-a' }],
])('an inventory that %s wrote in format %s opens', async (release, format, appProps) => {
  const site = new Site({}, appProps);
  const names = async () => (await list('ConfigMap', site.namespace)).map(({ metadata }) => metadata.name);
  site.synth((shop) => ['stays', 'leaves'].map((name) => configMap(shop, name)));
  const [, ...args] = site.argsOf('deploy');
  await new Run(process.execPath, [releases[release].cli, ...args], { cwd: site.dir }).exits(0);
  const [inventory] = await list('ConfigMap', site.namespace, 'cdk8s-stages/inventory-of');
  expect([inventory.data.format, await names()]).toEqual([format, expect.arrayContaining(['leaves'])]);

  await site.synth((shop) => configMap(shop, 'stays')).deploy('--yes');
  expect(await names()).toEqual([inventory.metadata.name, 'kube-root-ca.crt', 'stays']);
});
