// What holds data, on the real Argo CD. No operator runs: CloudNativePG's CRD is a stand-in with no schema.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { Project } from '../../support/project';
import { APP_IMAGE, addVolume, apply, command, get, kubectl, list } from '../support';
import { Scenario } from '../support/scenario';

test.concurrent(
  'a database and an object that Helm keeps stay when they leave git, and the stack is Synced',
  async () => {
    const group = 'postgresql.cnpg.io';
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    await apply({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `clusters.${group}` },
      spec: {
        group,
        names: { kind: 'Cluster', plural: 'clusters' },
        scope: 'Namespaced',
        versions: [{ name: 'v1', served: true, storage: true, schema }],
      },
    });
    await kubectl(['wait', '--for=condition=Established', `crd/clusters.${group}`]);
    const scenario = new Scenario('kubernetes', ({ Config, Resource, Stack }, stage, { all }) => {
      const shop = new Stack(stage, 'shop');
      new Config(shop, 'stays', {});
      if (!all) return;
      const status = { phase: 'Cluster in healthy state' };
      new Resource(shop, 'db', {
        apiVersion: 'postgresql.cnpg.io/v1',
        kind: 'Cluster',
        spec: { instances: 1 },
        status,
      });
      new Config(shop, 'kept', { annotations: { 'helm.sh/resource-policy': 'keep' } });
      new Config(shop, 'leaves', {});
    });
    const namespace = scenario.namespace('shop');
    const database = async () => (await kubectl.json(['get', `clusters.${group}`, 'db', '-n', namespace])).metadata.uid;
    const first = await scenario.commit({ all: true });
    await scenario.install();
    await scenario.succeeds('shop', first);
    const uid = await database();

    await scenario.succeeds('shop', await scenario.commit({ all: false }));
    expect(await database()).toBe(uid);
    expect((await list('ConfigMap', namespace)).map(({ metadata }) => metadata.name)).toEqual([
      'kept',
      'kube-root-ca.crt',
      'stays',
    ]);
  },
);

test.concurrent(
  "a chart's hook claim keeps its data, and its install Job runs once, whatever its later spec",
  async () => {
    const chart = new Project({
      'chart/Chart.yaml': '{ apiVersion: v2, name: seeded, version: 1.0.0 }',
      'chart/templates/all.yaml': fs.readFileSync(path.join(__dirname, 'seeded-chart.yaml')),
    }).path('chart');
    const scenario = new Scenario('kubernetes', ({ HelmChart, Stack }, stage, { chart, image, version }) => {
      new HelmChart(new Stack(stage, 'shop'), 'shop', { chart, values: { image, version } });
    });
    const namespace = scenario.namespace('shop');
    await addVolume('data', namespace);
    const uids = () =>
      Promise.all([get('PersistentVolumeClaim', 'data', namespace), get('Job', 'seed', namespace)]).then((objects) =>
        objects.map(({ metadata }) => metadata.uid),
      );
    const first = await scenario.commit({ chart, image: APP_IMAGE, version: 1 });
    await scenario.install();
    await scenario.succeeds('shop', first);
    const before = await uids();

    for (const version of [2, 3]) await scenario.succeeds('shop', await scenario.commit({ version }));
    expect(await uids()).toEqual(before);
    expect((await scenario.log('shop', 'migrate')).trim().split('\n')).toEqual([
      'seed 1',
      'migrate 1',
      'migrate 2',
      'migrate 3',
    ]);
  },
);

test.concurrent('a claim that stays in a late wave holds a sync, until the command of plan is run', async () => {
  const scenario = new Scenario('kubernetes', ({ Claim, Config, Resource, Stack }, stage, { hasClaim }) => {
    const shop = new Stack(stage, 'shop');
    new Config(shop, 'stays', {});
    const annotations = { 'argocd.argoproj.io/sync-wave': '3' };
    if (hasClaim) return new Claim(shop, 'data', { size: '1Mi', storageClassName: '', annotations });
    const spec = { type: 'LoadBalancer', ports: [{ port: 80 }] };
    new Resource(shop, 'no-address', { apiVersion: 'v1', kind: 'Service', spec });
  });
  const namespace = scenario.namespace('shop');
  await addVolume('data', namespace);
  const first = await scenario.commit({ hasClaim: true });
  await scenario.install();
  await scenario.succeeds('shop', first);

  const second = await scenario.commit({ hasClaim: false });
  const app = scenario.app('shop');
  await app.refresh();
  await app.until('a wait for the Service', ({ status }) => /healthy .*no-address/.test(status.operationState.message));
  const plan = JSON.parse(scenario.project.cli('plan', '--base', 'HEAD~1', '--format', 'json').stdout);
  await command('sh')(['-c', /"(kubectl annotate .*)"/.exec(plan.stacks[0].notes.join('\n'))[1]]);
  await scenario.succeeds('shop', second);
  expect((await get('PersistentVolumeClaim', 'data', namespace)).status.phase).toBe('Bound');
});
