import * as fs from 'node:fs';
import * as path from 'node:path';
import { newAppName } from '../../src/project/app-name';
import { MODULES, Project, filesIn, scratch } from '../support/project';

/** A folder with nothing in it but the installed packages. */
function empty(files = {}) {
  const project = new Project();
  for (const file of ['cdk8s.yaml', '.gitignore']) fs.rmSync(project.path(file));
  project.write(files);
  return project;
}
const installing = {
  'package.json': JSON.stringify({ name: 'mine', dependencies: { 'cdk8s-stages': 'file:x.tgz', cdk8s: '2.70.1' } }),
};

describe('a new project', () => {
  const project = empty();
  beforeAll(() =>
    expect(project.cli('init', '--repo-url', "https://token@git.example.com/o'brien/infra.git").status).toBe(0),
  );

  test('holds the package, as it was installed from no URL', () => {
    const { dependencies } = JSON.parse(project.read('package.json'));
    expect(dependencies['cdk8s-stages']).toMatch(/^file:vendor\/cdk8s-stages-[\d.]+\.tgz$/);
    const listing = project.run('tar', ['-tzf', dependencies['cdk8s-stages'].slice(5)]).stdout;
    expect(listing).toContain('package/lib/src/index.js');
  });

  test('synthesizes two stages with no warning, and passes its test', () => {
    expect(project.cli('synth', '--strict')).toMatchObject({ status: 0, stderr: '' });
    expect(project.read('dist/bootstrap/prod.yaml')).toContain(`repoURL: "https://git.example.com/o'brien/infra.git"`);
    expect(project.read('dist/bootstrap/prod.yaml')).toContain('name: o-brien-infra-prod-apps\n');
    expect(
      project.run(process.execPath, [path.join(MODULES, 'jest/bin/jest.js'), '-i'], { NODE_OPTIONS: '' }).stderr,
    ).toMatch(/Tests: +2 passed, 2 total/);
    expect(project.git('check-ignore', '.cdk8s.out/x')).toBe('.cdk8s.out/x');
  });

  test('has nothing that Prettier would change, in dist/ or elsewhere', () => {
    const result = project.run(process.execPath, [path.join(MODULES, 'prettier/bin/prettier.cjs'), '-l', '.']);
    expect(result).toEqual({ status: 0, stdout: '', stderr: '' });
  });

  test('fails on a type error and on a finding, each with its line', () => {
    const source = project.read('src/stacks/hello.ts');
    project.write({ 'src/stacks/hello.ts': source.replace('port: 8080', "port: '8080'") });
    expect(project.cli('synth')).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/src\/stacks\/hello\.ts\(14,7\): error TS2322/),
    });
    project.write({ 'src/stacks/hello.ts': source.replace('64Mi', '64m') });
    expect(project.cli('synth')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('at src/stacks/hello.ts:12\n'),
    });
    project.write({ 'src/stacks/hello.ts': source });
  });
});

test('it depends on the git URL that it was installed from, without its credentials', () => {
  const home = scratch();
  const copy = path.join(home, 'node_modules/cdk8s-stages');
  fs.cpSync(path.join(MODULES, 'cdk8s-stages'), copy, { recursive: true });
  fs.writeFileSync(
    path.join(home, 'package.json'),
    JSON.stringify({ dependencies: { 'cdk8s-stages': 'git+https://a:b@git.example.com/sdk.git#v1' } }),
  );
  const project = empty();
  project.run(process.execPath, [path.join(copy, 'lib/src/cli/main.js'), 'init'], { NODE_PATH: MODULES });
  expect(JSON.parse(project.read('package.json')).dependencies['cdk8s-stages']).toBe(
    'git+https://git.example.com/sdk.git#v1',
  );
});

test.each([
  ['https://git.example.com/team-a/infra.git', '', 'team-a-infra'],
  ['ssh://git@git.example.com:2222/TeamB/platform/infra.git/', '', 'teamb-platform-infra'],
  ['git@git.example.com:team/shop', 'ops/eu', 'team-shop-ops-eu'],
])('the App of %s, in the folder "%s", is named %s', (url, folder, name) => {
  expect(newAppName('infra', url, folder)).toBe(name);
});

test('two folders of one name and no URL get different App names', () => {
  expect(newAppName('a/infra', undefined)).toMatch(/^infra-\w{6}$/);
  expect(newAppName('a/infra', undefined)).not.toBe(newAppName('b/infra', undefined));
});

test('it overwrites nothing', () => {
  const project = new Project();
  project.write({ 'infra/package.json': '{}', 'infra/src/main.ts': 'mine' });
  expect(project.cli('init', 'infra')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('has src/main.ts, package.json already'),
  });
  expect(filesIn(project.path('infra'))).toEqual({ 'package.json': '{}', 'src/main.ts': 'mine' });
});

test("it completes the package.json that installed it, and keeps a repository's own files", () => {
  const project = empty({ ...installing, 'README.md': 'mine', '.gitignore': 'node_modules/\n' });
  expect(project.cli('init').stderr).toContain('Add to your .gitignore: .cdk8s.out/');
  expect(JSON.parse(project.read('package.json'))).toMatchObject({
    name: 'mine',
    scripts: { test: 'jest' },
    dependencies: { 'cdk8s-stages': 'file:x.tgz', cdk8s: '2.70.1', constructs: expect.any(String) },
  });
  expect([project.read('README.md'), project.read('.gitignore')]).toEqual(['mine', 'node_modules/\n']);
});

test("in a repository's subfolder it takes the remote, the branch and the path from git", () => {
  const project = new Project({ 'ops/package.json': installing['package.json'] });
  project.git('init', '-q', '--initial-branch=trunk');
  project.git('remote', 'add', 'origin', 'git@git.example.com:team/shop.git');
  project.cli('init', 'ops');
  expect(project.read('ops/src/app.ts')).toContain(
    "{ repoUrl: 'git@git.example.com:team/shop.git', revision: 'trunk', path: 'ops/dist' }",
  );
  expect(fs.existsSync(project.path('ops/.git'))).toBe(false);
  // Another project's workflow may lie beside it.
  expect(fs.readdirSync(project.path('ops/.github/workflows'))).toEqual(['plan-ops.yaml', 'preview-ops.yaml']);
  expect(project.read('ops/.github/workflows/plan-ops.yaml')).toMatch(/^name: "plan ops"[^]*\n {4}name: "plan ops"\n/);
});

test('on a feature branch it has Argo CD follow the default one', () => {
  const project = new Project({ 'ops/package.json': installing['package.json'] });
  project.commit();
  project.git('branch', '-m', 'master');
  project.git('checkout', '-q', '-b', 'add-cdk8s');
  project.cli('init', 'ops', '--repo-url', 'https://git.example.com/team/shop.git');
  expect(project.read('ops/src/app.ts')).toContain("revision: 'master'");
});
