import * as fs from 'node:fs';
import { CLI, filesIn, scratch } from '../support/project';
import { configMap, deployment, quickProject } from '../convert/support';

const INPUT = { 'dev.json': JSON.stringify(deployment('api')) };
const TEXT = 'x'.repeat(4000);
const LONG_TEXT = { 'dev.json': JSON.stringify(configMap('board', { 'board.json': TEXT })) };
const ARGS = ['convert', 'dev=dev.json', '--name', 'shop', '--out', 'src'];

test('writes the stack and an app, compiles and runs them, and makes no dist/', () => {
  const project = quickProject(INPUT);
  expect(project.cli(...ARGS)).toEqual({
    status: 0,
    stdout: 'Wrote src/shop.ts, src/main.ts\nIt compiles under strict\ndev: its object comes back equal\n',
    stderr: expect.stringMatching(/^note {2}a stack syncs automatically, with prune.*\n$/),
  });
  expect(Object.keys(filesIn(project.path('src')))).toEqual(['main.ts', 'shop.ts']);
  expect(fs.existsSync(project.path('dist'))).toBe(false);
});

test.each(['src/main.ts', 'dist/index.json'])('beside %s, it prints the lines to add and changes nothing', (file) => {
  const project = quickProject({ ...INPUT, [file]: 'mine' });
  const { status, stdout } = project.cli(...ARGS, '--force');
  expect(status).toBe(0);
  expect(stdout).toContain(`import { Shop } from './shop';\n\nnew Shop(new EnvStage(app, 'dev'));\n`);
  expect(
    Object.values({ ...filesIn(project.path('src')), ...filesIn(project.path('dist')), 'shop.ts': '' }).join(''),
  ).toBe('mine');
});

test('beside an app in another folder that has not yet synthesized, it writes no second one', () => {
  const project = quickProject({ ...INPUT, 'main.js': 'mine' });
  expect(project.cli(...ARGS).stdout).toContain("new Shop(new EnvStage(app, 'dev'));");
  expect(Object.keys(filesIn(project.path('src')))).toEqual(['shop.ts']);
});

test('where cdk8s.yaml runs a command that names no script, it writes no second app', () => {
  const project = quickProject({ ...INPUT, 'cdk8s.yaml': 'app: >-\n  npm run app\n' });
  expect(project.cli(...ARGS).status).toBe(0);
  expect(Object.keys(filesIn(project.path('src')))).toEqual(['shop.ts']);
});

test('in an ES module project it writes an app that runs, named after the git remote', () => {
  const project = quickProject({
    ...LONG_TEXT,
    'package.json': '{ "type": "module" }',
    'cdk8s.yaml': 'app: node -r cdk8s-stages/register src/main.ts\n',
    'tsconfig.json': '{ "compilerOptions": { "module": "node16", "types": ["node"], "skipLibCheck": true } }',
  });
  project.git('init', '-q');
  project.git('remote', 'add', 'origin', 'git@git.example.com:team-a/infra.git');
  expect(project.cli(...ARGS).status).toBe(0);
  expect(project.read('src/main.ts')).toContain("new App({ name: 'team-a-infra' })");
  expect(project.cli('synth')).toMatchObject({ status: 0 });
  expect(project.read('dist/manifests/dev/shop/configmap.board.yaml')).toContain(TEXT);
});

test('an interrupted run leaves no file, and the next needs no --force', () => {
  const project = quickProject(LONG_TEXT);
  fs.unlinkSync(project.path('node_modules/typescript'));
  project.write({
    'node_modules/typescript/package.json': '{}',
    'node_modules/typescript/bin/tsc': "process.kill(process.ppid, 'SIGKILL');",
  });
  expect(project.run(process.execPath, [CLI, ...ARGS], { TMPDIR: scratch() }).status).toBe(null);
  expect(fs.existsSync(project.path('src'))).toBe(false);

  // What a run that is killed between two renames leaves.
  project.write({ 'src/shop/board/board.json': TEXT });
  fs.rmSync(project.path('node_modules/typescript'), { recursive: true });
  expect(project.cli(...ARGS).status).toBe(0);
  expect(Object.keys(filesIn(project.path('src')))).toEqual(['main.ts', 'shop.ts', 'shop/board/board.json']);
});

test('without a usable temporary folder it says so, and writes nothing', () => {
  const project = quickProject(INPUT);
  const { status, stderr } = project.run(process.execPath, [CLI, ...ARGS], { TMPDIR: project.path('dev.json') });
  expect(stderr).toMatch(/^error {2}the temporary folder .* cannot be written .*set TMPDIR to another\n$/);
  expect([status, fs.existsSync(project.path('src'))]).toEqual([1, false]);
});

test('replaces a stack only with --force', () => {
  const project = quickProject({ ...INPUT, 'src/shop.ts': 'mine' });
  expect(project.cli(...ARGS)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/src.shop.ts is there already.*--force/),
  });
  expect(filesIn(project.path('src'))).toEqual({ 'shop.ts': 'mine' });
  expect(project.cli(...ARGS, '--force').status).toBe(0);
  expect(project.read('src/shop.ts')).toContain('class Shop');
});

test("shows the difference and fails if the project's copy of the package makes something else", () => {
  const project = quickProject({ 'dev.json': JSON.stringify(configMap('a', { k: 'v' })) });
  const real = fs.realpathSync(project.path('node_modules/cdk8s-stages'));
  fs.unlinkSync(project.path('node_modules/cdk8s-stages'));
  fs.unlinkSync(project.path('node_modules/typescript'));
  project.write({
    'node_modules/cdk8s-stages/package.json': '{ "name": "cdk8s-stages" }',
    'node_modules/cdk8s-stages/index.js': `
      const real = require(${JSON.stringify(real)});
      class Config extends real.Config {
        constructor(scope, id, props) { super(scope, id, { ...props, data: { k: 'other' } }); }
      }
      module.exports = { ...real, Config };`,
  });
  const { status, stdout } = project.cli(...ARGS);
  expect(status).toBe(1);
  expect(stdout).toContain(
    'dev: 1 of 1 objects differ from the input\n  ConfigMap a is changed\n    ~ data.k: "v" -> "other"\n',
  );
});

test('outside a project, it still proves the code and says what to install', () => {
  const { status, stdout, stderr } = quickProject(INPUT).cli(...ARGS, '--out', scratch());
  expect(status).toBe(0);
  expect(stdout).toContain('Not type-checked: there is no TypeScript\ndev: its object comes back equal');
  expect(stderr).toContain('is in no project that has cdk8s-stages or typescript installed');
});

test('--namespace gives one to the objects of a stage that name none', () => {
  const project = quickProject({ 'dev.json': JSON.stringify({ ...configMap('a', {}), metadata: { name: 'a' } }) });
  expect(project.cli(...ARGS, '--namespace', 'all', '--namespace', 'dev=mine').status).toBe(0);
  expect(project.read('src/shop.ts')).toContain(`{ namespace: 'mine' }`);
});

test.each([
  [['dev.json'], 'is not STAGE=PATH; write it like prod=dev.json'],
  [['dev=dev.json'], 'the stage dev is given twice'],
  [['prod=gone.yaml'], 'gone.yaml does not exist'],
  [['--name', '../Shop'], 'the stack "../Shop" must be'],
  [['--name', 'main'], "main.ts is the app's file"],
  [['--namespace', 'qa=x'], 'names no stage'],
  [['--out', 'dev.json'], 'dev.json is a file; give --out a folder'],
])('refuses %j, and writes nothing', (more, message) => {
  const project = quickProject(INPUT);
  const { status, stderr } = project.cli(...ARGS, ...more);
  expect(stderr).toContain(message);
  expect([status, fs.existsSync(project.path('src'))]).toEqual([1, false]);
});
