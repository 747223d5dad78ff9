import { Project, existingSecret } from '../../src';
import { Site, configMap, task, web } from './deploy/site';
import { TOOLS_IMAGE, createNamespace, get, makeImage, ordinaryUser, unique, until } from './support';

test.concurrent(
  'a failed Task shows its exit code and last lines, holds later waves back, and runs again',
  async () => {
    const site = new Site().synth((shop) => {
      const migrate = task(shop, 'migrate', 'seq 30; echo "migration succeeded"; exit 3', { run: 'on-change' });
      web(shop, 'web', { dependsOn: [migrate] });
    });
    const first = await site.start('deploy').exits(1);
    expect(first.stdout).toMatch(
      /container migrate ended with exit code 3\n {2}last lines of pod .*\n {2}\| 22\n[^]*\| migration succeeded\n/,
    );
    expect(first.stderr).toMatch(/^error {2}shop: Job migrate-\w+: container migrate ended with exit code 3/);
    expect(await get('Deployment', 'web', site.namespace)).toBeUndefined();
    expect((await site.start('deploy').exits(1)).stdout).toMatch(/Job migrate-\w+ created/);
  },
);

test.concurrent('says why each pod cannot start while it still waits, and the fixing deploy goes through', async () => {
  const site = new Site();
  const broken = {
    image: { image: 'example.test/absent:1', imagePullPolicy: 'Never' },
    // With no probe, the node may call it ready for the instant that it runs.
    'crash-loop': { command: ['sh', '-c', 'echo no database; exit 7'], readinessProbe: { path: '/' } },
    unschedulable: { nodeSelector: { disk: 'absent' } },
    config: { env: { URL: existingSecret('absent').key('url') } },
    volume: { mounts: { '/etc/tls': existingSecret('absent') } },
  };
  const run = site
    .synth((shop) => {
      for (const [name, props] of Object.entries(broken)) web(shop, name, props);
      task(shop, 'stuck', 'true', { ...broken.image, image: 'example.test/absent:2' });
    })
    .start('deploy', '--format=json');
  const problems = () => Object.fromEntries(run.events('problem').map((problem) => [problem.object.name, problem]));
  await until('every explanation', () => Object.keys(problems()).length === 6, { explain: () => run.stdout });
  run.child.kill('SIGINT');
  await run.exits(130);
  for (const reason of Object.keys(broken))
    expect(problems()[reason]).toMatchObject({ reason, fix: expect.any(String) });
  expect(problems()['crash-loop']).toMatchObject({ exitCode: 7, lastLines: ['no database'] });
  expect(run.events('result')[0].running.map(({ object }) => object.name)).toContain('stuck');

  site.synth((shop) => [...Object.keys(broken).map((name) => web(shop, name)), task(shop, 'stuck', 'true')]);
  expect((await site.deploy('--format=json')).events('problem')).toEqual([]);
});

test.concurrent('fails at once on an image that runs as root', async () => {
  const image = `example.test/${unique('root')}:1`;
  await makeImage(image, [], { root: true });
  const { stdout, stderr } = await new Site()
    .synth((shop) => web(shop, 'web', { image }))
    .start('deploy')
    .exits(1);
  expect(stderr).toContain('Deployment web: container web must not run as root');
  expect(stdout).toContain('fix: give the image a numeric USER');
});

test.concurrent('names the quota that refuses a pod', async () => {
  const site = new Site().synth((shop) => {
    new Project(shop, 'project', { quota: { pods: '0' } });
    web(shop, 'web', { image: TOOLS_IMAGE });
    task(shop, 'migrate', 'true');
  });
  const run = site.start('deploy');
  await run.shows(/Deployment web: no pod can be made: exceeded quota: .*\n {2}fix: /);
  await run.shows('Job migrate: no pod can be made: exceeded quota');
  run.child.kill('SIGINT');
  await run.exits(130);
});

test.concurrent('a rollout fails at its progress deadline, and going back to the old spec succeeds', async () => {
  const site = new Site();
  const define =
    (props, progressDeadlineSeconds = 600) =>
    (shop) =>
      web(shop, 'web', props).deployment.patch(({ spec }) => void Object.assign(spec, { progressDeadlineSeconds }));
  await site.synth(define({})).deploy();
  const { stderr } = await site
    .synth(define({ nodeSelector: { disk: 'absent' } }, 3))
    .start('deploy')
    .exits(1);
  expect(stderr).toContain('its rollout made no progress for 3 seconds');
  await site.synth(define({})).deploy();
});

test.concurrent('--timeout fails the run, with what it was waiting for', async () => {
  const site = new Site().synth((shop) => task(shop, 'endless', 'sleep 600'));
  const { stderr } = await site.start('deploy', '--timeout', '2s').exits(1);
  expect(stderr).toContain('error  timed out after 2s');
});

test.concurrent('a user who may only read is told the right that is lacking', async () => {
  const site = new Site().synth((shop) => configMap(shop, 'a'));
  site.kubeconfig = (await ordinaryUser([await createNamespace(site.namespace)], 'view')).kubeconfig;
  const { stderr } = await site.start('deploy').exits(1);
  expect(stderr).toContain(`you need the right to create and patch configmaps in namespace ${site.namespace}`);
});
