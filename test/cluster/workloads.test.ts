import * as path from 'node:path';
import {
  App,
  Config,
  CronTask,
  EnvStage,
  Project,
  Stack,
  StatefulApp,
  Task,
  WebApp,
  Worker,
  suppress,
} from '../../src';
import { scratch } from '../support/project';
import {
  addImages,
  addVolume,
  APP_IMAGE,
  deleteAfterAll,
  describeNamespace,
  fetchService,
  get,
  hookLog,
  kubectl,
  lastRun,
  list,
  logs,
  namespace,
  unique,
  until,
} from './support';

const NEXT_IMAGE = 'example.test/app:2';
const RESTRICTED = { 'pod-security.kubernetes.io/enforce': 'restricted' };

/** Synthesizes one stack, and gives the arguments with which kubectl reads it. */
function synthesize(ns, define, stageProps = {}) {
  const dir = scratch();
  const app = new App({ outdir: path.join(dir, 'dist'), pinsDir: path.join(dir, 'pins') });
  define(new Stack(new EnvStage(app, 'test', stageProps), 'shop', { namespace: ns }));
  app.synth();
  return ['-f', path.join(dir, 'dist/manifests/test/shop')];
}

const deploy = (ns, define) => kubectl(['apply', ...synthesize(ns, define)]);
const untilIn = (ns, what, condition) => until(what, condition, { explain: () => describeNamespace(ns) });

/** Waits until a workload's controller has seen its spec, and has so many pods, all ready and `updated` of them new. */
const settled = (ns, kind, name, replicas, updated = replicas) =>
  untilIn(ns, `${name} to settle`, async () => {
    const { metadata, status } = await get(kind, name, ns);
    const expected = {
      observedGeneration: metadata.generation,
      replicas,
      readyReplicas: replicas,
      updatedReplicas: updated,
    };
    expect(status).toMatchObject(expected);
    return true;
  });

const podsOf = async (ns, name) =>
  (await list('Pod', ns, `app.kubernetes.io/name=${name}`)).filter(({ metadata }) => !metadata.deletionTimestamp);

test.concurrent('partition 1 updates pods 2 and 1, and leaves pod 0', async () => {
  const ns = await namespace('canary', RESTRICTED);
  await addImages([NEXT_IMAGE]);
  for (const ordinal of [0, 1, 2]) await addVolume(`data-db-${ordinal}`, ns);
  const database = (image, partition) => (stack) =>
    new StatefulApp(stack, 'db', {
      image,
      replicas: 3,
      podManagementPolicy: 'Parallel',
      updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition } },
      storage: { data: { path: '/data', size: '1Gi' } },
      command: ['sh', '-c', 'echo start >> /data/starts && exec ./start'],
      readinessProbe: { exec: { command: ['test', '-s', '/data/starts'] }, periodSeconds: 1 },
    });
  await deploy(ns, database(APP_IMAGE, 0));
  await settled(ns, 'StatefulSet', 'db', 3);
  const before = await podsOf(ns, 'db');

  await deploy(ns, database(NEXT_IMAGE, 1));
  await settled(ns, 'StatefulSet', 'db', 3, 2);
  const after = await podsOf(ns, 'db');
  expect(after.map(({ spec }) => spec.containers[0].image)).toEqual([APP_IMAGE, NEXT_IMAGE, NEXT_IMAGE]);
  expect(after[0].metadata.uid).toBe(before[0].metadata.uid);
  expect(await kubectl(['exec', '-n', ns, 'db-2', '--', 'cat', '/data/starts'])).toBe('start\nstart\n');
});

test.concurrent('a pod that requires a node of its own is replaced with no spare node', async () => {
  const ns = await namespace('spread', RESTRICTED);
  for (const VERSION of [1, 2]) {
    await deploy(
      ns,
      (stack) => new Worker(stack, 'w', { image: APP_IMAGE, env: { VERSION }, spread: 'require-nodes' }),
    );
    await settled(ns, 'Deployment', 'w', 1);
  }
});

test.concurrent('an Indexed Task runs each index once', async () => {
  const ns = await namespace('indexed', RESTRICTED);
  const command = ['sh', '-c', 'echo "shard $JOB_COMPLETION_INDEX"'];
  const files = synthesize(ns, (stack) => {
    new Task(stack, 'shards', { image: APP_IMAGE, command, completionMode: 'Indexed', completions: 3, parallelism: 2 });
  });
  await kubectl(['create', ...files]);
  await untilIn(ns, 'the Job to complete', async () => (await lastRun(ns, 'shards')).status.completionTime);
  expect((await hookLog(ns, 'shards')).trim().split('\n').sort()).toEqual(['shard 0', 'shard 1', 'shard 2']);
});

test.concurrent('a CronTask runs on its schedule, in its time zone', async () => {
  const ns = await namespace('cron', RESTRICTED);
  // Every minute of this hour and the next in Shanghai. In UTC, neither hour would come during the test.
  const hour = new Date().getUTCHours() + 8;
  const schedule = `*/1 ${hour % 24},${(hour + 1) % 24} * * *`;
  await deploy(ns, (stack) => {
    new CronTask(stack, 'report', { image: APP_IMAGE, command: ['./report'], schedule, timeZone: 'Asia/Shanghai' });
  });
  await untilIn(ns, 'a run to succeed', async () => (await get('CronJob', 'report', ns)).status.lastSuccessfulTime);
  expect(await logs(ns, 'job-name')).toContain('report: ');
});

test.concurrent('a changed Config rolls the pods that use it, and no others', async () => {
  const ns = await namespace('config', RESTRICTED);
  const image = APP_IMAGE;
  const shop = (greeting) => (stack) => {
    const changing = new Config(stack, 'changing', { data: { greeting } });
    const steady = new Config(stack, 'steady', { data: { greeting: 'hi' } });
    new WebApp(stack, 'mount', { image, port: 8080, mounts: { '/app/www': changing } });
    new Worker(stack, 'key', { image, env: { GREETING: changing.key('greeting') } });
    new Worker(stack, 'whole', { image, envFrom: [changing] });
    new Worker(stack, 'other', { image, envFrom: [steady] });
    new Worker(stack, 'none', { image });
  };
  const names = ['mount', 'key', 'whole', 'other', 'none'];
  const podAfter = async (greeting) => {
    await deploy(ns, shop(greeting));
    for (const name of names) await settled(ns, 'Deployment', name, 1);
    return Promise.all(names.map(async (name) => (await podsOf(ns, name))[0].metadata.name));
  };
  const before = await podAfter('hello');
  const after = await podAfter('goodbye');

  expect(names.filter((_, index) => before[index] !== after[index])).toEqual(['mount', 'key', 'whole']);
  expect(await kubectl(['exec', '-n', ns, after[1], '--', 'sh', '-c', 'echo "$GREETING"'])).toBe('goodbye\n');
  await untilIn(ns, 'the new text', async () => (await fetchService('mount', ns, 80, '/greeting')) === 'goodbye');
});

test.concurrent.each(['kubernetes', 'openshift'])(
  'a Project on %s can be applied again and again',
  async (platform) => {
    const ns = unique('project');
    deleteAfterAll(`/api/v1/namespaces/${ns}`);
    const define = (stack) =>
      new Project(stack, 'shop', {
        displayName: 'Shop',
        quota: { pods: '1', 'requests.memory': '1Gi' },
        limits: { defaultRequest: { memory: '64Mi' } },
        admins: ['alice'],
        podSecurity: 'restricted',
      });
    const files = synthesize(ns, define, { platform });
    await kubectl(['apply', '-f', path.join(files[1], `namespace.${ns}.yaml`)]);
    await kubectl(['apply', ...files]);

    const verdicts = (await kubectl(['apply', ...files])).match(/\S+$/gm);
    expect(verdicts).toEqual(['unchanged', 'unchanged', 'unchanged', 'unchanged']);
    await kubectl(['apply', '--server-side', ...files]);
    expect(await kubectl(['diff', '--server-side', ...files])).toBe('');
    expect(await kubectl(['auth', 'can-i', 'create', 'deployments', '-n', ns, '--as', 'alice'])).toBe('yes\n');
    expect((await get('Namespace', ns)).metadata.labels).toMatchObject(RESTRICTED);
  },
);

test.concurrent(
  "a file that is mounted inside a Config's folder keeps its pod from starting, as nested-mount says",
  async () => {
    const ns = await namespace('nested');
    await deploy(ns, (stack) => {
      const [folder, file] = ['a', 'b'].map((key) => new Config(stack, key, { data: { [key]: 1 } }));
      const mounts = { '/etc/app': folder, '/etc/app/b': file.key('b') };
      suppress(new Worker(stack, 'w', { image: APP_IMAGE, mounts }), 'nested-mount', 'to see what the kubelet does');
    });
    await untilIn(ns, 'the container to fail', async () =>
      /not a directory/.test(JSON.stringify(await list('Pod', ns))),
    );
  },
);
