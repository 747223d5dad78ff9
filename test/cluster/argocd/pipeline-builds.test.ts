// Import, build, migration and rollout on the real Argo CD, with every hook in a pod under its own account.
import { AWKWARD } from '../../hooks/run-hook';
import { Scenario, addOcImage, expectInOrder } from '../support/scenario';
import { create, createNamespace, get, lastRun, list, oc, steer, until } from '../support';

const URL = 'http://git.example.com/team/site.git';
const BUILDER = 'registry.access.redhat.com/rhscl/nginx-114-rhel7';

beforeAll(addOcImage);

/** A site that is built, migrated and serving, in a namespace that enforces Pod Security `restricted`. */
async function runningSite() {
  const site = new Scenario('openshift', ({ Stack, Project, S2IBuild, Task, WebApp }, stage, values) => {
    const { builder, url, timeoutSeconds, script = 'true' } = values;
    const stack = new Stack(stage, 'site');
    new Project(stack, 'project', { podSecurity: 'restricted' });
    const { image } = new S2IBuild(stack, 'site', { builder, source: { url, ref: 'dev' }, timeoutSeconds });
    const env = { SCRIPT: script };
    const migrate = new Task(stack, 'migrate', { image, env, command: ['./migrate'], backoffLimit: 0 });
    new WebApp(stack, 'web', { image, port: 8080, expose: {}, readinessProbe: '/', dependsOn: [migrate] });
  });
  const source = site.source(URL, 'dev');
  const first = source.commit('first');
  const commit = await site.commit({ builder: `${BUILDER}:1`, url: URL }, { pin: true });
  await site.install();
  await site.succeeds('site', commit);
  await site.serves('site', 'web', { ref: first });
  return { site, source, first, ns: site.namespace('site') };
}

const buildCount = async (ns) => (await get('BuildConfig', 'site', ns)).status.lastVersion;

test.concurrent('a commit is built once, migrated, rolled out, and rolled back without a build', async () => {
  const { site, source, first, ns } = await runningSite();

  const second = source.commit('second');
  await site.succeeds('site', await site.commit({ script: 'sleep 2' }, { pin: true }));
  await site.serves('site', 'web', { ref: second, build: 'site-2' });
  expect(await site.log('site', 'migrate')).toContain(second);
  const [build, migration] = [await get('Build', 'site-2', ns), await lastRun(ns, 'migrate')];
  const [pod] = await site.pods('site', 'web');
  expectInOrder(
    build.status.completionTimestamp,
    migration.metadata.creationTimestamp,
    migration.status.completionTime,
    pod.metadata.creationTimestamp,
  );

  expect((await site.app('site').sync()).phase).toBe('Succeeded');
  expect(await site.log('site', 'site-build')).toContain('nothing to build');
  expect((await site.pods('site', 'web'))[0].metadata.uid).toBe(pod.metadata.uid);

  site.project.git('revert', '--no-edit', 'HEAD');
  await site.succeeds('site', site.project.git('rev-parse', 'HEAD'));
  await site.serves('site', 'web', { ref: first, build: 'site-1' });
  expect(await buildCount(ns)).toBe(2);
});

test.concurrent('a changed builder is never built with the old one, whether its import is slow or fails', async () => {
  const { site, first, ns } = await runningSite();
  const digest = `sha256:${'3'.repeat(64)}`;
  const failing = { match: ':2', fail: 'unknown-tag' };
  await steer(ns, { imports: [failing, { match: ':3', seconds: 3600 }] });
  const log = await site.fails('site', await site.commit({ builder: `${BUILDER}:2` }), 'site-build');
  expect(log).toMatch(/error: the import of the builder .* failed again: .*nginx-114-rhel7:2" not found/);
  await site.serves('site', 'web', { build: 'site-1' });

  const hookId = async () => (await lastRun(ns, 'site-build')).metadata.uid;
  const failed = await hookId();
  const fixed = await site.commit({ builder: `${BUILDER}:3` });
  await site.app('site').refresh();
  await until('the new hook', async () => (await hookId()) !== failed);
  await site.says('site', 'site-build', 'its image has not arrived');
  expect(await buildCount(ns)).toBe(1);
  await steer(ns, { imports: [{ match: ':3', digest }] });
  await site.succeeds('site', fixed);
  await site.serves('site', 'web', { ref: first, build: 'site-2', builder: `${BUILDER}@${digest}` });
});

const cancel = async (site, ns) => {
  await site.says('site', 'site-build', 'build site-2: it is Running');
  await oc(['cancel-build', 'site-2', '-n', ns]);
};

test.concurrent.each([
  {
    failure: 'a failed build',
    build: { result: 'Failed', log: ['npm ERR! missing script'], message: AWKWARD },
    causes: ['npm ERR! missing script', 'error: build site-2 ended as Failed', AWKWARD],
  },
  {
    failure: 'a cancelled build',
    build: { result: 'hang' },
    meanwhile: cancel,
    causes: ['error: build site-2 ended as Cancelled (CancelledBuild)'],
  },
  {
    failure: 'a failed migration',
    values: { script: 'echo column exists already; exit 1' },
    hook: 'migrate',
    causes: ['column exists already'],
  },
  {
    failure: 'a timeout',
    build: { pendingSeconds: 3600 },
    values: { timeoutSeconds: 5 },
    causes: ['error: timed out after 5s waiting for build site-2: it is '],
  },
])('$failure fails the sync and says why; the old pods serve until a commit fixes it', async (scenario) => {
  const { build = {}, values = {}, hook = 'site-build', meanwhile, causes } = scenario;
  const { site, source, first, ns } = await runningSite();
  const [old] = await site.pods('site', 'web');

  await steer(ns, { builds: [{ ...build, match: source.commit('broken') }] });
  const broken = await site.commit(values, { pin: true });
  await site.app('site').refresh();
  await meanwhile?.(site, ns);
  const log = await site.fails('site', broken, hook);
  for (const cause of causes) expect(log).toContain(cause);
  await site.serves('site', 'web', { ref: first });
  expect((await site.pods('site', 'web'))[0].metadata.uid).toBe(old.metadata.uid);

  const fixed = source.commit('fixed');
  await site.succeeds('site', await site.commit({ script: 'true', timeoutSeconds: undefined }, { pin: true }));
  await site.serves('site', 'web', { ref: fixed });
});

describe('in place of `oc new-app BUILDER~URL#dev_1.0`', () => {
  async function newApp(start, source) {
    const site = new Scenario('openshift', ({ Stack, S2IBuild, WebApp }, stage, build) => {
      const stack = new Stack(stage, 'site');
      const { image } = new S2IBuild(stack, 'site', build);
      // This cluster cannot pull, which a pod made for `latest` would otherwise do each time.
      new WebApp(stack, 'web', { image, imagePullPolicy: 'IfNotPresent', port: 8080 });
    });
    const head = site.source(URL, 'dev_1.0').commit();
    const commit = await site.commit({ builder: BUILDER, source, start }, { pin: source.url === URL });
    await site.install();
    await site.succeeds('site', commit);
    return { site, head, ns: site.namespace('site') };
  }
  const builder = expect.stringContaining(`${BUILDER}@sha256:`);

  test.concurrent('a hook builds the branch and a Service serves it', async () => {
    const { site, head, ns } = await newApp('hook', { url: URL, ref: 'dev_1.0' });
    await site.serves('site', 'web', { uri: URL, ref: head, builder });
    expect(await buildCount(ns)).toBe(1);
  });

  test.concurrent('triggers build it once, and roll out each later build with no drift', async () => {
    const { site, ns } = await newApp('triggers', { url: URL, ref: 'dev_1.0' });
    await site.serves('site', 'web', { uri: URL, ref: 'dev_1.0', builder, build: 'site-1' });
    expect(await buildCount(ns)).toBe(1);
    expect(await site.log('site', 'site-build')).not.toContain('Started');

    await oc(['start-build', 'site', '-n', ns]);
    await site.serves('site', 'web', { build: 'site-2' });
    const [pod] = await site.pods('site', 'web');
    await site.app('site').synced();
    expect((await site.app('site').sync()).phase).toBe('Succeeded');
    expect((await site.pods('site', 'web')).map(({ metadata }) => metadata.uid)).toEqual([pod.metadata.uid]);

    await site.succeeds('site', await site.commit({ source: { url: URL, ref: 'dev_2.0' } }));
    await site.serves('site', 'web', { ref: 'dev_2.0', build: 'site-3' });
  });

  test.concurrent('a ref and a URL full of quotes and substitutions reach the build as they were written', async () => {
    // OpenShift refuses a URL with a line break.
    const url = `${URL}/${AWKWARD.replace('\n', ' ').replace('%', '%25')}`;
    const { ns } = await newApp('hook', { url, ref: AWKWARD });
    const builds = await list('Build', ns);
    expect(builds.map(({ spec }) => spec.source.git)).toEqual([{ uri: url, ref: AWKWARD }]);
  });
});

test.concurrent("a private repository is built with another namespace's builder", async () => {
  const site = new Scenario('openshift', ({ Stack, S2IBuild, existingSecret }, stage, { url, namespace }) => {
    new S2IBuild(new Stack(stage, 'site'), 'site', {
      builder: { imageStreamTag: 'nginx:1', namespace },
      source: { url, ref: 'f'.repeat(40), secret: existingSecret('git') },
    });
  });
  const namespace = await createNamespace(site.namespace('builders'));
  const tags = [{ name: '1', from: { kind: 'DockerImage', name: BUILDER } }];
  await create(
    { apiVersion: 'image.openshift.io/v1', kind: 'ImageStream', metadata: { name: 'nginx' }, spec: { tags } },
    namespace,
  );
  const ns = await createNamespace(site.namespace('site'));
  await create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'git' } }, ns);

  const commit = await site.commit({ url: 'git@git.example.com:team/site.git', namespace });
  await site.install();
  await site.succeeds('site', commit);
  const { spec, status } = await until('the build', () => get('Build', 'site-1', ns));
  expect([spec.source.sourceSecret, status.phase]).toEqual([{ name: 'git' }, 'Complete']);
});
