import * as fs from 'node:fs';
import * as path from 'node:path';
import { pathToFileURL } from 'node:url';
import { App, Config, EnvStage, Stack } from '../../src';
import { makePlan } from '../../src/plan/plan';
import { Project, scratch } from '../support/project';
import { actionsIn } from './planning';

const INDEX = JSON.stringify({ stages: [{ name: 'dev', stacks: [{ name: 'shop', namespace: 'shop' }] }] });
const configMap = (name, value = 'one') =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  text: |\n    ${value}\n`;

/** A repository with the ConfigMaps a and b in dev/shop. */
function repository(dist = 'dist', { commit = true } = {}) {
  const project = new Project({ [`${dist}/index.json`]: INDEX });
  const write = (file, text) => project.write({ [`${dist}/manifests/dev/shop/${file}`]: text });
  const place = (file) => project.path(dist, 'manifests/dev/shop', file);
  for (const name of ['a', 'b']) write(`${name}.yaml`, configMap(name));
  if (commit) project.commit();
  return { project, write, place, plan: (base = 'HEAD') => makePlan(project.path(dist), base) };
}

test('changes count whether they are committed, staged, untracked or ignored', () => {
  const { project, write, place, plan } = repository('teams/[pay] é/dist');
  write('a.yaml', configMap('a', 'two'));
  project.commit();
  write('staged.yaml', configMap('staged'));
  project.git('add', '-A');
  fs.rmSync(place('b.yaml'));
  write('untracked.yaml', configMap('untracked'));
  write('ignored.yaml', configMap('ignored'));
  project.write({ '.git/info/exclude': 'ignored.yaml\n' });
  expect(actionsIn(plan('HEAD~1')).map((line) => line.replace('ConfigMap ', ''))).toEqual([
    'create ignored',
    'create staged',
    'create untracked',
    'change a',
    'prune b',
  ]);
  expect(plan().notes).toEqual([expect.stringMatching(/git ignores .*ignored\.yaml/)]);
});

test('another file name, other line ends or leaving the index is no change', () => {
  const { project, write, place, plan } = repository();
  fs.renameSync(place('a.yaml'), place('renamed.yml'));
  write('b.yaml', `\uFEFF${configMap('b').replaceAll('\n', '\r\n')}`);
  project.git('rm', '-r', '-q', '--cached', 'dist');
  expect(plan()).toMatchObject({ stacks: [], notes: [] });
});

test('a CRLF checkout shows only the real change', () => {
  const { project, write, place, plan } = repository();
  project.git('config', 'core.autocrlf', 'true');
  project.git('config', 'core.safecrlf', 'false');
  fs.rmSync(place(''), { recursive: true });
  project.git('checkout', '--', 'dist');
  expect(fs.readFileSync(place('a.yaml'), 'utf8')).toContain('\r\n');
  write('b.yaml', configMap('b', 'two').replaceAll('\n', '\r\n'));
  expect(plan().stacks[0].objects).toMatchObject([{ name: 'b', fields: [{ before: 'one\n', after: 'two\n' }] }]);
});

test('files written by hand count as they do for Argo CD', () => {
  const { write, plan } = repository();
  write('two.yml', `${configMap('c')}---\n${configMap('d')}`);
  write('e.json', JSON.stringify({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'e' } }));
  write('values.yaml', 'replicas: 3\n');
  write('NOTES.md', configMap('notes'));
  write('nested/f.yaml', configMap('f'));
  write('off.yaml', `# +argocd:skip-file-rendering\n${configMap('off')}`);
  expect(plan().stacks[0].objects.map(({ namespace, name }) => [namespace, name])).toEqual([
    ['shop', 'c'],
    ['shop', 'd'],
    [undefined, 'e'],
  ]);
});

test('a broken file is an error, but not once it is only in the base', () => {
  const { project, write, plan } = repository();
  write('a.yaml', `${configMap('a')}[\n`);
  expect(() => plan()).toThrow(/a\.yaml:\d+: /);
  project.commit();
  write('a.yaml', configMap('a'));
  expect(plan().notes).toEqual([expect.stringContaining("the base's cannot be read")]);
});

test('before the first commit, everything is new', () => {
  const { project, plan } = repository('dist', { commit: false });
  expect(() => plan()).toThrow('in no git repository');
  project.git('init', '-q');
  project.git('add', 'dist/manifests/dev/shop/a.yaml');
  expect(plan().base.commit).toBeNull();
  expect(actionsIn(plan())).toEqual(['create ConfigMap a', 'create ConfigMap b']);
  expect(() => plan('main')).toThrow('the repository has none yet');
});

test('a dist/ that is gone is pointed out, and one that never was is an error', () => {
  const { project, plan } = repository();
  fs.rmSync(project.path('dist'), { recursive: true });
  expect(actionsIn(plan())).toEqual(['orphan ConfigMap a', 'orphan ConfigMap b']);
  expect(plan().notes).toEqual([expect.stringContaining('index.json is gone')]);
  expect(() => makePlan(project.path('dsit'), 'HEAD')).toThrow('run "cdk8s-stages synth"');
});

test('a revision that git lacks comes with the cause', () => {
  const { project, plan } = repository();
  project.commit();
  project.git('branch', 'live');
  for (const revision of ['nope', '--all', 'HEAD:dist', '^HEAD'])
    expect(() => plan(revision)).toThrow(`git knows no commit "${revision}";`);

  const clone = (...flags) => {
    const folder = scratch();
    project.git('clone', '-q', ...flags, pathToFileURL(project.dir).href, folder);
    return path.join(folder, 'dist');
  };
  expect(() => makePlan(clone('--depth=1'), 'HEAD~1')).toThrow(/shallow.*fetch-depth: 0/);
  expect(() => makePlan(clone(), 'live')).toThrow('did you mean --base origin/live?');
});

test('a base that has moved on is pointed out', () => {
  const { project, write, plan } = repository();
  project.git('branch', 'feature');
  write('c.yaml', configMap('c'));
  project.commit();
  project.git('checkout', '-q', 'feature');
  expect(plan('main').notes).toEqual([expect.stringContaining('git merge-base main HEAD')]);
});

test('a merge conflict in dist/ is named, with the way out', () => {
  const { write, plan } = repository();
  write('a.yaml', `<<<<<<< HEAD\n${configMap('a')}=======\n${configMap('a', 'two')}>>>>>>> other\n`);
  expect(plan).toThrow(/a\.yaml:1: a merge conflict; .*"cdk8s-stages synth"/);
});

test('a new name for the App deletes nothing, and the plan says how to replace the app of apps', () => {
  const project = new Project();
  const synth = (name) => {
    const app = new App({ name, outdir: project.path('dist'), argoCd: { repoUrl: 'https://git.example.com/a/infra' } });
    new Config(new Stack(new EnvStage(app, 'prod'), 'shop'), 'flags', { data: { a: 'b' } });
    app.synth();
  };
  const planFor = (name) => {
    project.commit();
    synth(name);
    return makePlan(project.path('dist'), 'HEAD');
  };
  synth(undefined);
  expect(planFor('team-a')).toMatchObject({
    dangers: [],
    stacks: [],
    notes: [
      expect.stringMatching(
        /is now team-a-prod-apps.*if a-infra-prod-apps has this repository's URL and no finalizer.*"kubectl delete applications.argoproj.io a-infra-prod-apps -n argocd".*"kubectl annotate -f .*applications.prod argocd.argoproj.io\/tracking-id-"; then run "kubectl apply/,
      ),
    ],
  });
  expect(planFor('team-b').notes.at(-1)).toMatch(/no longer named team-a.*--take-over/);
});
