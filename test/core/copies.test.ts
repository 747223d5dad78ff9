import {
  App,
  Config,
  CronTask,
  EnvStage,
  ExternalSecret,
  Resource,
  Stack,
  StatefulApp,
  Task,
  WebApp,
  Worker,
  movedFrom,
  suppress,
} from '../../src';
import { podNeedsOf } from '../../src/kinds/pods';
import { OUTSIDE_STAGES } from '../../src/model/stage-kinds';
import { manifestOf, testStack } from '../../src/testing';
import { argoCd } from '../plan/planning';
import { errorsOf, findingsOf, image, wavesOf } from '../support/stacks';

const stageOf = (props = {}, app = {}) => new EnvStage(new App({ argoCd, ...app }), 'dev', props);
const readBy = (stack, kind, name) =>
  [...new Set(podNeedsOf(manifestOf(stack, kind, name), OUTSIDE_STAGES).map((need) => need.name))].filter(
    (each) => !each.includes('-passed-'),
  );
const copyFor = (stack, kind, name) => manifestOf(stack, 'ConfigMap', readBy(stack, kind, name)[0]);

function shop(data = {}, stageProps = {}, props = {}) {
  const stack = new Stack(stageOf(stageProps), 'shop');
  const settings = new Config(stack, 'settings', { data: { A: 'a', B: 'b', ...data }, labels: { dashboard: 'yes' } });
  new Task(stack, 'migrate', { image, envFrom: [settings] });
  new WebApp(stack, 'web', { image, port: 80, envFrom: [settings], ...props });
  new Worker(stack, 'one', { image: 'one:1', env: { A: settings.key('A') }, mounts: { '/a': settings.key('A') } });
  new Worker(stack, 'gated', { image });
  return { stack, settings };
}

test('a migration and its app share an unlabelled copy that is pruned last, and the Config goes with its own readers', () => {
  const { stack, settings } = shop();
  new StatefulApp(stack, 'set', { image, envFrom: [settings] });
  const copy = copyFor(stack, 'Deployment', 'web');
  expect(copy).toMatchObject({ data: { A: 'a', B: 'b' }, immutable: true });
  expect(copy.metadata.labels).toBeUndefined();
  expect(copy.metadata.annotations['argocd.argoproj.io/sync-options']).toBe('PruneLast=true');
  expect(readBy(stack, 'Job', 'migrate')).toEqual([copy.metadata.name]);
  expect(wavesOf(stack)).toMatchObject({ 'Job migrate': -2, 'ConfigMap settings': 0, 'StatefulSet set': 0 });
  expect(findingsOf(stack)).toEqual([]);
});

test('a change renames only the copies that hold it, and no file', () => {
  const [before, after] = [shop().stack, shop({ B: 'c' }).stack];
  expect(readBy(after, 'Deployment', 'web')).not.toEqual(readBy(before, 'Deployment', 'web'));
  expect(manifestOf(after, 'Deployment', 'one')).toEqual(manifestOf(before, 'Deployment', 'one'));
  expect(copyFor(after, 'Deployment', 'one').data).toEqual({ A: 'a' });
  const filesOf = (stack) =>
    stack.stage.app
      .render()
      .objects.map(({ file }) => file)
      .sort();
  expect(filesOf(after)).toEqual(filesOf(before));
  expect(filesOf(after)).toEqual(
    expect.arrayContaining(
      ['configmap.settings-copy', 'job.migrate', 'configmap.migrate-passed'].map(
        (name) => `manifests/dev/shop/${name}.yaml`,
      ),
    ),
  );
});

test.each([
  [{ argoCd: { prune: false } }, {}],
  [{ argoCd: { autoSync: false } }, {}],
  [{}, { expose: { host: 'a.example.com' } }],
  [{}, { autoscale: { max: 2 } }],
])("with %j and %j, old copies are kept, and none is in the migration's wave", (stageProps, props) => {
  const { stack } = shop({}, stageProps, props);
  expect(copyFor(stack, 'Deployment', 'web').metadata.annotations).toMatchObject({
    'argocd.argoproj.io/sync-options': 'Prune=false',
    'argocd.argoproj.io/compare-options': 'IgnoreExtraneous',
  });
  expect(copyFor(stack, 'Job', 'migrate').metadata).toMatchObject({
    name: 'settings-task-copy',
    annotations: { 'argocd.argoproj.io/hook': 'Sync' },
  });
});

test("a value that only a Task's copy holds changes the gate", () => {
  const [before, after] = ['b', 'c'].map((B) =>
    manifestOf(shop({ B }, { argoCd: { prune: false } }).stack, 'Deployment', 'gated'),
  );
  expect(after).not.toEqual(before);
});

test('what cannot make before it breaks, and what is adopted, reads the Config itself', () => {
  const { stack, settings } = shop();
  const props = { image: 'other:1', envFrom: [settings] };
  new StatefulApp(stack, 'set', props);
  new CronTask(stack, 'cron', { ...props, schedule: '@daily' });
  new Task(stack, 'seed', { ...props, run: 'on-change' });
  new Worker(stack, 'patched', props).deployment.patch(({ spec }) => void (spec.strategy = { type: 'Recreate' }));
  new Worker(stack, 'adopted', { ...props, adopt: true, selector: { a: 'b' } });
  const readers = ['StatefulSet set', 'CronJob cron', 'Job seed', 'Deployment patched', 'Deployment adopted'];
  for (const [kind, name] of readers.map((title) => title.split(' ')))
    expect(readBy(stack, kind, name)).toEqual(['settings']);
});

test('a ConfigMap that a controller may fill is not copied', () => {
  const stack = testStack();
  const plain = new Resource(stack, 'plain', { apiVersion: 'v1', kind: 'ConfigMap', data: { a: 'b' } });
  new Worker(stack, 'w', { image, mounts: { '/ca': new Config(stack, 'ca', {}), '/plain': plain } });
  expect(readBy(stack, 'Deployment', 'w')).toEqual(['ca', 'plain']);
});

test('a mistake is reported once, of the Config', () => {
  const { stack, settings } = shop({ 'a b': 'c' });
  new Worker(stack, 'typo', { image, env: { C: settings.key('C' as never) } });
  expect(errorsOf(stack)).toEqual([
    expect.stringMatching(/^ConfigMap settings: /),
    expect.stringMatching(/ConfigMap settings\b(?!-)/),
  ]);
});

test("the App's transforms change the values once", () => {
  const transforms = [({ data }) => void (data?.A && (data.A += '!'))];
  const stack = new Stack(stageOf({}, { transforms }), 'shop');
  new Worker(stack, 'w', { image, envFrom: [new Config(stack, 'settings', { data: { A: 'a' } })] });
  expect(copyFor(stack, 'Deployment', 'w').data).toEqual({ A: 'a!' });
});

test('a Config that moves leaves a stub of its copy', () => {
  const stage = stageOf();
  const [, next] = ['old', 'next'].map((id) => new Stack(stage, id, { namespace: 'shop' }));
  const settings = new Config(next, 'settings', { data: { A: 'a' } });
  for (const construct of [settings, new Worker(next, 'w', { image, envFrom: [settings] })])
    movedFrom(construct, 'old');
  expect(stage.app.render().objects.map(({ file }) => file)).toContain(
    'manifests/dev/old/configmap.settings-copy.yaml',
  );
});

describe("another stack's object", () => {
  const stacksOf = () => {
    const stage = stageOf();
    return ['base', 'shop'].map((id) => new Stack(stage, id, { namespace: 'team' }));
  };
  const waitsOf = (stack) => Object.keys(wavesOf(stack)).filter((title) => /^Job .*-after-/.test(title));
  const configOf = (stack) => new Config(stack, `${stack.name}-settings`, { data: { A: 'a' } });

  test("is copied into a rolling reader's stack under a name of its own, with no wait", () => {
    const [base, shop] = stacksOf();
    const envFrom = [configOf(base)];
    for (const stack of [base, shop]) new Worker(stack, `${stack.name}-w`, { image, envFrom });
    expect(copyFor(shop, 'Deployment', 'shop-w').metadata.name).not.toBe(
      copyFor(base, 'Deployment', 'base-w').metadata.name,
    );
    expect([waitsOf(shop), findingsOf(shop)]).toEqual([[], []]);
  });

  test.each([
    ['Config', (base) => ({ envFrom: [configOf(base)] })],
    [
      'Secret, by its name alone',
      (base) => {
        new ExternalSecret(base, 'db', { store: { kind: 'ClusterSecretStore', name: 'v' }, data: { a: { key: 'a' } } });
        return { container: { envFrom: [{ secretRef: { name: 'db' } }] } };
      },
    ],
    [
      'PriorityClass',
      (base) => {
        new Resource(base, 'urgent', { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', value: 1 });
        return { pod: { priorityClassName: 'urgent' } };
      },
    ],
    ['Namespace', (base) => ({ namespace: new Resource(base, 'tools', { apiVersion: 'v1', kind: 'Namespace' }).name })],
  ])('makes any other reader wait for that stack: a %s', (_, propsOf) => {
    const [base, shop] = stacksOf();
    new StatefulApp(shop, 'set', { image, ...propsOf(base) });
    expect([waitsOf(shop), waitsOf(base), errorsOf(shop)]).toEqual([['Job shop-after-base'], [], []]);
  });

  test('is an error where each stack needs one of the other', () => {
    const [base, shop] = stacksOf();
    new StatefulApp(shop, 'a', { image, envFrom: [configOf(base)] });
    new StatefulApp(base, 'b', { image, envFrom: [configOf(shop)] });
    expect(errorsOf(shop)).toEqual([
      'StatefulSet a needs ConfigMap base-settings of stack base, which in turn waits for this stack; move the ConfigMap here, or to a stack of its own',
    ]);
  });
});

test.each(['autoscale-dip', 'stack-dependency', 'unordered-workload'])('suppress accepts the retired id %s', (id) => {
  const { stack } = shop();
  suppress(stack, id, 'from release 1.1');
  expect(findingsOf(stack)).toEqual([]);
});
