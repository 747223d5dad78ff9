import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, EnvStage, Include, Resource, Stack, Worker } from '../../src';
import { manifestOf } from '../../src/testing';
import { annotated, claim, inWave, mounting, object, workload } from '../checks/warnings/fixtures';
import { argoCd, effectsIn, planStack } from '../plan/planning';
import { scratch } from '../support/project';
import { findingsOf, image, wavesOf } from '../support/stacks';

const hook = (events, manifest, weight = undefined) =>
  annotated(manifest, {
    'helm.sh/hook': events,
    'helm.sh/hook-delete-policy': 'before-hook-creation,hook-succeeded',
    'helm.sh/hook-weight': weight,
  });
const job = (name, { pod = {}, ...more } = {}) =>
  workload('Job', name, { pod: { restartPolicy: 'Never', ...pod }, ...more });
const web = (pod = {}) => workload('Deployment', 'web', { selector: { matchLabels: { app: 'web' } }, pod });
const data = claim('data', { accessModes: ['ReadWriteMany'], resources: { requests: { storage: '1Gi' } } });

function include(stack, manifests) {
  const file = path.join(scratch(), 'release.json');
  fs.writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items: manifests }));
  return new Include(stack, 'release', { path: file });
}

function stackWith(...manifests) {
  const stack = new Stack(new EnvStage(new App({ argoCd }), 'dev'), 'shop');
  include(stack, manifests);
  return stack;
}

test("a hook claim is an ordinary object that is kept, and the release's hooks still run in Helm's order", () => {
  const stack = stackWith(
    hook('pre-install,pre-upgrade', data, '-10'),
    hook('pre-install,pre-upgrade', object('ServiceAccount', 'migrate'), '-10'),
    hook(
      'pre-install,pre-upgrade',
      job('migrate', { pod: { ...mounting('data'), serviceAccountName: 'migrate' } }),
      '5',
    ),
    hook('pre-install', job('create-db'), '-5'),
    web(mounting('data')),
    hook('post-install,post-upgrade', job('warm')),
    hook('post-install', job('seed'), '1'),
  );
  expect(wavesOf(stack)).toEqual({
    'ServiceAccount migrate': -5,
    'Job create-db': -4,
    'PersistentVolumeClaim data': -3,
    'Job migrate': -3,
    'Deployment web': -2,
    'Job warm': -1,
    'Job seed': 0,
  });
  expect(manifestOf(stack, 'PersistentVolumeClaim', 'data').metadata.annotations).toEqual({
    'argocd.argoproj.io/sync-wave': '-3',
    'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
    'argocd.argoproj.io/compare-options': 'IgnoreExtraneous',
  });
  expect(manifestOf(stack, 'Job', 'migrate').metadata.annotations['argocd.argoproj.io/hook']).toBe('Sync');
  expect(findingsOf(stack)).toEqual([]);
});

test('an install Job is created once, under one name and with no TTL, and its spec is never applied again', () => {
  const seed = { ...job('', { ttlSecondsAfterFinished: 60 }), metadata: { generateName: 'seed-' } };
  const stack = stackWith(web(), hook('post-install', seed));
  const { metadata, spec } = manifestOf(stack, 'Job', 'seed');
  expect([metadata.annotations, spec.ttlSecondsAfterFinished]).toEqual([
    { 'cdk8s-stages/created-once': 'true' },
    undefined,
  ]);
  const { manifest } = stack.stage.app.render().objects.find(({ file }) => file === 'applications/dev/shop.yaml');
  expect(manifest.spec.ignoreDifferences).toEqual([
    { group: 'batch', kind: 'Job', name: 'seed', namespace: 'shop-dev', jqPathExpressions: ['.spec'] },
  ]);
  expect(manifest.spec.syncPolicy.syncOptions).toContain('RespectIgnoreDifferences=true');
});

test('plan neither runs nor refuses an install Job whose image changes', () => {
  const plan = planStack((stack, first) => {
    const container = { image: `app:${first ? 1 : 2}` };
    include(stack, [hook('pre-install', job('seed', { container })), object('ConfigMap', 'c', { data: container })]);
  });
  expect([plan.stacks.length, effectsIn(plan), plan.dangers]).toEqual([1, [], []]);
});

test.each([
  ['hooks that all run at each upgrade', hook('pre-install,pre-upgrade', job('j'), '3')],
  ['a delete hook', hook('pre-delete', job('j'))],
  [
    "a hook with Argo CD's own annotation",
    annotated(hook('pre-install', job('j')), { 'argocd.argoproj.io/hook': 'PreSync' }),
  ],
])('%s stay as they are', (_, manifest) => {
  expect(manifestOf(stackWith(web(), manifest), 'Job', 'j').metadata.annotations).toEqual(
    manifest.metadata.annotations,
  );
});

test("one release's hooks hold back no other, and objects written in code count as a release", () => {
  const stack = stackWith(web(), hook('pre-install', job('included')));
  new Resource(stack, 'own', hook('post-install', job('own')));
  new Worker(stack, 'worker', { image });
  expect(wavesOf(stack)).toEqual({ 'Job included': -1, 'Deployment worker': -1, 'Deployment web': 0, 'Job own': 0 });
});

test("what a hook with Argo CD's own PreSync needs stays in that phase", () => {
  const own = annotated(job('own', { pod: { serviceAccountName: 'setup' } }), { 'argocd.argoproj.io/hook': 'PreSync' });
  const stack = stackWith(web(), hook('pre-install', object('ServiceAccount', 'setup')), hook('pre-install', own));
  expect(findingsOf(stack)).toEqual([]);
});

test('a wave that ordered a hook within its phase does not contradict those of the release', () => {
  const stack = stackWith(inWave(5, web()), inWave(1, hook('post-install', job('seed'))));
  expect([wavesOf(stack), findingsOf(stack)]).toEqual([{ 'Deployment web': 5, 'Job seed': 6 }, []]);
});

test('an install Job whose name changes with the version is a danger', () => {
  const plan = planStack((stack, first) => include(stack, [hook('post-install', job(`seed-${first ? 1 : 2}`))]));
  expect(plan.dangers).toMatchObject([
    { name: 'seed-1', message: expect.stringContaining('Job seed-2 takes its place') },
  ]);
});
