import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { loadAll } from 'js-yaml';
import { describeWithProgram } from '../support/optional';
import { CLI, MODULES, Project, filesIn } from '../support/project';

const main = (props = '', appProps = '') => `const { App, EnvStage, Stack, WebApp } = require('cdk8s-stages');
const app = new App({ ${appProps} });
new WebApp(new Stack(new EnvStage(app, 'dev'), 'shop'), 'api', { image: 'api:1.0.0', port: 8080, ${props} });
app.synth();
`;
const DEPLOYMENT = 'dist/manifests/dev/shop/deployment.api.yaml';

test('--check passes on a current dist/, also with CRLF, and lists what is stale without writing', () => {
  const project = new Project({ 'main.js': main() });
  expect(project.cli('synth', '--check')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining(`missing   ${DEPLOYMENT}`),
  });
  expect(fs.existsSync(project.path('dist'))).toBe(false);
  expect(project.cli('synth')).toEqual({
    status: 0,
    stdout: 'dist: 2 objects in 1 stage; files: 3 added, 0 changed, 0 removed\n',
    stderr: '',
  });
  project.write({ [DEPLOYMENT]: project.read(DEPLOYMENT).replaceAll('\n', '\r\n') });
  expect(project.cli('synth', '--check').status).toBe(0);

  const before = filesIn(project.path('dist'));
  project.write({ 'main.js': main('replicas: 2') });
  expect(project.cli('synth', '--check')).toMatchObject({
    status: 1,
    stdout: `differs   ${DEPLOYMENT}\n`,
    stderr: expect.stringContaining('dist is stale'),
  });
  expect(filesIn(project.path('dist'))).toEqual(before);
});

test('errors come with their place and fix, and with no stack trace or colour', () => {
  const { status, stderr } = new Project({
    'main.js': main("resources: { limits: { memory: '256m' } }, spread: 'x'"),
  }).cli('synth');
  expect(status).toBe(1);
  expect(stderr).toMatch(
    /^error {2}dev\/shop\/api: spread .*\[props\]\n {7}at main\.js:3\nerror {2}dev\/shop\/api.*write "256Mi".*\[quantity\]\n {7}at main\.js:3\n2 errors; dist is unchanged\n$/,
  );
});

test('a construct with no Stack, and a command in the wrong folder, get a plain message', () => {
  const project = new Project({
    'main.js': main().replace("new Stack(new EnvStage(app, 'dev'), 'shop')", "new EnvStage(app, 'dev')"),
    'src/x': '',
  });
  expect(project.cli('synth').stderr).toMatch(/^error {2}"api" is in dev and in no Stack;.*\n {7}at main\.js:3\n$/);
  expect(project.run('sh', ['-c', `cd src && node "${CLI}" synth`]).stderr).toContain('run "cd .." first');
});

describe('what the program does after synth()', () => {
  const late = (then) => `${main()}Promise.resolve().then(() => {
    new WebApp(new Stack(app.node.findChild('dev'), 'blog'), 'web', { image: 'web:1.0.0', port: 8080 });
    ${then}
  });`;
  const project = new Project({ 'main.js': late('app.synth();') });
  beforeAll(() => expect(project.cli('synth', '--strict')).toMatchObject({ status: 0, stderr: '' }));
  const LATE = /^error {2}dev\/blog: was made after .*\[after-synth\]\n +at main\.js:6\n/;

  test.each([
    ['a new construct', late(''), [CLI, 'synth'], LATE],
    ['a new construct, with no command', late(''), ['main.js'], LATE],
    ['a failure', `${main()}Promise.reject(new Error('no database'));`, [CLI, 'synth'], /no database/],
  ])('%s fails, and dist/ keeps the stack that it would lack', (_, program, args, text) => {
    const before = filesIn(project.path('dist'));
    expect(Object.keys(before)).toContain('manifests/dev/blog/deployment.web.yaml');
    project.write({ 'main.js': program });
    expect(project.run(process.execPath, args)).toMatchObject({ status: 1, stderr: expect.stringMatching(text) });
    expect(filesIn(project.path('dist'))).toEqual(before);
  });
});

test('--strict fails on a warning, and writes nothing', () => {
  const project = new Project({ 'main.js': main('drainSeconds: 60, terminationGracePeriodSeconds: 30') });
  expect(project.cli('synth', '--strict')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^warning .*1 warning under --strict/s),
  });
  expect(filesIn(project.path('dist'))).toEqual({});
  expect(project.cli('synth').status).toBe(0);
});

test('it warns where git has dist/ at another path than the Applications', () => {
  const project = new Project({
    'main.js': main('', "outdir: 'infra/dist', argoCd: { repoUrl: 'https://git.example.com/a.git' }"),
  });
  project.git('init', '-q');
  expect(project.cli('synth').stderr).toContain("set argoCd.path to 'infra/dist'");
});

test.each([
  [{ 'main.js': '' }, 'ended without a synth'],
  [{ 'cdk8s.yaml': 'language: typescript' }, 'cdk8s.yaml has no app'],
  [{ 'cdk8s.yaml': 'app: [' }, 'cdk8s.yaml cannot be read'],
])('%j cannot pass --check', (files, message) => {
  expect(new Project(files).cli('synth', '--check')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(message),
  });
});

test('--watch follows changes, new folders included, and outlives an error', async () => {
  const project = new Project({ 'main.js': main() });
  const child = spawn(process.execPath, [CLI, 'synth', '--watch'], { cwd: project.dir });
  let stderr = '';
  child.stderr.on('data', (chunk) => (stderr += chunk));
  const idleAfter = async (files, holds) => {
    stderr = '';
    project.write(files);
    while (!stderr.endsWith('ends it.\n') || !holds()) await once(child.stderr, 'data');
  };
  const hasReplicas = (count) => () => project.read(DEPLOYMENT).includes(`replicas: ${count}`);
  try {
    await idleAfter({}, hasReplicas(1));
    await idleAfter(
      { 'lib/count.js': 'module.exports = -1', 'main.js': main("replicas: require('./lib/count')") },
      () => /error .*replicas/.test(stderr),
    );
    await idleAfter({ 'lib/count.js': 'module.exports = 4' }, hasReplicas(4));
    expect(child.exitCode).toBeNull();
  } finally {
    child.kill();
  }
});

describeWithProgram('helm')('with Helm', () => {
  test('--watch follows an edit to a values file', async () => {
    const project = new Project({
      'main.js': main()
        .replace(/WebApp/g, 'HelmChart')
        .replace(/image:.*8080,/, "chart: 'api', valuesFiles: ['dev.yaml']"),
      'api/Chart.yaml': '{ apiVersion: v2, name: api, version: 1.0.0 }',
      'api/templates/all.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: api }\ndata: {{ toJson .Values }}',
      'dev.yaml': 'text: first',
    });
    const child = spawn(process.execPath, [CLI, 'synth', '--watch'], { cwd: project.dir });
    const textWhenIdle = async () => {
      while (!String(await once(child.stderr, 'data')).endsWith('ends it.\n'));
      return /text: (.*)/.exec(project.read('dist/manifests/dev/shop/configmap.api.yaml'))[1];
    };
    try {
      expect(await textWhenIdle()).toBe('first');
      project.write({ 'dev.yaml': 'text: second' });
      expect(await textWhenIdle()).toBe('second');
    } finally {
      child.kill();
    }
  });
});

test('the first hook with a public image gets one notice, which --strict passes', () => {
  const withWaits = (ids, stage = '{}') => ({
    'main.js': `const { App, EnvStage, Stack, Wait, Worker } = require('cdk8s-stages');
      const app = new App();
      const stack = new Stack(new EnvStage(app, 'dev', ${stage}), 'shop');
      const dependsOn = ${JSON.stringify(ids)}.map((id) => new Wait(stack, id, { http: 'https://example.com/' + id }));
      new Worker(stack, 'api', { image: 'api:1.0.0', dependsOn });
      app.synth();`,
  });
  const noticesOf = (project, files) => {
    project.write(files);
    const { status, stdout, stderr } = project.cli('synth', '--strict');
    expect([status, stderr]).toEqual([0, '']);
    return stdout.split('\n').slice(1, -1);
  };
  const project = new Project();
  expect(noticesOf(project, withWaits([]))).toEqual([]);
  expect(noticesOf(project, withWaits(['a', 'b']))).toEqual([
    expect.stringMatching(/^note {2}dist\S+job\.a\S* .* public image quay.io\/curl\/curl:\S+; .*hookImages.shell/),
  ]);
  expect(noticesOf(project, withWaits(['a', 'b']))).toEqual([]);
  expect(noticesOf(project, withWaits(['a', 'b', 'c']))).toEqual([]);
  expect(noticesOf(new Project(), withWaits(['a'], "{ hookImages: { shell: 'own/curl:1' } }"))).toEqual([]);
});

test('--watch runs again for an edit that was undone during a run', () => {
  // Timers of one process fire in order, so the watcher's shorter one has looked at the edit before it is undone.
  const script = `const fs = require('fs');
    let runs = 0;
    require(${JSON.stringify(path.join(CLI, '../../project/watch'))}).watch(async () => {
      if (++runs === 2) process.exit(0);
      const event = new Promise((resolve) => fs.watch('.', resolve));
      fs.writeFileSync('count', '9');
      await event;
      await new Promise((resolve) => setTimeout(resolve, 300));
      fs.writeFileSync('count', '2');
      return [];
    }, () => setTimeout(() => process.exit(1), 30_000));`;
  expect(new Project({ count: '2' }).run(process.execPath, ['-e', script])).toMatchObject({ status: 0 });
});

test("each command's help has an example", () => {
  const project = new Project();
  const commands = project
    .cli('--help')
    .stdout.match(/^ {2}(?!help)[a-z]+/gm)
    .map((name) => name.trim());
  expect(commands).toEqual([
    'init',
    'synth',
    'plan',
    'graph',
    'pin',
    'promote',
    'preview',
    'convert',
    'status',
    'deploy',
    'destroy',
  ]);
  for (const name of commands)
    expect(project.cli(name, '--help').stdout).toMatch(new RegExp(`Examples?:\\n +cdk8s-stages ${name}`));
});

describe('through the cdk8s CLI', () => {
  const cdk8s = (project, ...args) =>
    project.run(process.execPath, [path.join(MODULES, 'cdk8s-cli/bin/cdk8s'), 'synth', ...args]);

  test('dist/ is published, and a failure leaves it whole', () => {
    const project = new Project({ 'main.js': main() });
    expect(cdk8s(project)).toMatchObject({ status: 0, stderr: expect.stringMatching(/^dist: 2 objects[^\n]*\n$/) });
    const before = filesIn(project.path('dist'));
    expect(before).toHaveProperty([DEPLOYMENT.slice(5)]);
    project.write({ 'main.js': main('replicas: -1') });
    expect(cdk8s(project).status).toBe(1);
    expect(filesIn(project.path('dist'))).toEqual(before);
  });

  test('--stdout gives every object, and leaves dist/ alone', () => {
    const project = new Project({ 'main.js': main() });
    expect(
      loadAll(cdk8s(project, '--stdout').stdout)
        .map(({ kind }) => kind)
        .sort(),
    ).toEqual(['Deployment', 'Service']);
    expect(fs.existsSync(project.path('dist'))).toBe(false);
  });

  test('a project that lets it empty dist/ is told the line to add', () => {
    const project = new Project({ 'main.js': main(), 'cdk8s.yaml': 'app: node main.js' });
    const { status, stderr } = cdk8s(project);
    expect(status).toBe(1);
    expect(stderr).toMatch(/^error .*add "output: .cdk8s.out" to cdk8s.yaml.*"git restore dist"/s);
  });
});
