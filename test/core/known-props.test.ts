import { App, Config, EnvStage, ExternalSecret, Stack, StatefulApp, Task, WebApp, Worker, suppress } from '../../src';
import { testStack } from '../../src/testing';
import { errorsOf, image } from '../support/stacks';

function errorsWith({ app = {}, stage = {}, stack = {} }) {
  const shop = new Stack(new EnvStage(new App(app), 'dev', stage), 'shop', stack);
  new Config(shop, 'c', {});
  return errorsOf(shop);
}

test.each([
  [{ app: { argocd: {} } }, 'App has no prop "argocd", so it would do nothing; did you mean "argoCd"?'],
  [{ app: { argoCd: { repoUrl: 'https://git.example.com/a', branch: 'x' } } }, 'argoCd takes repoUrl, revision'],
  [{ stage: { argoCd: { autosync: false } } }, 'did you mean "argoCd.autoSync"?'],
  [{ stage: { argoCd: { autoSync: 'false' } } }, 'argoCd.autoSync is no boolean'],
  [{ stage: { cluster: { url: 'https://prod' } } }, '"cluster.url"'],
  [{ stage: { workloadDefaults: { expose: {} } } }, '"workloadDefaults.expose"'],
  [{ stage: { cluster: 'prod' } }, 'cluster holds a string; write a map, as in { server: … }'],
  [{ stack: { dependOn: [] } }, 'did you mean "dependsOn"?'],
  [{ stack: { argoCd: { syncOptions: [] } } }, '"argoCd.syncOptions"'],
])('%j is an error', (props, text) => {
  expect(errorsWith(props)).toEqual([expect.stringContaining(text)]);
});

test.each([
  [
    WebApp,
    { port: 80, storage: {} },
    'WebApp has no prop "storage", so it would do nothing; remove it, or use StatefulApp',
  ],
  [Worker, { expose: true }, 'or use WebApp'],
  [Worker, { volumeMounts: [] }, 'did you mean "mounts"?'],
  [Task, { replicas: 2 }, 'Task has no prop "replicas"'],
  [WebApp, { port: 80, expose: [{ host: 'a', className: 'internal' }] }, '"expose.className"'],
  [Worker, { autoscale: { max: 2, minimum: 2 } }, '"autoscale.minimum"'],
  [Worker, { sidecars: { logs: { image, arg: [] } } }, 'did you mean "sidecars.logs.args"?'],
  [StatefulApp, { storage: { data: { size: '1Gi', path: '/d', storageClass: 'ssd' } } }, '"storage.data.storageClass"'],
])('%p with %j is an error, which can be suppressed', (Class, props, text) => {
  const stack = testStack();
  const construct = new Class(stack, 'x', { image, ...props });
  expect(errorsOf(stack)).toEqual([expect.stringContaining(text)]);
  suppress(construct, 'unknown-prop', 'it is meant for another construct');
  expect(errorsOf(stack)).toEqual([]);
});

test("a prop that is unset, and a stage's default that the construct has no use for, are none", () => {
  const stack = testStack({ workloadDefaults: { replicas: 2 } });
  new Task(stack, 'x', { image, expose: undefined, storage: null });
  expect(errorsOf(stack)).toEqual([]);
});

test('a subclass may hand its own props to super, but no near miss of ours, and none within ours', () => {
  class Shop extends Stack {}
  class Acme extends Worker {}
  const stack = new Shop(new EnvStage(new App(), 'dev'), 'shop', { host: 'a', argoCd: { selfheal: false } });
  new Acme(stack, 'x', { image, team: 'pay', port: 80, replica: 3 });
  expect(errorsOf(stack).map((message) => /"(.*?)"/.exec(message)[1])).toEqual(['argoCd.selfheal', 'replica']);
});

test.each([['a.example.com'], [[true]], [{ tls: 'my-cert' }]])(
  'expose: %j is an error, and publishes nothing',
  (expose) => {
    const stack = testStack();
    new WebApp(stack, 'web', { image, port: 80, expose });
    expect(errorsOf(stack)).toEqual([expect.stringContaining('write a map')]);
  },
);

test("a slip in an ExternalSecret's reference is an error", () => {
  const stack = testStack();
  new ExternalSecret(stack, 'db', { store: { name: 'vault' }, data: { url: { key: 'db', propery: 'url' } } });
  expect(errorsOf(stack)).toEqual([expect.stringContaining('did you mean "data.url.property"?')]);
});
