import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, EnvStage, HelmChart, Stack, movedFrom } from '../../src';
import { CLI, Project } from '../support/project';
import { Run, Site, configMap } from './deploy/site';
import { APP_IMAGE, KUBECONFIG, addVolume, get, list } from './support';

test.concurrent('a renamed stage and stack keep their inventory, and hand an object to another stack', async () => {
  const site = new Site();
  const uids = async () =>
    Object.fromEntries((await list('ConfigMap', site.namespace)).map(({ metadata }) => [metadata.name, metadata.uid]));
  await site
    .synth((shop, stage) => {
      for (const name of ['stays', 'leaves', 'moves']) configMap(shop, name);
      configMap(new Stack(stage, 'front', { namespace: site.namespace }), 'front');
    })
    .deploy();
  const { leaves, ...before } = await uids();

  const app = new App({ outdir: path.join(site.dir, 'dist') });
  const stage = new EnvStage(app, 'live', { movedFrom: site.stage });
  configMap(new Stack(stage, 'store', { movedFrom: 'shop' }), 'stays');
  const front = new Stack(stage, 'front', { namespace: site.namespace });
  configMap(front, 'front');
  movedFrom(configMap(front, 'moves'), 'store');
  app.synth();
  const run = (command, ...stacks) =>
    new Run(process.execPath, [CLI, command, 'live', ...stacks, '--yes', '--kubeconfig', KUBECONFIG], {
      cwd: site.dir,
    }).exits(0);
  expect((await run('deploy', 'store')).stdout).toContain('store: ConfigMap leaves deleted');
  await run('deploy');
  expect(await uids()).toEqual(before);

  await run('destroy', 'store');
  expect(Object.keys(await uids())).toEqual([`cdk8s-stages.${site.stage}.front`, 'front', 'kube-root-ca.crt', 'moves']);
});

test.concurrent(
  "a chart's install Job runs at the first deploy only, and its hook claim outlives destroy",
  async () => {
    const chart = new Project({
      'chart/Chart.yaml': '{ apiVersion: v2, name: seeded, version: 1.0.0 }',
      'chart/templates/all.yaml': fs.readFileSync(path.join(__dirname, 'argocd/seeded-chart.yaml')),
    }).path('chart');
    const site = new Site();
    await addVolume('data', site.namespace);
    const deploy = (version) =>
      site.synth((shop) => new HelmChart(shop, 'shop', { chart, values: { image: APP_IMAGE, version } })).deploy();
    await deploy(1);
    expect((await deploy(2)).linesOf('shop/migrate')).toEqual(['seed 1', 'migrate 1', 'migrate 2']);
    await site.destroy('--yes');
    expect((await get('PersistentVolumeClaim', 'data', site.namespace)).metadata.deletionTimestamp).toBeUndefined();
  },
);
