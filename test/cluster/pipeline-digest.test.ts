// A verified promotion, with `deploy` in the place of Argo CD: only the question to Argo CD is left out.
import { CLI, Project } from '../support/project';
import {
  APP_IMAGE,
  KUBECONFIG,
  TOOLS_IMAGE,
  command,
  deleteAfterAll,
  get,
  list,
  oc,
  run,
  unique,
  until,
} from './support';

const PROMOTE = `
  const load = (file) => require(require('node:path').join(require.resolve('cdk8s-stages'), '..', file));
  const [from, to, kubeconfig] = process.argv.slice(2);
  const verify = { ...load('cli/status/verify').verifier({ kubeconfig }), stacks: async () => {} };
  load('project/run-app')
    .describeApps({ stacks: true })
    .then((apps) => load('project/promote').promote(apps, { from, to: [to], only: [], verify }));`;

test("prod gets the image that dev's pods run although its tag was built again, or else fails", async () => {
  const [dev, prod] = [unique('dev'), unique('prod')];
  const project = new Project({
    'promote.js': PROMOTE,
    'main.js': `
      const { App, DockerBuild, EnvStage, Stack, Worker } = require('cdk8s-stages');
      const app = new App();
      let buildsFrom;
      for (const name of ['${dev}', '${prod}']) {
        const stage = new EnvStage(app, name, { platform: 'openshift', hookImages: { oc: '${TOOLS_IMAGE}' }, buildsFrom });
        const stack = new Stack(stage, 'site');
        const source = { url: 'https://git.example.com/site.git', ref: '1'.repeat(40) };
        const { image } = new DockerBuild(stack, 'site', { source });
        // This pod needs two logins: its own, and its account's.
        const initContainers = { outside: { image: '${APP_IMAGE}', command: ['true'] } };
        new Worker(stack, 'web', { image, initContainers, imagePullSecrets: ['regcred'] });
        buildsFrom = stage;
      }
      app.synth();`,
  });
  for (const stage of [dev, prod]) deleteAfterAll(`/api/v1/namespaces/site-${stage}`);
  const node = (...args) => command(process.execPath)(args, { cwd: project.dir });
  const deploy = (stage) => [CLI, 'deploy', stage, '--kubeconfig', KUBECONFIG];
  const running = async (stage) => {
    const pods = (await list('Pod', `site-${stage}`)).filter(({ status }) => status.phase === 'Running');
    return pods.map(({ status }) => status.containerStatuses[0].imageID.split('@')[1]);
  };

  await node(CLI, 'promote', dev, prod);
  await node(...deploy(dev));
  const [ran] = await running(dev);
  const [{ spec }] = (await list('Pod', `site-${dev}`)).filter(({ metadata }) => metadata.name.startsWith('web-'));
  expect(spec.imagePullSecrets).toEqual([{ name: 'regcred' }, { name: expect.stringContaining('-dockercfg-') }]);
  await oc(['start-build', 'site', '-n', `site-${dev}`]);
  const tagged = async () => (await get('ImageStream', 'site', `site-${dev}`)).status.tags[0].items[0].image;
  await until('the tag to move', async () => (await tagged()) !== ran);

  await node('promote.js', dev, prod, KUBECONFIG);
  const pins = project.read(`pins/${prod}.json`);
  expect(JSON.parse(pins)).toMatchObject({ formatVersion: 3, builds: { 'site/site': { digest: ran } } });
  await node(...deploy(prod));
  expect(await running(prod)).toEqual([ran]);

  // Prod has the tag by now, which must not pass for an image that dev has lost.
  project.write({ [`pins/${prod}.json`]: pins.replace(ran, `sha256:${'0'.repeat(64)}`) });
  await node(CLI, 'synth');
  expect(await run(process.execPath, deploy(prod), { cwd: project.dir })).toMatchObject({
    status: 1,
    stdout: expect.stringContaining(`which ${dev} ran, is no longer in site-${dev}`),
  });
  expect(await running(prod)).toEqual([ran]);
});
