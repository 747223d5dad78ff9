// What each release stored, and a program against its API, must mean the same to every later one.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { isPlumbing, partOf } from '../src/assembly/annotations';
import { readIndex, readStage } from '../src/assembly/read';
import { listOf } from '../src/k8s/manifest';
import { builtInKind } from '../src/kinds';
import { PRUNE_LAST, SKIP_DRY_RUN, SYNC_OPTIONS } from '../src/model/applications';
import { WAVE } from '../src/model/hooks';
import { goesFirst } from '../src/order/awaited';
import { describeWithProgram } from './support/optional';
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

const annotationsOf = (manifest) => manifest.metadata.annotations ?? {};

/** Each thing that an upgrade from 1.0 may change in an object, as an edit that takes it out of the comparison. */
const ALLOWED = {
  "our hooks' scripts, images and CPU": (manifest) => {
    if (!isPlumbing(manifest) || manifest.kind !== 'Job') return;
    for (const container of manifest.spec.template.spec.containers) {
      Object.assign(container, { command: [], image: '' });
      for (const bound of ['requests', 'limits']) delete container.resources[bound].cpu;
    }
  },
  "the wave of a wait's account, and of what goes first with it": (manifest) =>
    goesFirst(manifest) && delete annotationsOf(manifest)[WAVE],
  'the digest of our hooks': (manifest) => partOf(manifest) === 'digest' && delete manifest.data.hooks,
  'the input of a wait for a stack, but for what it waits for': (manifest) => {
    if (partOf(manifest) !== 'stack-wait') return;
    const [container] = manifest.spec.template.spec.containers;
    container.env = container.env.filter(({ name }) => ['NAMESPACE', 'NAME', 'VALUE'].includes(name));
  },
  "a wait's right to see that a stack has started, and a build hook's to see events and cancel a build": (manifest) => {
    if (partOf(manifest) !== 'rights' || !manifest.rules) return;
    manifest.rules = manifest.rules
      .filter(({ verbs, resources }) => !['list events', 'update builds'].includes(`${verbs} ${resources}`))
      .map((rule) => ({ ...rule, resourceNames: rule.resourceNames?.filter((name) => !name.endsWith('-started')) }));
  },
  'the wave of a custom resource that nothing needs': (manifest) =>
    builtInKind(manifest).operated && delete annotationsOf(manifest)[WAVE],
  'the sync options PruneLast and SkipDryRunOnMissingResource': (manifest) => {
    const options = listOf(manifest, SYNC_OPTIONS).filter((option) => option !== PRUNE_LAST && option !== SKIP_DRY_RUN);
    manifest.metadata.annotations = { ...annotationsOf(manifest), [SYNC_OPTIONS]: options.join() };
  },
};

/** The stages of a dist/, without what an upgrade may change. */
function promisedOf(dist) {
  const stages = readIndex(dist).map(({ name }) => readStage(dist, name));
  for (const stack of stages.flatMap(({ stacks }) => stacks)) {
    // A stack that waits, and any on OpenShift, retries more often and with the newest commit.
    delete stack.application?.spec.syncPolicy.retry;
    // A stack that others wait for has gained a ConfigMap that says when its sync starts.
    stack.manifests = stack.manifests.filter((manifest) => partOf(manifest) !== 'start');
    for (const manifest of stack.manifests) for (const allow of Object.values(ALLOWED)) allow(manifest);
  }
  return stages;
}

const filesOf = (dist) => Object.keys(filesIn(dist)).filter((file) => !file.endsWith('-started.yaml'));

/** A project with a release's program and what it stored. */
function projectOf(release) {
  const project = new Project(SETTINGS);
  fs.cpSync(path.join(FIXTURES, release), project.dir, { recursive: true });
  return project;
}

test('the program of 1.0 compiles, and renders the same over its own dist/', () => {
  const [project, stored] = [projectOf('release-1.0'), path.join(FIXTURES, 'release-1.0/dist')];
  expect(project.cli('synth')).toMatchObject({ status: 0, stderr: expect.any(String) });
  expect(filesOf(project.path('dist'))).toEqual(filesOf(stored));
  expect(promisedOf(project.path('dist'))).toEqual(promisedOf(stored));
});

describeWithProgram('helm')('with a pinned chart', () => {
  test('the program of 1.1 compiles, and renders every byte of its dist/ with no finding', () => {
    expect(projectOf('release-1.1').cli('synth', '--check', '--strict')).toMatchObject({ status: 0, stderr: '' });
  });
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

test('the programs use every export', () => {
  const programs = Object.entries(filesIn(FIXTURES)).flatMap(([file, text]) => (file.endsWith('main.ts') ? text : []));
  const report = fs.readFileSync(path.join(ROOT, 'api.txt'), 'utf8');
  const exported = report.slice(0, report.indexOf('## Declarations')).match(/^\w+$/gm);
  expect(exported).toContain('WebApp');
  expect(exported.filter((name) => !new RegExp(`\\b${name}\\b`).test(programs.join()))).toEqual([]);
});
