import { App, DockerBuild, EnvStage, S2IBuild, Stack, Wait, Worker, existingSecret } from '../../src';
import { manifestOf } from '../../src/testing';
import { writePins } from '../support/pins';
import { Project, scratch } from '../support/project';
import { errorsOf, findingsOf, wavesOf } from '../support/stacks';

const COMMIT = '1'.repeat(40);
const TAG = '0123456789ab';
const DIGEST = `sha256:${'d'.repeat(64)}`;
const source = { url: 'https://git.example.com/site.git', ref: COMMIT };
const output = { repository: 'registry.example.com/team/site', pushSecret: existingSecret('push') };
const ELSEWHERE = { platform: 'kubernetes', cluster: { name: 'edge' } };

function site(stage, props) {
  const stack = new Stack(stage, 'site');
  const build = new S2IBuild(stack, 'site', { builder: 'registry.example.com/nginx:1', source, ...props });
  build.buildConfig.patch(({ spec }) => (spec.nodeSelector = { pool: 'builds' }));
  new Worker(stack, 'worker', { image: build.image });
  return stack;
}

/** The promoted stage's stack is defined first, since the order must not matter. */
function stages({ prod = {}, props = {}, devProps = props, pin = { tag: TAG }, define = site } = {}) {
  const pinsDir = scratch();
  writePins(pinsDir, 'prod', { images: {}, builds: { 'site/site': { ref: 'main', commit: COMMIT, ...pin } } });
  const app = new App({ pinsDir });
  const dev = new EnvStage(app, 'dev', { platform: 'openshift' });
  const target = define(new EnvStage(app, 'prod', { platform: 'openshift', buildsFrom: dev, ...prod }), props);
  return { prod: target, dev: define(dev, devProps) };
}

const imageOf = (stack) => manifestOf(stack, 'Deployment', 'worker').spec.template.spec.containers[0].image;

test('within a cluster, the stage has a stream and a hook but no BuildConfig, and all in its own namespace', () => {
  const { prod } = stages();
  expect(wavesOf(prod)).toMatchObject({ 'ImageStream site': -2, 'Job site-build': -1, 'Deployment worker': 0 });
  expect(Object.keys(wavesOf(prod)).filter((title) => /BuildConfig|-builder/.test(title))).toEqual([]);
  expect(new Set(prod.toJson().map(({ metadata }) => metadata.namespace))).toEqual(new Set(['site-prod']));
  expect(imageOf(prod)).toBe(`image-registry.openshift-image-registry.svc:5000/site-prod/site:${TAG}`);
  expect(findingsOf(prod)).toEqual([]);
});

test.each([{}, { output }])('a verified image is run by its digest, after its hook, with %j', (props) => {
  const { prod } = stages({ props, pin: { tag: TAG, digest: DIGEST } });
  expect(imageOf(prod)).toMatch(new RegExp(`/site:${TAG}@${DIGEST}$`));
  expect(wavesOf(prod)).toMatchObject({ 'Job site-build': -1, 'Deployment worker': 0 });
  expect(findingsOf(prod)).toEqual([]);
});

test("a Wait for a verified image's tag comes after the hook that makes it", () => {
  const { prod } = stages({ pin: { tag: TAG, digest: DIGEST } });
  new Wait(prod, 'ready', { imageStreamTag: `site:${TAG}` });
  expect(wavesOf(prod)['Job ready']).toBeGreaterThan(wavesOf(prod)['Job site-build']);
});

test('that stream may hold the last copy of an image, so neither a prune nor a cascade deletes it', () => {
  const { annotations } = manifestOf(stages().prod, 'ImageStream', 'site').metadata;
  expect(annotations['argocd.argoproj.io/sync-options']).toBe('Prune=false,Delete=false');
});

test("the source's stack lets that hook read one stream, and nothing else", () => {
  const { dev } = stages();
  expect(manifestOf(dev, 'Role', 'site-to-prod').rules).toEqual(
    ['imagestreams', 'imagestreams/layers'].map((resource) => ({
      apiGroups: ['image.openshift.io'],
      resources: [resource],
      resourceNames: ['site'],
      verbs: ['get'],
    })),
  );
  expect(manifestOf(dev, 'RoleBinding', 'site-to-prod').subjects).toEqual([
    { kind: 'ServiceAccount', name: 'site-build', namespace: 'site-prod' },
  ]);
});

test.each([{}, { output }])('an edit to what is built changes nothing in the promoted stage, with %j', (props) => {
  const edited = { ...props, builder: 'registry.example.com/nginx:2', env: { A: 1 } };
  expect(stages({ props: edited }).prod.toJson()).toEqual(stages({ props }).prod.toJson());
});

test("with output, plain Kubernetes runs the registry's image after a hook that has no rights", () => {
  const workloadDefaults = { imagePullSecrets: ['pull'] };
  const { prod } = stages({ prod: { ...ELSEWHERE, workloadDefaults, existing: ['Secret/pull'] }, props: { output } });
  expect(imageOf(prod)).toBe(`${output.repository}:${TAG}`);
  expect(wavesOf(prod)).toMatchObject({ 'Job site-build': -1, 'Deployment worker': 0 });
  expect(prod.toJson().filter(({ apiVersion }) => /openshift|rbac/.test(apiVersion))).toEqual([]);
  const pod = manifestOf(prod, 'Job', 'site-build').spec.template.spec;
  expect(pod.automountServiceAccountToken).toBe(false);
  expect(pod.volumes.flatMap(({ secret }) => secret?.secretName ?? [])).toEqual(['pull', 'push']);
  expect(findingsOf(prod)).toEqual([]);
});

test('an image that only another build reads stays on its cluster, and needs no pin', () => {
  const define = (stage) => {
    const stack = new Stack(stage, 'site');
    const base = new DockerBuild(stack, 'base', { source });
    new Worker(stack, 'worker', { image: new DockerBuild(stack, 'site', { source, from: base.image, output }).image });
    return stack;
  };
  const { prod } = stages({ prod: ELSEWHERE, define });
  expect(Object.keys(wavesOf(prod)).filter((title) => title.includes('base'))).toEqual([]);
  expect(findingsOf(prod)).toEqual([]);
});

test.each([
  [{ pin: {} }, 'run "npx cdk8s-stages promote dev prod"'],
  [{ prod: ELSEWHERE }, 'give the build output'],
  [{ prod: { cluster: { name: 'other' } } }, 'give the build output'],
  [{ devProps: { start: 'triggers' } }, "give it start: 'hook' there"],
  [{ devProps: { name: 'other' } }, 'which has no build site/site'],
  [{ devProps: { output } }, 'give both the same output'],
  [
    { pin: { tag: TAG, output: 'ImageStream' }, props: { output } },
    'promoted in ImageStream and may never reach registry',
  ],
  [{ pin: { tag: TAG, output: output.repository } }, 'may never reach ImageStream; run "npx cdk8s-stages promote'],
  [{ pin: { tag: TAG, output: 'old.example.com/site' }, props: { output } }, 'promoted in old.example.com/site'],
  [{ prod: { buildsFrom: 'dev' } }, 'buildsFrom takes an EnvStage'],
])('%j is refused: %s', (options, message) => {
  expect(errorsOf(stages(options).prod)).toEqual([expect.stringContaining(message)]);
});

test('two new stages are promoted to one after the other, also for a new output, and `pin` leaves their tags alone', () => {
  const project = new Project({
    'more.json': '{}',
    'main.js': `
      const { App, EnvStage, Stack, S2IBuild } = require('cdk8s-stages');
      const app = new App();
      let buildsFrom;
      for (const name of ['dev', 'qa', 'prod']) {
        buildsFrom = new EnvStage(app, name, { platform: 'openshift', buildsFrom });
        new S2IBuild(new Stack(buildsFrom, 'site'), 'site', { builder: 'nginx:1', source: ${JSON.stringify(source)}, ...require('./more.json') });
      }
      app.synth();`,
  });
  project.commit();
  expect(project.cli('promote', 'dev', 'qa')).toMatchObject({ status: 1, stderr: expect.stringContaining('are kept') });
  const promoted = project.cli('promote', 'qa', 'prod');
  expect(promoted).toMatchObject({ status: 0 });
  const pins = project.read('pins/prod.json');
  const { tag } = JSON.parse(pins).builds['site/site'];
  expect(project.read('dist/manifests/dev/site/buildconfig.site.yaml')).toContain(`site:${tag}`);
  expect(project.cli('pin', 'prod')).toMatchObject({ status: 0, stdout: expect.stringContaining(`image ${tag}`) });
  expect(project.read('pins/prod.json')).toBe(pins);

  project.write({ 'more.json': JSON.stringify({ output: { repository: output.repository } }) });
  expect(project.cli('promote', 'dev', 'qa')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(
      /prod runs tag \w+ of build site\/site, which was promoted in ImageStream[^]*are kept/,
    ),
  });
  expect(project.cli('promote', 'qa', 'prod')).toMatchObject({ status: 0 });
  expect(JSON.parse(project.read('pins/prod.json')).builds['site/site'].output).toBe(output.repository);
});

describe('a build with no promoted image', () => {
  test.each([
    ['another OpenShift cluster', { prod: { cluster: { name: 'p' } } }, 'cannot pull from there'],
    ['a Kubernetes cluster', { prod: ELSEWHERE }, 'cannot pull from there'],
    ['no pin', { pin: {} }, 'has been promoted'],
    ['no pin and a registry', { pin: {}, prod: ELSEWHERE, props: { output } }, 'has been promoted'],
  ])('gives only its error with %s', (_, options, text) => {
    const { prod } = stages(options as never);
    expect(findingsOf(prod)).toMatchObject([{ severity: 'error', message: expect.stringContaining(text) }]);
  });

  test('asks for an output if a workload runs an image that another build reads too', () => {
    const define = (stage) => {
      const stack = new Stack(stage, 'site');
      const base = new S2IBuild(stack, 'base', { builder: 'registry.example.com/nginx:1', source });
      new S2IBuild(stack, 'site', { builder: base.image, source, output });
      new Worker(stack, 'worker', { image: base.image });
      return stack;
    };
    expect(findingsOf(stages({ prod: ELSEWHERE, define }).prod)).toMatchObject([
      { check: 'foreign-image', message: expect.stringMatching(/^the image of build base .*give the build output/) },
    ]);
  });
});
