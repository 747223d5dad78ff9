// Build once and promote, on the real Argo CD: within a cluster, and through a real registry to plain Kubernetes.
import { spawn } from 'node:child_process';
import { Scenario, addOcImage } from '../support/scenario';
import { create, createNamespace, list, request, until } from '../support';

const URL = 'https://git.example.com/team/site.git';
/** The one address from which the node may pull. */
const REGISTRY = '10.200.0.1:5000';

let registry;
beforeAll(async () => {
  registry = spawn('crane', ['registry', 'serve', '--address', REGISTRY], { stdio: 'ignore' });
  await addOcImage();
  await until('the registry', async () => (await fetch(`http://${REGISTRY}/v2/`)).ok);
});
afterAll(() => registry.kill());

function stacks({ EnvStage, Stack, DockerBuild, S2IBuild, WebApp }, dev, { url, platform, output, hasProd }) {
  const props = { platform, buildsFrom: dev, argoCd: { retries: 0 } };
  for (const stage of hasProd ? [dev, new EnvStage(dev.app, `${dev.name}-prod`, props)] : [dev]) {
    const stack = new Stack(stage, 'site');
    // Each of these is a field that the server rewrites.
    const rewritten = { env: { A: '' }, resources: { limits: { cpu: 1, memory: '2048Mi' } } };
    const common = { source: { url, ref: 'dev', contextDir: './app' }, ...rewritten };
    const { image } = output
      ? new DockerBuild(stack, 'site', { ...common, output, dockerfile: './Dockerfile' })
      : new S2IBuild(stack, 'site', { ...common, builder: 'registry.example.com/nginx:1' });
    new WebApp(stack, 'web', { image, port: 8080, readinessProbe: '/' });
  }
}

test.concurrent.each([
  { way: 'within a cluster', platform: 'openshift', inRegistry: false },
  { way: 'through a registry', platform: 'kubernetes', inRegistry: true },
])('$way, prod runs what dev built, outlives dev, and rolls back', async ({ platform, inRegistry }) => {
  const dev = new Scenario('openshift', stacks);
  const { project } = dev;
  const prod = Object.assign(new Scenario(platform, () => {}), { stage: `${dev.stage}-prod`, project });
  const [devNs, prodNs] = [dev.namespace('site'), prod.namespace('site')];
  const output = inRegistry ? { repository: `${REGISTRY}/${dev.stage}/site`, pushSecret: 'push' } : undefined;
  if (output) {
    await createNamespace(devNs);
    const stringData = { '.dockerconfigjson': '{"auths": {}}' };
    await create({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'push' }, stringData }, devNs);
  }
  const promote = () => project.publish('promote', dev.stage, prod.stage);
  const runningDigest = async (stage) =>
    (await stage.pods('site', 'web'))[0].status.containerStatuses[0].imageID.split('@')[1];
  const promotedTag = () => JSON.parse(project.read(`pins/${prod.stage}.json`)).builds['site/site'].tag;

  const source = dev.source(URL, 'dev');
  const first = source.commit('first');
  await dev.commit({ url: URL, platform, output }, { pin: true });
  project.write({ 'values.json': JSON.stringify({ url: URL, platform, output, hasProd: true }) });
  const promoted = await promote();
  await dev.install();
  await dev.succeeds('site', promoted);
  await prod.install();
  await prod.succeeds('site', promoted);
  await Promise.all([dev, prod].map((stage) => stage.serves('site', 'web', { ref: first, build: 'site-1' })));
  expect(await runningDigest(dev)).toMatch(/^sha256:/);
  expect(await runningDigest(prod)).toBe(await runningDigest(dev));

  const second = source.commit('second');
  await dev.succeeds('site', await dev.commit({ hasProd: true }, { pin: true }));
  expect((await prod.app('site').refresh()).status.sync.status).toBe('Synced');
  await prod.succeeds('site', await promote());
  await prod.serves('site', 'web', { ref: second, build: 'site-2' });
  const secondPromotion = project.git('rev-parse', 'HEAD');

  // With its Application gone, dev builds nothing more.
  await request('DELETE', `/apis/argoproj.io/v1alpha1/namespaces/openshift-gitops/applications/${devNs}`);
  const [serving] = await prod.pods('site', 'web');
  source.commit('never built');
  await dev.commit({}, { pin: true });
  const log = await prod.fails('site', await promote(), 'site-build');
  expect(log).toContain(`:${promotedTag()} was never built`);
  await prod.serves('site', 'web', { ref: second });
  expect((await prod.pods('site', 'web'))[0].metadata.uid).toBe(serving.metadata.uid);

  await request('DELETE', `/api/v1/namespaces/${devNs}`);
  await until(
    "dev's objects to go",
    async () => (await list('Role', devNs)).length + (await list('Build', devNs)).length === 0,
  );
  project.git('revert', '--no-edit', 'HEAD', secondPromotion);
  await prod.succeeds('site', project.git('rev-parse', 'HEAD'));
  await prod.serves('site', 'web', { ref: first, build: 'site-1' });
  expect([await list('Build', prodNs), await list('BuildConfig', prodNs)]).toEqual([[], []]);
});
