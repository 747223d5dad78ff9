import { Worker } from '../../src';
import { formatPins, readPins } from '../../src/assembly/pins';
import { testStack } from '../../src/testing';
import { Project, filesIn } from '../support/project';
import { findingsOf } from '../support/stacks';

// A library's flag adds a sidecar, whose image and whose own flag only then count.
const main = `
  const { App, EnvStage, Stack, Worker } = require('cdk8s-stages');
  const app = new App();
  for (const name of ['dev', 'prod']) {
    const stage = new EnvStage(app, name);
    for (const team of ['shop', 'mail']) {
      const sidecars = { proxy: { image: stage.image('r/proxy', { default: '1' }) } };
      if (stage.flag('acme/logs')) sidecars.logs = { image: stage.image('r/logs'), args: [String(stage.flag('acme/json'))] };
      const env = team === 'shop' ? { NEW: stage.flag('shop/new') } : {};
      new Worker(new Stack(stage, team), team, { image: stage.image('r/' + team), sidecars, env });
    }
  }
  app.synth();`;
const BASE = { 'r/mail': '1', 'r/shop': '1' };

function projectWith(dev = {}, prod = {}) {
  const text = ({ images = {}, flags = {} }) => formatPins({ images: { ...BASE, ...images }, builds: {}, flags });
  const project = new Project({ 'main.js': main, 'pins/dev.json': text(dev), 'pins/prod.json': text(prod) });
  return { project, pinsOf: (stage) => readPins(project.path('pins'), stage) };
}
const ALL = {
  images: { 'r/logs': '7', 'r/proxy': '2', 'r/shop': '2' },
  flags: { 'acme/json': true, 'acme/logs': true, 'shop/new': true },
};

test('pin sets a flag together with what that brings, in one stage alone', () => {
  const { project } = projectWith();
  const { status, stdout } = project.cli('pin', 'dev', 'r/logs=7', '--flag', 'acme/logs=true', 'acme/json=true');
  expect([status, stdout]).toEqual([0, expect.stringContaining('dev: flag acme/logs is now true (was false)')]);
  expect(project.read('dist/manifests/dev/mail/deployment.mail.yaml')).toMatch(/r\/logs:7[^]*"true"/);
  expect(project.read('dist/manifests/prod/mail/deployment.mail.yaml')).toMatch(/^(?![^]*r\/logs)[^]*r\/proxy:1/);
  expect(JSON.parse(project.read('pins/dev.json')).formatVersion).toBe(4);

  project.cli('pin', 'dev', '--flag', 'acme/logs=false');
  expect(project.cli('pin', 'dev').stdout).toContain('dev: flag acme/json is no longer pinned');
  expect(JSON.parse(project.read('pins/dev.json'))).toEqual({ formatVersion: 2, images: { ...BASE, 'r/logs': '7' } });
});

test.each([
  [['pin', 'dev', '--flag', 'logs=true'], 'reads no flag logs; did you mean acme/logs?'],
  [['pin', 'dev', '--flag', 'acme/logs'], 'write acme/logs=true or =false'],
  [['pin', 'dev', 'acme/logs=true'], 'acme/logs is a flag; put --flag before it'],
  [['promote', 'dev', 'prod', 'acme/log'], 'did you mean acme/logs?'],
])('%j changes nothing, and says: %s', (args, text) => {
  const { project } = projectWith();
  const before = filesIn(project.path('pins'));
  expect(project.cli(...args)).toMatchObject({ status: 1, stderr: expect.stringContaining(text) });
  expect([filesIn(project.path('pins')), filesIn(project.path('dist'))]).toEqual([before, {}]);
});

test.each([
  [[], ALL.images, ALL.flags],
  [['acme/logs'], { 'r/logs': '7' }, { 'acme/json': true, 'acme/logs': true }],
])('promote %j moves flags with all that they bring', (only, images, flags) => {
  const { project, pinsOf } = projectWith(ALL);
  expect(project.cli('promote', 'dev', 'prod', ...only).status).toBe(0);
  expect(pinsOf('prod')).toMatchObject({ images: { ...BASE, ...images } });
  expect(pinsOf('prod').flags).toEqual(flags);
});

test("--stack moves a team's own pins, and names the sidecar and the flag that all share", () => {
  const { project, pinsOf } = projectWith(ALL);
  const { status, stderr } = project.cli('promote', 'dev', 'prod', '--stack', 'shop');
  expect([status, pinsOf('prod').images, pinsOf('prod').flags]).toEqual([
    0,
    { ...BASE, 'r/shop': '2' },
    { 'shop/new': true },
  ]);
  for (const name of ['r/proxy', 'acme/logs']) expect(stderr).toContain(`run "cdk8s-stages promote dev prod ${name}"`);
});

test('promote takes back what the source does not have: a flag, and the pin of an image with a default', () => {
  const { project, pinsOf } = projectWith({}, { images: { 'r/proxy': '0' }, flags: { 'shop/new': true } });
  expect(project.cli('promote', 'dev', 'prod').stdout).toContain('prod: r/proxy is no longer pinned (was 0)');
  expect([pinsOf('prod').images, pinsOf('prod').flags]).toEqual([BASE, {}]);
});

test('a flag in quotes is an error, since "false" would count as on', () => {
  const { project, pinsOf } = projectWith({ flags: { 'acme/logs': 'false' } });
  expect(() => pinsOf('dev')).toThrow('flag acme/logs is "false"; write true or false');
  expect(project.cli('synth').status).toBe(1);
});

test.each([
  [(stage) => stage.flag('json logs'), 'write a name with no spaces'],
  [(stage) => stage.image('r/a', { default: 2.1 }), "as in { default: '2.1' }"],
  [(stage) => stage.image('r/a', '2.1'), "as in { default: '2.1' }"],
])('mistake %# in the code is an error: %p %s', (call, text) => {
  const stack = testStack({ pins: { images: { 'r/a': '1' }, flags: { on: true } } });
  new Worker(stack, 'w', { image: 'w:1' });
  expect([stack.stage.flag('on'), stack.stage.flag('constructor')]).toEqual([true, false]);
  call(stack.stage);
  expect(findingsOf(stack)).toMatchObject([{ severity: 'error', message: expect.stringContaining(text) }]);
});

describe('with code of another shape', () => {
  const projectOf = (body, dev, prod) => {
    const { project, pinsOf } = projectWith(dev, prod);
    project.write({
      'main.js': `
        const { App, EnvStage, Stack, Worker } = require('cdk8s-stages');
        const app = new App();
        for (const stage of ['dev', 'prod'].map((name) => new EnvStage(app, name))) {
          const worker = (name, image = 'w:1') => new Worker(new Stack(stage, name), name, { image });
          ${body}
        }
        app.synth();`,
    });
    return { project, pinsOf };
  };

  test('a flag and an image that only a patch reads are kept, promoted and asked for', () => {
    const body = `worker('shop').deployment.patch(({ spec }) => {
      if (stage.flag('big')) spec.template.spec.containers[0].image = stage.image('r/big');
    });`;
    const { project, pinsOf } = projectOf(body, { flags: { big: true } });
    expect(project.cli('synth').stderr).toContain('r/big has no pin');
    for (const args of ['pin dev r/big=3', 'pin dev', 'promote dev prod'])
      expect(project.cli(...args.split(' ')).status).toBe(0);
    expect(pinsOf('prod')).toMatchObject({ flags: { big: true }, images: { 'r/big': '3' } });
  });

  test("a promoted image is the source's default, where the target's own is another", () => {
    const body = "worker('shop', stage.image('r/logs', { default: stage.flag('json') ? '2' : '1' }));";
    const { project, pinsOf } = projectOf(body, { flags: { json: true } }, { images: { 'r/logs': '1.9' } });
    expect(project.cli('promote', 'dev', 'prod', 'r/logs').status).toBe(0);
    expect([pinsOf('prod').images['r/logs'], pinsOf('prod').flags]).toEqual(['2', {}]);
  });

  test('--stack leaves out a flag that adds another stack', () => {
    const body =
      "worker('shop', stage.image('r/shop')).addEnv('A', stage.flag('more')); if (stage.flag('more')) worker('extra');";
    const { project, pinsOf } = projectOf(body, { flags: { more: true } });
    expect(project.cli('promote', 'dev', 'prod', '--stack', 'shop').stderr).toContain(
      'flag more is shared with 1 other stack',
    );
    expect(pinsOf('prod').flags).toEqual({});
  });

  test('pin names another stage that an edit of the code changes, and plan an edit that no synth has seen', () => {
    const { project } = projectOf("worker('shop', stage.image('r/shop')).addEnv('A', 'old');");
    project.cli('synth');
    project.commit();
    project.write({ 'main.js': project.read('main.js').replace("'old'", "'new'") });
    expect(project.cli('plan').stdout).toContain('main.js is edited and dist is not');
    expect(project.cli('pin', 'dev', 'r/shop=2').stdout).toContain('files of prod have changed too');
    expect(project.cli('pin', 'dev', 'r/shop=3').stdout).not.toContain('changed too');
  });
});
