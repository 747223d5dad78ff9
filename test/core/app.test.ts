import { ApiObject, Chart } from 'cdk8s';
import * as kplus from 'cdk8s-plus-27';
import { Construct } from 'constructs';
import { App, Claim, Config, EnvStage, Stack, Task, WebApp, Worker, suppress } from '../../src';
import { manifestOf, testStack } from '../../src/testing';
import { filesIn, scratch } from '../support/project';
import { errorsOf, findingsOf, image } from '../support/stacks';

const here = (offset = 0) =>
  `test/core/app.test.ts:${Number(/:(\d+):\d+\)?$/.exec(new Error().stack.split('\n')[2])[1]) + offset}`;

test('wrapping and reordering constructs leaves dist/ byte for byte the same', () => {
  const dist = (wrap) => {
    const app = new App({ outdir: scratch(), argoCd: { repoUrl: 'https://git.example.com/infra.git' } });
    const stack = new Stack(new EnvStage(app, 'dev'), 'shop');
    const [first, second] = wrap ? [new Construct(stack, 'z'), new Construct(stack, 'a')].reverse() : [stack, stack];
    const account = new kplus.ServiceAccount(first, 'cart', { automountToken: true });
    new kplus.Role(second, 'reader').bind(account);
    new kplus.ConfigMap(first, 'flags').permissions.grantRead(account);
    const claim = new Claim(first, 'data', { size: '1Gi' });
    const task = new Task(first, 'migrate', { image });
    new Task(second, 'seed', { image, run: 'on-change', dependsOn: [task] });
    new WebApp(second, 'web', {
      image,
      port: 80,
      serviceAccount: account,
      mounts: { '/data': claim },
      dependsOn: [task],
    });
    app.synth();
    return filesIn(app.outdir);
  };
  const plain = dist(false);
  expect(dist(true)).toEqual(plain);
  expect(Object.keys(plain)).toContain('manifests/dev/shop/rolebinding.reader-cart.yaml');
});

test('all mistakes come at once, each with its path and the line that made the construct', () => {
  class Acme extends WebApp {}
  const stack = testStack();
  const lines = [here(1), here(2), here(3), here(4)];
  new Acme(stack, 'api', { image, port: 80, resources: { limits: { memory: '256m' } } });
  new Worker(stack, 'worker', { image, readinessProbe: '/' });
  new Worker(stack, 'worker', { image, name: 'other' });
  stack.stage.image('registry.example.com/unpinned');
  const errors = findingsOf(stack).filter(({ severity }) => severity === 'error');
  expect(errors.map(({ check, path, location }) => [check, path, location]).sort()).toEqual([
    ['pin', 'test', lines[3]],
    ['props', 'test/test', lines[2]],
    ['props', 'test/test/worker', lines[1]],
    ['quantity', 'test/test/api', lines[0]],
  ]);
});

test('one object from two constructs is an error that names both places', () => {
  const stack = testStack();
  for (const id of ['a', 'b']) new Config(new Construct(stack, id), 'settings', {});
  expect(JSON.stringify(findingsOf(stack, 'duplicate'))).toMatch(/(?=.*test\/a\/settings)(?=.*test\/b\/settings)/);
});

test.each([
  [(app) => new EnvStage(app, 'Prod EU'), /a stage's id must be .* like "prod-eu"/],
  [(app) => new EnvStage(app, 'aux'), /Windows cannot check out/],
  [(app) => new EnvStage(app, 'dev', { kubernetesVersion: 1.3 }), /as text, like '1.30'/],
  [
    (app) => new EnvStage(app, 'dev', { cluster: { name: 'a', server: 'https://a.example.com' } }),
    /both a server and a name/,
  ],
  [(app) => new EnvStage(app, 'dev').image('web:1'), /takes a repository/],
  [(app) => new Stack(new EnvStage(app, 'dev'), '../shop'), /a stack's id must be/],
  [(app) => new Stack(new EnvStage(app, 'dev'), 'shop', { dependsOn: [undefined] }), /dependsOn holds undefined/],
  [(app) => new ApiObject(new Chart(app, 'plain'), 'a', { apiVersion: 'v1', kind: 'ConfigMap' }), /is in no Stack/],
  [(app) => ['a', 'b'].map((id) => new EnvStage(new Construct(app, id), 'dev')), /dev is defined twice/],
])('a stage or stack that cannot be is an error (%#)', (fill, message) => {
  const app = new App();
  fill(app);
  expect(app.render().findings.filter(({ severity }) => severity === 'error')).toMatchObject([
    { message: expect.stringMatching(message) },
  ]);
});

describe('suppress', () => {
  const broken = (scope, id) => new Worker(scope, id, { image, resources: { limits: { memory: '256m' } } });

  test('silences one check within one scope, an error too', () => {
    const stack = testStack();
    suppress(broken(stack, 'a'), 'quantity', 'a test of the kubelet');
    broken(stack, 'b');
    expect(findingsOf(stack, 'quantity')).toMatchObject([{ path: 'test/test/b' }]);
  });

  test('needs a reason and a check that exists', () => {
    const stack = testStack();
    suppress(broken(stack, 'a'), 'quantity', ' ');
    suppress(stack, 'quantiy', 'a reason');
    expect(findingsOf(stack).map(({ check }) => check)).toEqual(['props', 'quantity', 'unknown-check']);
    expect(findingsOf(stack, 'unknown-check')[0].message).toContain('did you mean "quantity"?');
  });

  test('does not silence what leaves nothing to write', () => {
    const stack = testStack();
    suppress(stack.node.root, 'pin', 'later');
    stack.stage.image('web');
    expect(errorsOf(stack)).toEqual([expect.stringContaining('has no pin')]);
  });
});

test("the user's checks see each stack's final objects, cannot change them, and can be suppressed", () => {
  const run = ({ stage, stack, manifests, report }) => {
    for (const manifest of manifests.filter(({ kind }) => kind === 'Deployment')) {
      report(manifest, `${stage.name}/${stack.name} has ${manifest.spec.replicas}`);
      manifest.spec.replicas = 99;
    }
  };
  const app = new App({ checks: [{ id: 'two-pods', severity: 'warning', run }] });
  const stack = new Stack(new EnvStage(app, 'dev'), 'shop');
  new Worker(stack, 'a', { image }).deployment.patch(({ spec }) => void (spec.replicas = 7));
  suppress(new Worker(stack, 'b', { image }), 'two-pods', 'a singleton');
  const { findings, objects } = app.render();
  expect(findings).toMatchObject([{ check: 'two-pods', severity: 'warning', message: 'Deployment a: dev/shop has 7' }]);
  expect(objects[0]).toMatchObject({ stage: 'dev', stack: 'shop', manifest: { spec: { replicas: 7 } } });
});

test('transforms see hooks and Applications too, with their sources', () => {
  const transforms = [(manifest, source) => void (manifest.metadata.labels = { from: source.node.id })];
  const app = new App({ transforms, argoCd: { repoUrl: 'https://git.example.com/infra.git' } });
  const first = new Stack(new EnvStage(app, 'dev'), 'a');
  new Task(new Stack(first.stage, 'b', { dependsOn: [first] }), 'task', { image });
  expect(new Set(app.render().objects.map(({ manifest }) => manifest.metadata.labels.from))).toEqual(
    new Set(['a', 'b', 'Job', 'dev']),
  );
});

test('manifestOf says what the stack has instead, and throws on a mistake in props', () => {
  const stack = Stack.of(new Worker(testStack(), 'worker', { image }));
  expect(() => manifestOf(stack, 'Service', 'worker')).toThrow('no such object, but Deployment worker');
  new WebApp(stack, 'web', { image });
  expect(() => manifestOf(stack, 'Deployment', 'worker')).toThrow('a WebApp needs the port');
});

describe("an App's name", () => {
  const appNamed = (name) => {
    const app = new App({ name, outdir: scratch(), argoCd: { repoUrl: 'https://git.example.com/a/infra.git' } });
    const stack = new Stack(new EnvStage(app, 'prod'), 'shop');
    new Config(stack, 'flags', { data: { a: 'b' } });
    return { app, stack };
  };
  const distOf = (name) => {
    const { app } = appNamed(name);
    app.synth();
    return filesIn(app.outdir);
  };

  test('names the app of apps, is recorded in the index, and changes nothing else', () => {
    const [unnamed, named] = [distOf(undefined), distOf('team-a-infra')];
    expect(Object.keys(named).filter((file) => named[file] !== unnamed[file])).toEqual([
      'bootstrap/prod.yaml',
      'index.json',
    ]);
    expect(unnamed['bootstrap/prod.yaml']).toContain('name: a-infra-prod-apps\n');
    expect(named['bootstrap/prod.yaml']).toContain('name: team-a-infra-prod-apps\n');
    expect(unnamed['index.json']).not.toContain('appName');
    expect(JSON.parse(named['index.json']).stages[0].appName).toBe('team-a-infra');
  });

  test.each([
    ['Team-A/infra', 'team-a-infra'],
    ['shop-', 'shop'],
    ['', 'team-a-infra'],
    [7, 'team-a-infra'],
  ])('%j is one error, with a name that would do', (name, example) => {
    const errors = findingsOf(appNamed(name).stack).filter(({ severity }) => severity === 'error');
    expect(errors.map(({ message }) => message)).toEqual([expect.stringContaining(`such as '${example}'`)]);
  });
});
