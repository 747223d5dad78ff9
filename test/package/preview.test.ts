import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import { promisify } from 'node:util';
import { load } from 'js-yaml';
import { CLI, Project, filesIn, withOrigin } from '../support/project';

const main = (stacks, props = '') => `
  const sdk = require('cdk8s-stages');
  const { App, EnvStage, Previews, Resource, Stack, WebApp } = sdk;
  const app = new App({ name: 'team', argoCd: { repoUrl: 'https://git.example.com/team.git' } });
  const shop = (stage, props, host = stage.name + '.example.com') =>
    new WebApp(new Stack(stage, 'shop', props), 'web', { image: stage.image('r/web'), port: 8080, expose: { host } });
  const dev = new EnvStage(app, 'dev');
  shop(dev);
  new Previews(app, 'pr', { pinsFrom: dev, stacks: (stage) => { ${stacks} }, ${props} });
  app.synth();`;

function projectWith(stacks = 'shop(stage)', props = '') {
  const project = new Project({ 'main.js': main(stacks, props), 'pins/dev.json': '{"images": {"r/web": "1"}}' });
  expect(project.cli('synth')).toMatchObject({ status: 0, stderr: '' });
  const origin = withOrigin(project);
  const read = (file) => load(origin.git('show', `previews:dist/pr/${file}`)) as never;
  return { project, origin, read };
}

test('a preview goes up, is updated and goes down, and the clone stays as it was', () => {
  const { project, origin, read } = projectWith(
    "shop(stage, { argoCd: { name: 'shop', project: 'team', autoSync: false } })",
  );
  project.write({ 'staged.txt': 'a' });
  project.git('add', 'staged.txt');
  const state = () => [
    project.git('status', '--porcelain'),
    project.git('for-each-ref', 'refs/heads', 'refs/cdk8s-stages'),
    filesIn(project.path('dist')),
  ];
  const before = state();
  expect(Object.keys(before[2]).filter((file) => /pr\b/.test(file))).toEqual(['bootstrap/pr.yaml']);
  expect(project.cli('preview', 'list')).toMatchObject({ status: 0, stdout: '' });

  expect(project.cli('preview', 'up', '12')).toMatchObject({ status: 0, stdout: 'pr-12.example.com\n' });
  expect(read('pr-12/applications/pr-12/shop.yaml')).toMatchObject({
    metadata: { name: 'shop-pr-12', finalizers: [expect.any(String)] },
    spec: {
      project: 'team-pr-12-apps',
      source: { targetRevision: 'previews', path: 'dist/pr/pr-12/manifests/pr-12/shop' },
      syncPolicy: { automated: { prune: true } },
    },
  });
  const { spec } = read('pr-12/applications/pr-12/appproject.team-pr-12-apps.yaml') as { spec };
  expect(spec.destinations.map(({ namespace }) => namespace)).toEqual(['*-pr-12', 'pr-12', 'shop-pr-12']);

  const tip = origin.git('rev-parse', 'previews');
  expect(project.cli('preview', 'up', '12').stderr).toContain('was already like this');
  expect(origin.git('rev-parse', 'previews')).toBe(tip);
  project.cli('preview', 'up', 'pr-12', 'r/web=2');
  expect(JSON.stringify(read('pr-12/manifests/pr-12/shop/deployment.web.yaml'))).toContain('r/web:2');
  const commit = project.git('rev-parse', '--short=12', 'HEAD');
  expect(project.cli('preview', 'list').stdout).toMatch(
    new RegExp(`^pr-12  \\d+ seconds? ago  ${commit}, with changes\n$`),
  );

  expect(project.cli('preview', 'down', '13')).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('no preview pr-13'),
  });
  expect(project.cli('preview', 'down', '12').status).toBe(0);
  expect(origin.git('ls-tree', '-r', '--name-only', 'previews')).toBe('PREVIEWS.md\ndist/pr/bootstrap/.gitkeep');
  expect(state()).toEqual(before);
});

test('commands at once all land, also on a branch that is yet to be made', async () => {
  const { project } = projectWith();
  const ids = ['a', 'b', 'c', 'd'];
  await Promise.all(
    ids.map((id) => promisify(execFile)(process.execPath, [CLI, 'preview', 'up', id], { cwd: project.dir })),
  );
  expect(project.cli('preview', 'list').stdout.match(/^\S+/gm)).toEqual(ids.map((id) => `pr-${id}`));
});

test("a stage's own class, a shared namespace and a Project of the user's hold in a preview", () => {
  const { project, origin } = projectWith(
    "new sdk.Project(new Stack(stage, 'base'), 'base')",
    "namespace: 'all', createStage: (...args) => new (class extends EnvStage { web = shop(this); })(...args)",
  );
  expect(project.cli('preview', 'up', '1')).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/^pr-1 is pushed/),
  });
  expect(origin.git('grep', '-l', 'kind: Namespace$', 'previews', '--', '*/manifests/*')).toBe(
    'previews:dist/pr/pr-1/manifests/pr-1/base/namespace.all-pr-1.yaml',
  );
  expect(origin.git('show', 'previews:dist/pr/pr-1/manifests/pr-1/base/namespace.all-pr-1.yaml')).not.toContain(
    '=false',
  );
});

test("a preview runs on its source's cluster, and builds the commit that it is given", () => {
  const build =
    "new sdk.S2IBuild(Stack.of(shop(stage)), 'site', { builder: 'b:1', source: { url: 'https://git.example.com/s.git', ref: 'x' } })";
  const { project, read } = projectWith(build);
  project.write({
    'main.js': main(build).replace("'dev');", "'dev', { platform: 'openshift', cluster: { name: 'test' } });"),
  });
  const commit = 'c'.repeat(40);
  expect(project.cli('preview', 'up', '1', 'shop/site=main').stderr).toContain("give it a commit's full hash");
  expect(project.cli('preview', 'up', '1', `shop/site=${commit}`)).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/^pr-1 is pushed/),
  });
  expect(read('pr-1/manifests/pr-1/shop/buildconfig.site.yaml')).toMatchObject({
    spec: { source: { git: { ref: commit } } },
  });
  expect(read('pr-1/applications/pr-1/preview-namespaces.yaml')).toMatchObject({
    metadata: { name: 'team-pr-1-apps-namespaces', namespace: 'openshift-gitops' },
    spec: { destination: { name: 'test' } },
  });
});

test('plan says how to start and to end all previews', () => {
  const { project } = projectWith();
  const planAfter = (text) => {
    project.commit();
    project.write({ 'main.js': text });
    project.cli('synth');
    return project.cli('plan').stdout;
  };
  expect(planAfter(main('').replace(/new Previews.*/, ''))).toContain(
    '"kubectl delete applications.argoproj.io team-pr-apps -n argocd", which deletes them all with their claims',
  );
  expect(planAfter(main(''))).toContain(
    'Previews pr is new, and nothing syncs it: run "kubectl apply -f dist/bootstrap/pr.yaml"',
  );
});

describe('what is refused changes nothing', () => {
  const { project, origin } = projectWith();
  const resource = (manifest) => `new Resource(Stack.of(shop(stage)), 'x', ${JSON.stringify(manifest)})`;
  const hook = { annotations: { 'argocd.argoproj.io/hook': 'PostDelete' } };
  test.each([
    ['shop(stage)', ['Feature/X'], 'write one like feature-x'],
    ['shop(stage)', ['1', 'web=2'], 'uses no image web; did you mean r/web?'],
    ["shop(stage); stage.image('r/new')", ['1'], 'add r/new=TAG to "preview up"'],
    ['shop(stage)', ['1', '--of', 'mr'], 'there are no Previews "mr"'],
    ['', ['1'], 'add no stack'],
    ['shop(stage)', ['a'.repeat(58)], 'give the preview a shorter id'],
    ["shop(stage, { namespace: 'shop-dev' })", ['1'], "the namespace shop-dev is not the preview's own"],
    ["shop(stage, {}, 'dev.example.com')", ['1'], 'may take the traffic of another stage'],
    ["shop(stage); new Stack(dev, 'x', { namespace: 'x-pr-1' })", ['1'], 'give the preview another id'],
    [
      "Stack.of(shop(stage)).patchApplication((it) => { it.spec.project = 'default'; })",
      ['1'],
      "out of the preview's project",
    ],
    [
      resource({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'shop-dev' } }),
      ['1'],
      'ConfigMap x: the namespace',
    ],
    [resource({ apiVersion: 'v1', kind: 'Namespace' }), ['1'], 'Namespace x: the namespace x is not'],
    [resource({ apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole' }), ['1'], 'is cluster-wide'],
    [resource({ apiVersion: 'v1', kind: 'ConfigMap', metadata: hook }), ['1'], 'is a delete hook'],
  ])('%s, with %j: %s', (stacks, args, text) => {
    project.write({ 'main.js': main(stacks) });
    const { status, stderr } = project.cli('preview', 'up', ...args);
    expect([status, stderr]).toEqual([1, expect.stringContaining(text)]);
    expect([stderr.includes('lib/src'), origin.git('branch', '--list', 'previews')]).toEqual([false, '']);
  });

  test.each([
    ['main', 'the stages follow the branch main'],
    ['work', 'the branch work of origin is not one of previews'],
  ])('the branch %s', (branch, text) => {
    origin.git('branch', '--force', 'work', 'main');
    project.write({ 'main.js': main('shop(stage)', `branch: '${branch}'`) });
    expect(project.cli('preview', 'up', '1')).toMatchObject({ status: 1, stderr: expect.stringContaining(text) });
    expect(origin.git('rev-parse', branch)).toBe(project.git('rev-parse', 'HEAD'));
  });

  test('a push that origin refuses', () => {
    project.write({ 'main.js': main('shop(stage)') });
    fs.writeFileSync(origin.path('hooks/pre-receive'), '#!/bin/sh\necho protected branch; exit 1\n', { mode: 0o755 });
    expect(project.cli('preview', 'up', '1')).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/origin refused the push[^]*protected branch/),
    });
  });
});
