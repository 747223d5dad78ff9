import * as path from 'node:path';
import { readIndex, readStage } from '../../../src/model/read-stage';
import {
  APP_IMAGE,
  ArgoApp,
  GitOpsProject,
  command,
  deleteAfterAll,
  get,
  lastRun,
  kubectl,
  patch,
  unique,
  until,
} from '../support';

const id = unique('p');

// One app in two versions. Each stack is one way for an object to leave git, or to change.
const app = (url, first) => `
const { App, Claim, Config, EnvStage, Resource, Stack, Task, Worker } = require('cdk8s-stages');
const first = ${first};
const app = new App({ argoCd: { repoUrl: '${url}' } });
const main = new EnvStage(app, '${id}');
const image = '${APP_IMAGE}';
const options = (text) => ({ 'argocd.argoproj.io/sync-options': text });
const config = (stack, name, annotations) => new Config(stack, name, { data: { name }, annotations });
function stack(name, props, stage = main) {
  const made = new Stack(stage, name, props);
  config(made, 'stays');
  return made;
}

const plain = stack('plain');
new Worker(plain, first ? 'old-name' : 'new-name', { image, replicas: 0 });
if (first) {
  config(plain, 'goes');
  config(plain, 'marked', options('Prune=false'));
  config(plain, 'marked-for-deletion-only', options('Delete=false'));
  new Claim(plain, 'data', { size: '1Gi' });
}

const hooks = stack('hooks');
if (first) new Task(hooks, 'migrate', { image, command: ['true'] });
new Task(hooks, 'seed', { image, command: ['echo', String(first)], run: 'on-change' });

const cautious = stack('cautious', { argoCd: { prune: false } });
if (first) config(cautious, 'goes');

const relabelled = stack('relabelled', { argoCd: { name: '${id}-' + (first ? 'before' : 'after') } });
if (first) config(relabelled, 'goes');

const farewell = stack('farewell', { argoCd: { name: '${id}-' + (first ? 'hello' : 'goodbye') } });
config(farewell, 'sweep', { 'argocd.argoproj.io/hook': 'PostDelete' });

const [giver, taker] = [stack('giver'), new Stack(main, 'taker', { namespace: 'giver-${id}' })];
config(taker, 'own');
config(first ? giver : taker, 'handed', options('Prune=false'));

const emptied = new Stack(main, 'emptied');
if (first) config(emptied, 'goes');
const annotations = { 'argocd.argoproj.io/hook': 'PostSync' };
const hookOnly = new Stack(main, 'hook-only');
new Resource(hookOnly, 'hook', { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'hook', annotations } });
if (first) config(hookOnly, 'goes');

const landlord = stack('landlord');
if (first) {
  const [name, annotations] = ['leased-${id}', options('Prune=true')];
  new Resource(landlord, 'space', { apiVersion: 'v1', kind: 'Namespace', metadata: { name, annotations } });
  const metadata = { name: 'tenant', namespace: name, annotations: options('Prune=false') };
  new Resource(landlord, 'tenant', { apiVersion: 'v1', kind: 'ConfigMap', metadata });
}

const selector = { app: first ? 'one' : 'two' };
for (const [name, text] of [['selector'], ['replace', 'Replace=true'], ['force', 'Force=true'], ['both', 'Force=true,Replace=true']]) {
  const props = { image, replicas: 0, selector, annotations: text && options(text) };
  new Worker(stack(name, { argoCd: { retries: 0 } }), 'worker', props);
}

const unpruned = new EnvStage(app, '${id}-unpruned', { argoCd: { prune: false, cascadeDelete: true } });
stack('other', {}, unpruned);
if (first) {
  stack('removed');
  const cascaded = stack('cascaded', { argoCd: { cascadeDelete: true } });
  config(cascaded, 'marked', options('Delete=false'));
  config(cascaded, 'marked-for-pruning-only', options('Prune=false'));
  stack('removed', {}, unpruned);
  const gone = new EnvStage(app, '${id}-gone');
  stack('removed', { argoCd: { cascadeDelete: true } }, gone);
  const running = new Stack(gone, 'running');
  new Worker(running, 'worker', { image, command: ['sleep', '3600'], terminationGracePeriodSeconds: 1 });
  new Claim(running, 'data', { size: '1Gi' });
}
app.synth();
`;

const project = new GitOpsProject();
const keyOf = ({ stage, stack }, kind, name) => `${stage.replace(id, 'p')}/${stack} ${kind} ${name.replace(id, 'p')}`;
const uidOf = async ({ kind, metadata: { name, namespace, labels } }) =>
  (await (name ? get(kind, name, namespace) : lastRun(namespace, labels['cdk8s-stages/hook'])))?.metadata.uid;

function readDist() {
  const dist = project.path('dist');
  const stages = readIndex(dist).map(({ name }) => readStage(dist, name));
  const stacks = stages.flatMap((stage) =>
    stage.stacks.map((stack) => ({ ...stack, stage: stage.name, stack: stack.name })),
  );
  const argoApp = ({ metadata }) => new ArgoApp(metadata.name);
  return {
    parents: stages.map(({ bootstrap }) => argoApp(bootstrap)),
    children: stacks.flatMap(({ application }) => (application ? argoApp(application) : [])),
    objects: stacks.flatMap((stack) =>
      [...stack.manifests.filter(({ metadata }) => metadata.name !== 'sweep'), stack.application].map((manifest) => ({
        key: keyOf(stack, manifest.kind, manifest.metadata.name ?? `${manifest.metadata.generateName}*`),
        manifest,
      })),
    ),
  };
}

/** Has each Application look at git, and waits until it has done all that it means to. */
const settle = (apps: ArgoApp[]) =>
  Promise.all(
    apps.map(async (app) => {
      await app.refresh();
      await app.until('its sync to end', ({ operation }) => !operation);
    }),
  );

const follow = (apps: ArgoApp[], targetRevision: string) =>
  Promise.all(
    apps.map(({ name, namespace }) => patch('Application', name, namespace, { spec: { source: { targetRevision } } })),
  );

let plan;
let exitCode;
/** What plan says of each object of the first version, and whether that very object is still on the cluster. */
const planned = new Map();
const survived = new Map();

beforeAll(async () => {
  project.write({ 'main.js': app(project.url, true) });
  const firstCommit = await project.publish();
  const before = readDist();
  deleteAfterAll(`/api/v1/namespaces/leased-${id}`);
  await kubectl(['apply', '-f', path.join(project.dir, 'dist/bootstrap')]);
  await Promise.all(before.children.map((child) => child.synced()));
  const uids = await Promise.all(before.objects.map(({ manifest, key }) => until(key, () => uidOf(manifest))));

  // Where the order decides, plan gives the worse result, which comes of the stacks looking first.
  await follow(before.parents, firstCommit);
  project.write({ 'main.js': app(project.url, false) });
  await project.publish();
  const result = project.cli('plan', '--base', 'HEAD~1', '--format', 'json');
  [plan, exitCode] = [JSON.parse(result.stdout), result.status];
  for (const stack of plan.stacks) {
    for (const { kind, name, action } of stack.objects) planned.set(keyOf(stack, kind, name), action);
  }

  await settle(before.children);
  await follow(before.parents, 'main');
  await settle(before.parents);
  await settle(readDist().children.filter(({ name }) => name === `${id}-after`));
  const isThere = async (at) => (await uidOf(before.objects[at].manifest)) === uids[at];
  for (const [at, { key }] of before.objects.entries()) {
    // A deletion may outlast the sync that began it.
    if (['prune', 'delete'].includes(planned.get(key))) await until(`${key} to go`, async () => !(await isThere(at)));
  }
  for (const [at, { key }] of before.objects.entries()) survived.set(key, await isThere(at));
});

test('an object is gone from the cluster exactly if plan says that it is pruned, deleted or recreated', () => {
  const goes = (key) => ['prune', 'delete', 'recreate'].includes(planned.get(key));
  const keys = [...survived.keys()];
  expect(keys.filter((key) => !survived.get(key))).toEqual(keys.filter(goes));
});

test.each([
  ['p/plain ConfigMap goes', 'prune'],
  ['p/plain Deployment old-name', 'prune'],
  ['p/plain ConfigMap marked', 'keep'],
  ['p/plain ConfigMap marked-for-deletion-only', 'prune'],
  ['p/plain PersistentVolumeClaim data', 'keep'],
  ['p/hooks Job migrate-*', 'keep'],
  ['p/hooks ConfigMap hooks-digest', 'prune'],
  ['p/cautious ConfigMap goes', 'keep'],
  ['p/relabelled Application p-before', 'prune'],
  ['p/relabelled ConfigMap goes', 'prune'],
  ['p/giver ConfigMap handed', 'move'],
  ['p/emptied ConfigMap goes', 'orphan'],
  ['p/hook-only ConfigMap goes', 'keep'],
  ['p/landlord Namespace leased-p', 'prune'],
  ['p/landlord ConfigMap tenant', 'delete'],
  ['p/force Deployment worker', 'recreate'],
  ['p/both Deployment worker', 'recreate'],
  ['p/removed Application removed-p', 'prune'],
  ['p/removed ConfigMap stays', 'orphan'],
  ['p/cascaded ConfigMap stays', 'delete'],
  ['p/cascaded ConfigMap marked', 'keep'],
  ['p/cascaded ConfigMap marked-for-pruning-only', 'delete'],
  ['p-unpruned/removed Application removed-p-unpruned', 'keep'],
  ['p-unpruned/removed ConfigMap stays', 'orphan'],
  ['p-gone/removed Application removed-p-gone', 'orphan'],
  ['p-gone/removed ConfigMap stays', 'orphan'],
])('%s: %s', (key, action) => {
  expect(planned.get(key)).toBe(action);
  expect(survived.get(key)).toBe(['keep', 'orphan', 'move'].includes(action));
});

test('a delete hook runs when its Application is only renamed, as plan warns', async () => {
  expect(plan.dangers.filter(({ stack }) => stack === 'farewell')).toMatchObject([{ name: 'sweep' }]);
  expect(await get('ConfigMap', 'sweep', `farewell-${id}`)).toBeDefined();
});

test('a sync fails exactly where plan says that it is refused', async () => {
  const refused = plan.dangers.filter(({ type }) => type === 'refused').map(({ stack }) => `${stack}-${id}`);
  const failed = [];
  for (const child of readDist().children) {
    if ((await child.get()).status.operationState?.phase === 'Failed') failed.push(child.name);
  }
  expect(failed).toEqual(refused);
  expect(refused).toEqual([`replace-${id}`, `selector-${id}`]);
  expect(exitCode).toBe(2);
});

test('the command that plan gives for a removed stage deletes its Applications and their pods, and no claim', async () => {
  const notes = plan.notes.join('\n');
  const namespace = `running-${id}-gone`;
  const namesOf = async (types, where) => (await kubectl(['get', types, '-n', where, '-o', 'name'])).split('\n');
  const applications = async () => (await namesOf('applications', 'argocd')).filter((name) => name.includes(id));
  const before = await applications();
  expect(before.filter((name) => name.includes('-gone'))).toHaveLength(3);
  expect(await namesOf('pods', namespace)).toContainEqual(expect.stringContaining('worker'));

  await command('sh')(['-c', /"(kubectl delete --ignore-not-found [^"]*)"/.exec(notes)[1]]);
  expect(await applications()).toEqual(before.filter((name) => !name.includes('-gone')));
  expect(await namesOf('deployments,pods,persistentvolumeclaims', namespace)).toEqual([
    'persistentvolumeclaim/data',
    '',
  ]);
  expect(await get('ConfigMap', 'stays', `removed-${id}-gone`)).toBeUndefined();
  expect(notes).toContain(`so these stay: PersistentVolumeClaim data in ${namespace}`);
});
