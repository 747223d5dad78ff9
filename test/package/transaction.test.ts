import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { CLI, Project, filesIn } from '../support/project';

// STOP names a moment at which the app waits until the file "go" is there.
const PRELUDE = `
  const fs = require('node:fs');
  const { App, Config, EnvStage, Stack } = require('cdk8s-stages');
  const { mode } = JSON.parse(process.env.CDK8S_STAGES_REQUEST ?? '{}');
  const at = (moment) => {
    if (mode === 'describe' || process.env.STOP !== moment) return;
    fs.writeSync(2, 'stopped ' + process.pid + '\\n');
    while (!fs.existsSync('go')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
  };
  const rename = fs.renameSync;
  fs.renameSync = (from, to) => (to.endsWith('configmap.images.yaml') && at('between'), rename(from, to));
  const build = (stages, props) => {
    const app = new App(props);
    for (const name of stages) {
      const stage = new EnvStage(app, name);
      new Config(new Stack(stage, 'shop'), 'images', { data: { a: stage.image('r/a'), b: stage.image('r/b') } });
    }
    return app;
  };`;
const ONE_APP = `const app = build(['dev', 'prod']); at('before'); app.synth(); at('after');`;
const pins = (a, b = a) => JSON.stringify({ images: { 'r/a': a, 'r/b': b } });

let synthesized;
beforeAll(() => {
  const project = new Project({
    'main.js': PRELUDE + ONE_APP,
    'pins/dev.json': pins('2'),
    'pins/prod.json': pins('1'),
  });
  expect(project.cli('synth').status).toBe(0);
  synthesized = stateOf(project);
});

const projectWith = (program = ONE_APP, files = {}) =>
  new Project({ ...synthesized, 'main.js': PRELUDE + program, ...files });
const stateOf = (project) =>
  Object.fromEntries(
    ['pins', 'dist'].flatMap((dir) =>
      Object.entries(filesIn(project.path(dir))).map(([file, text]) => [`${dir}/${file}`, text]),
    ),
  );
/** The tags of prod, in its pins and in dist/. */
const prodOf = (project, dist = 'dist') => [
  Object.values(JSON.parse(project.read('pins/prod.json')).images).join(),
  project
    .read(`${dist}/manifests/prod/shop/configmap.images.yaml`)
    .match(/(?<=r\/[ab]:)\w+/g)
    .join(),
];

/** Starts the command. `closed` resolves once every process that holds its output has ended. */
function start(project, args, env = {}) {
  const child = spawn(process.execPath, [CLI, ...args.split(' ')], {
    cwd: project.dir,
    env: { ...process.env, ...env },
  });
  let stderr = '';
  child.stdout.resume();
  child.stderr.on('data', (chunk) => (stderr += chunk));
  const closed = once(child, 'close').then(([status, signal]) => ({ status, signal, stderr }));
  const printed = async (pattern) => {
    while (!pattern.test(stderr)) await once(child.stderr, 'data');
    return pattern.exec(stderr);
  };
  return { child, closed, printed, stopped: async () => Number((await printed(/stopped (\d+)\n/))[1]) };
}

describe('at once', () => {
  test('a pin waits for a promote, and both take effect', async () => {
    const project = projectWith(ONE_APP, {
      'spy.js': `const wait = Atomics.wait; Atomics.wait = (...args) => (console.error('waiting'), wait(...args));`,
    });
    const first = start(project, 'promote dev prod r/a', { STOP: 'before' });
    await first.stopped();
    const second = start(project, 'pin prod r/b=3', { NODE_OPTIONS: '-r ./spy.js' });
    await Promise.race([second.printed(/waiting/), second.closed]);
    project.write({ go: '' });
    expect(await Promise.all([first.closed, second.closed])).toMatchObject([{ status: 0 }, { status: 0 }]);
    expect(prodOf(project)).toEqual(['2,3', '2,3']);
  });

  test('a synth that read the pins before a promote starts again', async () => {
    const project = projectWith();
    const synth = start(project, 'synth', { STOP: 'before' });
    await synth.stopped();
    const promoted = project.cli('promote', 'dev', 'prod');
    project.write({ go: '' });
    expect([promoted, await synth.closed]).toMatchObject([{ status: 0 }, { status: 0 }]);
    expect(prodOf(project)).toEqual(['2,2', '2,2']);
  });

  test('a pins file that is edited during a promote is not overwritten', async () => {
    const project = projectWith();
    const run = start(project, 'promote dev prod', { STOP: 'before' });
    await run.stopped();
    project.write({ 'pins/prod.json': pins('9') });
    project.write({ go: '' });
    expect(await run.closed).toMatchObject({ status: 1, stderr: expect.stringContaining('changed while the app ran') });
    expect(stateOf(project)).toEqual({ ...synthesized, 'pins/prod.json': pins('9') });
  });
});

describe('stopped', () => {
  test.each([
    ['promote dev prod', 'SIGTERM', 'before'],
    ['promote dev prod', 'SIGINT', 'between'],
    ['pin prod r/a=2', 'SIGTERM', 'after'],
  ])('%s ends its app on %s, and changes nothing (%s)', async (args, signal, STOP) => {
    const project = projectWith();
    const run = start(project, args, { STOP });
    await run.stopped();
    run.child.kill(signal);
    await once(run.child, 'exit');
    project.write({ go: '' });
    expect(await run.closed).toMatchObject({ signal, stderr: expect.stringMatching(/^stopped \d+\n$/) });
    expect(stateOf(project)).toEqual(synthesized);
  });

  test('an app that is killed between the pins and dist/ changes nothing', async () => {
    const project = projectWith();
    const run = start(project, 'promote dev prod', { STOP: 'between' });
    process.kill(await run.stopped(), 'SIGKILL');
    expect(await run.closed).toMatchObject({ status: 1 });
    expect(stateOf(project)).toEqual(synthesized);
  });

  test.each(['before', 'between'])('an app that outlives a killed promote leaves a pair (%s)', async (STOP) => {
    const project = projectWith();
    const run = start(project, 'promote dev prod', { STOP });
    await run.stopped();
    run.child.kill('SIGKILL');
    await once(run.child, 'exit');
    project.write({ go: '' });
    await run.closed;
    expect(prodOf(project)).toEqual(['2,2', '2,2']);
  });

  test('when both are killed between the pins and dist/, --check sees that, and the next synth makes the pair', async () => {
    const project = projectWith();
    const run = start(project, 'promote dev prod', { STOP: 'between' });
    const app = await run.stopped();
    run.child.kill('SIGKILL');
    process.kill(app, 'SIGKILL');
    await run.closed;
    expect(prodOf(project)).toEqual(['2,2', '1,1']);
    expect(project.cli('synth', '--check').status).toBe(1);
    expect(project.cli('synth').status).toBe(0);
    expect(prodOf(project)).toEqual(['2,2', '2,2']);
  });
});

test('a program that fails after its synth leaves pins/ and dist/ as they were', () => {
  const project = projectWith(`${ONE_APP} if (mode === 'publish') process.exit(3);`);
  expect(project.cli('pin', 'prod', 'r/a=2')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Nothing was changed'),
  });
  expect(stateOf(project)).toEqual(synthesized);
});

test('pin writes through a link, and a program that opens the pins itself sees the new ones', () => {
  const project = projectWith(
    `const app = build(['dev', 'prod']);
    new Config(app.node.findChild('prod').node.findChild('shop'), 'raw', { data: { tag: require('./pins/prod.json').images['r/a'] } });
    app.synth();`,
    { 'elsewhere/prod.json': pins('1') },
  );
  fs.rmSync(project.path('pins/prod.json'));
  fs.symlinkSync('../elsewhere/prod.json', project.path('pins/prod.json'));
  expect(project.cli('pin', 'prod', 'r/a=v7').status).toBe(0);
  expect(fs.readlinkSync(project.path('pins/prod.json'))).toBe('../elsewhere/prod.json');
  expect(prodOf(project)).toEqual(['v7,1', 'v7,1']);
  expect(project.read('dist/manifests/prod/shop/configmap.raw.yaml')).toContain('tag: v7');
});

describe('the runs of the app', () => {
  const COUNT = `fs.appendFileSync('runs', '.');`;
  test.each(['pin prod r/a=2 r/b=2', 'promote dev prod'])('are one for %s', (args) => {
    const project = projectWith(COUNT + ONE_APP);
    expect(project.cli(...args.split(' ')).status).toBe(0);
    expect([project.read('runs'), prodOf(project)]).toEqual(['.', ['2,2', '2,2']]);
  });

  test('are more where pins/ misleads: a pin that no code uses is neither set nor promoted', () => {
    const withOld = (tag) => JSON.stringify({ images: { 'r/a': tag, 'r/b': tag, 'r/old': tag } });
    const project = projectWith(ONE_APP, { 'pins/dev.json': withOld('2'), 'pins/prod.json': withOld('1') });
    const before = stateOf(project);
    expect(project.cli('pin', 'prod', 'r/old=3')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('uses no image r/old'),
    });
    expect(stateOf(project)).toEqual(before);
    expect(project.cli('promote', 'dev', 'prod').status).toBe(0);
    expect(prodOf(project)).toEqual(['2,2,1', '2,2']);
  });

  test('are more for a stage that has become production, which takes no moving tag', () => {
    const project = projectWith(ONE_APP, { 'pins/dev.json': pins('latest') });
    project.write({
      'main.js': project
        .read('main.js')
        .replace('EnvStage(app, name)', "EnvStage(app, name, { production: name === 'prod' })"),
    });
    expect(project.cli('promote', 'dev', 'prod')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('is a moving tag'),
    });
    expect(prodOf(project)).toEqual(['1,1', '1,1']);
  });
});

describe('several Apps', () => {
  test.each([[[CLI, 'synth']], [['main.js']]])('with one outdir are refused, and nothing is erased (%#)', (args) => {
    const project = projectWith(`build(['dev']).synth(); build(['prod']).synth();`);
    expect(project.run(process.execPath, args)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^error {2}two Apps write to dist, .* its own outdir\n.*back as it was\.\n$/),
    });
    expect(stateOf(project)).toEqual(synthesized);
  });

  test('with an outdir each are promoted between, also when one is synthesized twice', () => {
    const project = projectWith(
      `const dev = build(['dev']); dev.synth(); dev.synth(); build(['prod'], { outdir: 'live' }).synth();`,
    );
    expect(project.cli('promote', 'dev', 'prod').status).toBe(0);
    expect(prodOf(project, 'live')).toEqual(['2,2', '2,2']);
    expect(fs.readdirSync(project.path('dist/manifests'))).toEqual(['dev']);
  });

  test('with a pins folder each keep their own pins for a stage of the same name', () => {
    const project = projectWith(
      `build(['prod'], { outdir: 'other', pinsDir: 'other-pins' }).synth(); build(['dev', 'prod']).synth();`,
      { 'other-pins/prod.json': pins('5') },
    );
    expect(project.cli('promote', 'dev', 'prod').status).toBe(0);
    expect([prodOf(project), prodOf(project, 'other')[1]]).toEqual([['2,2', '2,2'], '5,5']);
  });
});

test.each([
  ['the command', 'mkdtempSync'],
  ['the app', 'appendFileSync'],
])('a full temporary folder is a plain error in %s', (_, name) => {
  const project = projectWith(ONE_APP, {
    'full.js': `require('fs').${name} = () => { throw Object.assign(new Error('no space left'), { code: 'ENOSPC' }); };`,
  });
  expect(project.run(process.execPath, [CLI, 'synth'], { NODE_OPTIONS: '-r ./full.js' })).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^error {2}the temporary folder .*no space left.*TMPDIR[^\n]*\n$/),
  });
});
