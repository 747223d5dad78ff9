// What each release stored, and a program against its API, must mean the same to every later one.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { isPlumbing, partOf } from '../src/assembly/annotations';
import { readIndex, readStage } from '../src/assembly/read';
import { Project, ROOT, filesIn } from './support/project';

const FIXTURES = path.join(__dirname, 'fixtures');
const SETTINGS = {
  'cdk8s.yaml': 'app: node -r cdk8s-stages/register main.ts\n',
  'package.json': '{}',
  'tsconfig.json': JSON.stringify({
    compilerOptions: {
      strict: true,
      module: 'node16',
      target: 'ES2022',
      lib: ['ES2022'],
      types: ['node'],
      skipLibCheck: true,
    },
    files: ['main.ts'],
  }),
};

/** The stages of a dist/, without what an upgrade may change: the scripts and images of our hooks, and their digest. */
function promisedOf(dist) {
  const stages = readIndex(dist).map(({ name }) => readStage(dist, name));
  for (const manifest of stages.flatMap(({ stacks }) => stacks.flatMap(({ manifests }) => manifests))) {
    if (partOf(manifest) === 'digest') delete manifest.data.hooks;
    if (!isPlumbing(manifest) || manifest.kind !== 'Job') continue;
    for (const container of manifest.spec.template.spec.containers)
      Object.assign(container, { command: [], image: '' });
  }
  return stages;
}

describe.each(fs.readdirSync(FIXTURES).filter((name) => name.startsWith('release-')))('%s', (release) => {
  const stored = path.join(FIXTURES, release);

  test('compiles, and renders the same over its own dist/', () => {
    const project = new Project({ ...filesIn(stored), ...SETTINGS });
    expect(project.cli('synth')).toMatchObject({ status: 0, stderr: expect.any(String) });
    expect(Object.keys(filesIn(project.path('dist')))).toEqual(Object.keys(filesIn(path.join(stored, 'dist'))));
    expect(promisedOf(project.path('dist'))).toEqual(promisedOf(path.join(stored, 'dist')));
  });

  test('is read by plan and graph', () => {
    const project = new Project(filesIn(stored));
    project.commit();
    fs.rmSync(project.path('dist/manifests/prod/shop/deployment.worker.yaml'));
    expect(project.cli('plan')).toMatchObject({ status: 2, stdout: expect.stringContaining('Deployment worker') });
    expect(project.cli('graph', 'ocp/site')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('site-build'),
    });
  });
});

test('the programs use every export', () => {
  const programs = Object.entries(filesIn(FIXTURES)).flatMap(([file, text]) => (file.endsWith('main.ts') ? text : []));
  const report = fs.readFileSync(path.join(ROOT, 'api.txt'), 'utf8');
  const exported = report.slice(0, report.indexOf('## Declarations')).match(/^\w+$/gm);
  expect(exported).toContain('WebApp');
  expect(exported.filter((name) => !new RegExp(`\\b${name}\\b`).test(programs.join()))).toEqual([]);
});
