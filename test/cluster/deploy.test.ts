import { Config, CronTask, Claim, NodeAgent, Resource, Stack, StatefulApp } from '../../src';
import { GATE, Site, configMap, job, task, web } from './deploy/site';
import {
  APP_IMAGE,
  apply,
  create,
  createNamespace,
  deleteAfterAll,
  fetchService,
  get,
  list,
  patch,
  unique,
  until,
} from './support';

const envOf = (deployment) => deployment.spec.template.spec.containers[0].env;

test.concurrent('applies wave by wave, waits for workloads only, and changes none the second time', async () => {
  const site = new Site();
  const define = (greeting) => (shop) => {
    const config = new Config(shop, 'settings', { data: { greeting, odd: 'a\u0085b\u2028c\u007f\u{1f600}' } });
    const migrate = task(shop, 'migrate', 'echo migrated');
    const resources = { requests: { cpu: '10m' } };
    const env = { GREETING: config.key('greeting') };
    web(shop, 'web', {
      env,
      resources,
      expose: { host: 'shop.test' },
      autoscale: { min: 1, max: 2 },
      dependsOn: [migrate],
    });
    new CronTask(shop, 'report', { image: APP_IMAGE, schedule: '0 2 1 1 *', command: ['./report'] });
    new NodeAgent(shop, 'agent', { image: APP_IMAGE });
    new Claim(shop, 'unused', { size: '1Gi' });
  };
  const first = await site.synth(define('hello')).deploy();
  expect(first.stdout).toMatch(
    /shop\/migrate \| migrated\n[^]*Job migrate ready[^]*Deployment web created[^]*Deployment web ready/,
  );
  expect(first.stderr).toBe('');
  expect((await get('Deployment', 'web', site.namespace)).status.availableReplicas).toBe(1);
  expect((await get('ConfigMap', 'settings', site.namespace)).data.odd).toBe('a\u0085b\u2028c\u007f\u{1f600}');

  const state = async () =>
    [...(await list('Deployment', site.namespace)), ...(await list('DaemonSet', site.namespace))].map(
      ({ metadata }) => [metadata.uid, metadata.generation],
    );
  const before = await state();
  const second = await site.deploy('--format', 'json');
  const changed = second.events('object').filter(({ status }) => ['created', 'configured', 'deleted'].includes(status));
  expect(changed.map(({ object }) => object.name)).toEqual(['migrate']);
  expect(second.events().at(-1)).toMatchObject({ type: 'result', status: 'succeeded', running: [] });
  expect(await state()).toEqual(before);

  const dry = await site.synth(define('goodbye')).deploy('--dry-run');
  expect(dry.stdout).toContain('~ shop: update ConfigMap settings\n    ~ data.greeting: "hello" -> "goodbye"\n');
  expect(dry.stdout).toContain('> shop: run Job migrate\n');
  expect(dry.stdout).toMatch(/1 to create, 2 to update, 1 to run, 1 to delete, \d+ unchanged\n$/);
  expect(await state()).toEqual(before);
});

test.concurrent('runs stacks side by side, and a dependent one only after its dependency', async () => {
  const site = new Site({ hookImages: { kubectl: 'example.test/tools:1' } }).synth((shop, stage) => {
    const database = new Stack(stage, 'db');
    configMap(database, 'schema');
    task(database, 'load', `echo loading; ${GATE}`);
    task(shop, 'warm', `echo warming; ${GATE}`);
    configMap(new Stack(stage, 'reports', { dependsOn: [database] }), 'queries');
  });
  const alone = await site.start('deploy', 'reports').exits(1);
  expect(alone.stderr).toContain('stack reports depends on db, which is not deployed; name both stacks');
  expect(await get('Namespace', site.namespaceOf('reports'))).toBeUndefined();

  const run = site.start('deploy');
  await Promise.all([run.shows('db/load | loading'), run.shows('shop/warm | warming')]);
  expect(run.stdout).not.toContain('reports: wave');
  await Promise.all([site.openGate('load', site.namespaceOf('db')), site.openGate('warm')]);
  await run.exits(0);
  await site.deploy('reports');
  expect((await site.destroy('--yes')).stdout).toMatch(/reports: succeeded[^]*db: ConfigMap schema deleted/);
});

test.concurrent('runs hooks by phase and follows their delete policies', async () => {
  const site = new Site();
  const define = (script) => (shop, stage) => {
    job(shop, 'before', 'echo 1', { hook: 'PreSync', 'hook-delete-policy': 'HookSucceeded' });
    job(shop, 'during', script, { hook: 'Sync', 'hook-delete-policy': 'HookFailed' });
    job(shop, 'after-', 'echo 3', { hook: 'PostSync' });
    job(shop, 'alarm', 'echo alarm', { hook: 'SyncFail' });
    job(shop, 'never', 'echo never', { hook: 'Skip' });
    job(shop, 'farewell', 'echo farewell', { hook: 'PreDelete' });
    configMap(new Stack(stage, 'other'), 'independent');
  };
  const logs = (run) => run.events('log').map(({ line }) => line);
  const jobs = async () =>
    (await list('Job', site.namespace)).map(({ metadata }) => metadata.generateName ?? metadata.name).sort();

  const failed = await site.synth(define('echo 2; exit 1')).start('deploy', '--format=json').exits(1);
  expect(logs(failed)).toEqual(['1', '2', 'alarm']);
  expect(
    failed
      .events('stack')
      .map(({ stack, status }) => `${stack} ${status}`)
      .sort(),
  ).toEqual(['other succeeded', 'shop failed']);
  expect(await jobs()).toEqual(['alarm', 'before']);

  expect(logs(await site.synth(define('echo 2')).deploy('--format=json'))).toEqual(['1', '2', '3']);
  expect(await jobs()).toEqual(['after-', 'alarm', 'during']);
  expect(logs(await site.destroy('--format=json', '--yes'))).toEqual(['farewell']);
  expect(await jobs()).toEqual([]);
});

test.concurrent('counts a partitioned or OnDelete StatefulSet as done without its held-back pods', async () => {
  const site = new Site();
  const define = (VERSION) => (shop) => {
    const props = {
      image: APP_IMAGE,
      port: 8080,
      replicas: 2,
      podManagementPolicy: 'Parallel',
      env: { VERSION },
    } as const;
    new StatefulApp(shop, 'canary', {
      ...props,
      updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition: 1 } },
    });
    new StatefulApp(shop, 'manual', { ...props, replicas: 1, updateStrategy: { type: 'OnDelete' } });
  };
  await site.synth(define('1')).deploy();
  await site.synth(define('2')).deploy();
  const versions = (await list('Pod', site.namespace)).map((pod) => [
    pod.metadata.name,
    pod.spec.containers[0].env[0].value,
  ]);
  expect(Object.fromEntries(versions)).toEqual({ 'canary-0': '1', 'canary-1': '2', 'manual-0': '1' });
});

test.concurrent('applies a CRD before the objects of its kind, and keeps it when they go', async () => {
  const group = `${unique('g')}.example.test`;
  deleteAfterAll(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.${group}`);
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const widget = (shop) =>
    new Resource(shop, 'widget', { apiVersion: `${group}/v1`, kind: 'Widget', metadata: { name: 'one' } });
  const site = new Site().synth(widget);
  expect((await site.start('deploy').exits(1)).stderr).toContain(
    `the cluster does not serve Widget in ${group}/v1; install its CRD`,
  );

  site.synth((shop) => {
    widget(shop);
    new Resource(shop, 'definition', {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `widgets.${group}` },
      spec: {
        group,
        scope: 'Namespaced',
        names: { kind: 'Widget', plural: 'widgets' },
        versions: [{ name: 'v1', served: true, storage: true, schema }],
      },
    });
  });
  expect((await site.deploy()).stdout).toContain('Widget one created');
  const { stdout } = await site.synth((shop) => configMap(shop, 'other')).deploy('--yes');
  expect(stdout).toContain('Widget one deleted');
  expect(stdout).toContain(`CustomResourceDefinition widgets.${group} kept`);
});

test.concurrent(
  'takes over what kubectl applied without a restart, and then removes fields that leave dist/',
  async () => {
    const site = new Site();
    const labels = { app: 'web' };
    const manifest = (env, extra = {}) => ({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'web', labels: { ...labels, ...extra } },
      spec: {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [{ name: 'web', image: APP_IMAGE, env }] } },
      },
    });
    const [a, b] = ['A', 'B'].map((name) => ({ name, value: '1' }));
    await apply(manifest([a, b], { old: 'label' }), await createNamespace(site.namespace));
    await patch('Deployment', 'web', site.namespace, { metadata: { labels: { theirs: 'stays' } } });

    const dry = await site
      .synth((shop) => new Resource(shop, 'web', manifest([a])))
      .deploy('--dry-run', '--format=json');
    expect(
      dry
        .events('diff')[0]
        .changes.map(({ path }) => path)
        .sort(),
    ).toEqual(['metadata.labels.old', 'spec.template.spec.containers[web].env[B]']);

    await site.synth((shop) => new Resource(shop, 'web', manifest([a, b]))).deploy();
    expect(await list('ReplicaSet', site.namespace)).toHaveLength(1);
    await site.synth((shop) => new Resource(shop, 'web', manifest([a]))).deploy();
    const live = await get('Deployment', 'web', site.namespace);
    expect(envOf(live)).toEqual([a]);
    expect(live.metadata.labels).toEqual({ app: 'web', theirs: 'stays' });
  },
);

test.concurrent("stops at Argo CD's objects before any change, unless told to take them over", async () => {
  const site = new Site().synth((shop) =>
    ['fresh', 'tracked', 'labelled', 'helm'].forEach((name) => configMap(shop, name, { by: 'deploy' })),
  );
  const namespace = await createNamespace(site.namespace);
  const live = (name, metadata) =>
    create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace, ...metadata } });
  await live('tracked', {
    annotations: { 'argocd.argoproj.io/tracking-id': `legacy:/ConfigMap:${namespace}/tracked` },
  });
  await live('labelled', { labels: { 'app.kubernetes.io/instance': namespace } });
  await live('helm', { labels: { 'app.kubernetes.io/instance': 'a-helm-release' } });

  for (const command of ['deploy', 'destroy'] as const) {
    const { stderr } = await site.start(command, '--yes').exits(1);
    expect(stderr).toContain("Argo CD's Application legacy manages ConfigMap tracked,");
    expect(stderr).toContain(`Argo CD's Application ${namespace} manages ConfigMap labelled,`);
    expect(stderr).not.toContain('helm');
  }
  expect(await get('ConfigMap', 'fresh', namespace)).toBeUndefined();
  await site.deploy('--take-over');
  expect((await site.deploy()).stdout).toContain('4 unchanged');
});

test.concurrent('keeps the count of pods when an autoscaler takes it over', async () => {
  const site = new Site();
  const resources = { requests: { cpu: '10m' } };
  await site.synth((shop) => web(shop, 'web', { resources, replicas: 2 })).deploy();
  await site.synth((shop) => web(shop, 'web', { resources, autoscale: { min: 1, max: 5 } })).deploy();
  expect((await get('Deployment', 'web', site.namespace)).spec.replicas).toBe(2);
  await patch('Deployment', 'web', site.namespace, { spec: { replicas: 3 } });
  await site.deploy();
  expect((await get('Deployment', 'web', site.namespace)).spec.replicas).toBe(3);
  await until('the app to serve', () => fetchService('web', site.namespace));
});

test.concurrent(
  'refuses an immutable change before the first wave, and recreates or replaces where told to',
  async () => {
    const site = new Site();
    const define = (value, options?) => (shop) => {
      const annotations = (text) => text && { 'argocd.argoproj.io/sync-options': text };
      configMap(shop, 'early', { value }, { 'argocd.argoproj.io/sync-wave': '-1', ...annotations('Replace=true') });
      configMap(shop, 'remade', {}, annotations('Replace=true,Force=true'));
      const metadata = { name: 'frozen', annotations: annotations(options) };
      new Resource(shop, 'frozen', { apiVersion: 'v1', kind: 'ConfigMap', metadata, immutable: true, data: { value } });
    };
    const read = (name) => get('ConfigMap', name, site.namespace);
    await site.synth(define('1')).deploy();
    const remade = await read('remade');
    await patch('ConfigMap', 'early', site.namespace, { data: { added: 'by hand' } });

    expect((await site.synth(define('2')).start('deploy').exits(1)).stderr).toContain(
      'ConfigMap frozen: data cannot change',
    );
    expect((await read('early')).data.value).toBe('1');
    await site.synth(define('2', 'Force=true')).deploy();
    expect((await read('frozen')).data).toEqual({ value: '2' });
    expect((await read('early')).data).toEqual({ value: '2' });
    expect((await read('remade')).metadata.uid).not.toBe(remade.metadata.uid);
  },
);
