import { affectsSync, useOf } from '../../src/assembly/directory';
import { MARKER } from '../../src/assembly/files';
import { readStage } from '../../src/model/read-stage';
import { makePlan } from '../../src/plan/plan';
import { Project } from '../support/project';

const application = (directory) => ({ apiVersion: '', kind: '', metadata: {}, spec: { source: { directory } } });
const yaml = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;

test.each([
  ['a.yml', undefined, 'manifests'],
  ['a.jsonnet', undefined, 'jsonnet'],
  ['README.md', undefined, undefined],
  ['more/a.yaml', undefined, undefined],
  ['more/a.yaml', { recurse: true }, 'manifests'],
  ['Kustomization', undefined, 'tool'],
  ['more/Chart.yaml', undefined, undefined],
  ['Chart.yaml', { recurse: true }, 'manifests'],
  ['more/a.yaml', { recurse: true, include: '*.yaml' }, 'manifests'],
  ['a.json', { include: '{*.yml,*.yaml}' }, undefined],
  ['a-1.yml', { include: '{*.yaml,[a-c]-?.yml}' }, 'manifests'],
  ['a.yaml', { include: '*.yaml', exclude: '[!b].*' }, undefined],
  ['axyaml.json', { exclude: 'a.yaml*' }, 'manifests'],
])('Argo CD takes %s, under the settings %j, as %s', (file, directory, use) => {
  expect(useOf(file, application(directory))).toBe(use);
});

test.each([
  ['a.yml', yaml('a'), true],
  ['a.yml', `# +argocd:skip-file-rendering\n${yaml('a')}`, false],
  ['values.yaml', 'replicas: 2\n', false],
  ['values.json', '{ "replicas": 2 }', true],
])('whether %s with %j affects a sync is %s', (file, text, affects) => {
  expect(affectsSync(file, Buffer.from(text))).toBe(affects);
});

function projectWith(files: Record<string, string>) {
  const index = { stages: [{ name: 'dev', stacks: [{ name: 'shop', namespace: 'shop' }] }] };
  const project = new Project({ 'dist/index.json': JSON.stringify(index) });
  project.git('init');
  for (const [file, text] of Object.entries(files)) project.write({ [`dist/manifests/dev/shop/${file}`]: text });
  return project;
}

test('plan, graph and deploy find the same objects in a folder', () => {
  const dist = projectWith({
    'a.yml': `${yaml('a')}---\n${yaml('b')}`,
    'c.json': JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'c' } }),
    'again.yaml': yaml('a'),
    'skipped.yaml': `# +argocd:skip-file-rendering\n${yaml('skipped')}`,
    'values.yaml': 'replicas: 2\n',
    'more/deep.yaml': yaml('deep'),
  }).path('dist');
  const read = readStage(dist, 'dev').stacks[0].manifests.map(({ metadata }) => metadata);
  expect(read).toEqual(['a', 'b', 'c'].map((name) => ({ name, namespace: 'shop' })));
  expect(makePlan(dist, 'HEAD').stacks[0].objects).toMatchObject(read);
});

test.each([
  ['kustomization.yaml', 'resources: []\n', /with Kustomize or Helm; move it/],
  ['configmap.a.yaml', `# ${MARKER}\napiVersion: v1\n`, /configmap.a.yaml holds no Kubernetes object/],
])('a folder with a %s that deploy cannot follow is an error', (file, text, message) => {
  expect(() => readStage(projectWith({ [file]: text }).path('dist'), 'dev')).toThrow(message);
});
