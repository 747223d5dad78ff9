// What each release stored must open in every later one, and its program must still run.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { readPins } from '../src/assembly/pins';
import { describeWithProgram } from './support/optional';
import { Project, ROOT, filesIn, withOrigin } from './support/project';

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

/** A project with a release's program and what it stored. */
function projectOf(release) {
  const project = new Project(SETTINGS);
  fs.cpSync(path.join(FIXTURES, release), project.dir, { recursive: true });
  return project;
}

describeWithProgram('helm')('an upgrade', () => {
  test.each([
    ['release-1.0', 1],
    ['release-1.1', 0],
    ['release-1.2', 0],
  ])(
    'compiles and runs the program of %s, and plan asks only for the step of its %d autoscaled workloads',
    (release, autoscaled) => {
      const project = projectOf(release);
      project.commit();
      const { status, stderr } = project.cli('synth');
      expect(status === 0 || stderr).toBe(true);
      const { dangers } = JSON.parse(project.cli('plan', '--format', 'json').stdout);
      expect(dangers.map(({ fix }) => fix)).toEqual(
        Array(autoscaled).fill(expect.stringContaining('with replicas: null')),
      );
    },
  );
});

test.each([
  ['release-1.0', 'prod'],
  ['release-1.0', 'ocp'],
  ['release-1.1', 'prod'],
  ['release-1.1', 'ocp-prod'],
  ['release-1.2', 'live'],
])('the pins of %s for %s open whole', (release, stage) => {
  const folder = path.join(FIXTURES, release, 'pins');
  const { formatVersion, ...stored } = JSON.parse(fs.readFileSync(path.join(folder, `${stage}.json`), 'utf8'));
  expect(readPins(folder, stage)).toEqual({ images: {}, builds: {}, charts: {}, flags: {}, ...stored });
});

test.each([
  ['release-1.0', 'shop/deployment.worker.yaml', 'Deployment worker'],
  ['release-1.1', 'shop/deployment.web.yaml', 'Deployment web'],
])('the dist/ of %s is read by plan and graph', (release, file, title) => {
  const project = projectOf(release);
  project.commit();
  fs.rmSync(project.path('dist/manifests/prod', file));
  expect(project.cli('plan')).toMatchObject({ status: 2, stdout: expect.stringContaining(title) });
  expect(project.cli('graph', 'ocp/site')).toMatchObject({ status: 0, stdout: expect.stringContaining('site-build') });
});

test('the dist/ of release-1.2 is read by plan, graph and preview', () => {
  const project = projectOf('release-1.2');
  withOrigin(project);
  fs.rmSync(project.path('dist/manifests/prod/logs/deployment.shipper.yaml'));
  expect(project.cli('plan')).toMatchObject({ status: 2, stdout: expect.stringContaining('Deployment shipper') });
  expect(project.cli('graph', 'live', '--connections').stdout).toContain('store.example.com');
  expect(project.cli('preview', 'list')).toMatchObject({ status: 0, stderr: 'There are no previews.\n' });
});

test('the programs use every export', () => {
  const programs = Object.entries(filesIn(FIXTURES)).flatMap(([file, text]) => (file.endsWith('main.ts') ? text : []));
  const report = fs.readFileSync(path.join(ROOT, 'api.txt'), 'utf8');
  const exported = report.slice(0, report.indexOf('## Declarations')).match(/^\w+$/gm);
  expect(exported).toContain('WebApp');
  expect(exported.filter((name) => !new RegExp(`\\b${name}\\b`).test(programs.join()))).toEqual([]);
});
