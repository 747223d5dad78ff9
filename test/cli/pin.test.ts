import { CLI, Project, filesIn } from '../support/project';

const WEB = 'registry.example.com/demo/web';
const API = 'registry.example.com:5000/demo/api';
const DIGEST = `sha256:${'a'.repeat(64)}`;

const app = (body) => ({
  'main.js': `
    const { App, EnvStage, S2IBuild, Stack, Worker } = require('cdk8s-stages');
    const app = new App();
    const stage = new EnvStage(app, 'dev', { platform: 'openshift' });
    const stack = new Stack(stage, 'site');
    ${body}
    app.synth();`,
});
const IMAGES = app(`
  new Worker(stack, 'web', { image: stage.image('${WEB}') });
  new Worker(stack, 'api', { image: stage.image('${API}') });`);
const builds = (sources) =>
  app(`for (const [name, source] of Object.entries(${JSON.stringify(sources)}))
    new S2IBuild(stack, name, { builder: 'nginx:1', source });`);
const pinsOf = (project) => JSON.parse(project.read('pins/dev.json'));

test('missing pins are set one by one, and the last one writes dist/', () => {
  const project = new Project(IMAGES);
  expect(project.cli('pin', 'dev', `${WEB}=1.0`)).toMatchObject({
    status: 1,
    stdout: expect.stringContaining(`dev: ${WEB} is now 1.0\n`),
    stderr: expect.stringMatching(/demo\/api has no pin[^]*The new pins are kept/),
  });
  expect(project.cli('pin', 'dev', `${API}=${DIGEST}`).status).toBe(0);
  expect(pinsOf(project).images).toEqual({ [WEB]: '1.0', [API]: DIGEST });
  expect(project.read('dist/manifests/dev/site/deployment.api.yaml')).toContain(`${API}@${DIGEST}`);
});

describe('with other stages', () => {
  const stages = app(`
    for (const name of ['staging', 'prod']) {
      const other = new Stack(new EnvStage(app, name, { production: true }), 'site');
      new Worker(other, 'web', { image: other.stage.image('${WEB}'), replicas: Number(process.env.REPLICAS ?? 1) });
    }
    new Worker(stack, 'web', { image: stage.image('${WEB}') });`);

  test('those that lack pins get one line', () => {
    const project = new Project(stages);
    expect(project.cli('pin', 'dev', `${WEB}=1`)).toEqual({
      status: 1,
      stdout: `dev: ${WEB} is now 1\n`,
      stderr: expect.stringMatching(/^Still to pin: staging, prod\..*\nThe new pins are kept.*\n$/),
    });
  });

  test('their warnings are left out, but not an error that stops the pin', () => {
    const pins = JSON.stringify({ images: { [WEB]: 'latest' } });
    const project = new Project({ ...stages, 'pins/staging.json': pins, 'pins/prod.json': pins });
    expect(project.cli('pin', 'dev', `${WEB}=1`)).toMatchObject({ status: 0, stderr: '' });
    expect(project.cli('synth').stderr).toMatch(/^warning {2}staging/);
    const { stderr } = project.run(process.execPath, [CLI, 'pin', 'dev', `${WEB}=2`], { REPLICAS: '-1' });
    expect(stderr).toMatch(/^error {2}staging[^]*Nothing was changed/);
  });
});

test.each([
  [['deb', `${WEB}=2`], 'no stage "deb"; did you mean "dev"?'],
  [['dev', `${WEB}=2`, 'web=2'], `uses no image web; did you mean ${WEB}?`],
  [['dev', `${API}:2`], `write ${API}=2`],
  [['dev', `${WEB}=`], 'is no tag or digest'],
  [['dev', `${WEB}=2`, `${WEB}=3`], 'is given two tags'],
])('%j is refused, and changes nothing', (args, message) => {
  const pins = JSON.stringify({ images: { [WEB]: '1', [API]: '1' } });
  const project = new Project({ ...IMAGES, 'pins/dev.json': pins });
  expect(project.cli('pin', ...args)).toEqual({ status: 1, stdout: '', stderr: expect.stringContaining(message) });
  expect([filesIn(project.path('pins')), filesIn(project.path('dist'))]).toEqual([{ 'dev.json': pins }, {}]);
});

test("alone, it pins each build's ref, keeps the images and drops the pin of a build that is gone", () => {
  const source = new Project();
  const first = source.commit();
  source.git('branch', 'dev');
  const head = source.commit();
  const url = source.dir;
  const project = new Project({
    ...builds({ a: { url, ref: 'dev' }, b: { url }, fixed: { url, ref: first } }),
    'pins/dev.json': JSON.stringify({ images: { [WEB]: '1' }, builds: { 'site/gone': { ref: 'x', commit: first } } }),
  });
  const { status, stdout, stderr } = project.cli('pin', 'dev');
  expect([status, stderr]).toEqual([0, expect.not.stringContaining('unpinned-build')]);
  expect(stdout).toContain(`dev: site/a is now dev at ${first}\n`);
  expect(stdout).toContain('site/gone is no longer pinned');
  expect(pinsOf(project)).toEqual({
    formatVersion: 2,
    images: { [WEB]: '1' },
    builds: { 'site/a': { ref: 'dev', commit: first }, 'site/b': { ref: 'HEAD', commit: head } },
  });
  expect(project.read('dist/manifests/dev/site/buildconfig.b.yaml')).toContain(head);
});

test('refs that cannot be resolved are all named, and leave pins/ as it was', () => {
  const source = new Project();
  source.commit();
  const url = source.dir;
  const sources = { a: { url, ref: 'main' }, b: { url, ref: 'gone' }, c: { url: `${url}/absent` } };
  const project = new Project({ ...builds(sources), 'pins/dev.json': '{ }' });
  expect(project.cli('pin', 'dev')).toEqual({
    status: 1,
    stdout: '',
    stderr: expect.stringMatching(
      /site\/b: .* no branch or tag "gone"[^]*site\/c: .* cannot be read[^]*No pin was changed/,
    ),
  });
  expect(filesIn(project.path('pins'))).toEqual({ 'dev.json': '{ }' });
});
