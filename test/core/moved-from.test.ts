import * as kplus from 'cdk8s-plus-27';
import * as sdk from '../../src';
import { makePlan } from '../../src/plan/plan';
import { actionsIn, argoCd, dangersIn, planApps } from '../plan/planning';
import { writePins } from '../support/pins';
import { Project, filesIn, scratch } from '../support/project';
import { errorsOf, image } from '../support/stacks';

const { App, Claim, Config, EnvStage, Resource, S2IBuild, Stack, Task, WebApp, Worker, movedFrom } = sdk;
const commit = 'a'.repeat(40);

/** Each thing that is named after a stage or a stack. `ids` renames some, with `movedFrom` unless told otherwise. */
function synth(project, ids = {}, isTold = true) {
  const idOf = (first) => ids[first] ?? first;
  const told = (first) => (isTold && ids[first] ? { movedFrom: first } : {});
  const pinsDir = scratch();
  writePins(pinsDir, idOf('dev'), { images: {}, builds: { 'site/site': { ref: 'main', commit } } });
  writePins(pinsDir, idOf('prod'), {
    images: {},
    builds: { 'site/site': { ref: 'main', commit, tag: '0123456789ab' } },
  });
  const app = new App({ argoCd, outdir: project.path('dist'), pinsDir });
  const dev = new EnvStage(app, idOf('dev'), { platform: 'openshift', ...told('dev') });
  const prod = new EnvStage(app, idOf('prod'), { platform: 'openshift', buildsFrom: dev, ...told('prod') });
  new sdk.AppProject(prod, 'team');
  for (const stage of [dev, prod]) {
    const stack = (first, props = {}) => new Stack(stage, idOf(first), { ...told(first), ...props });
    const source = { url: 'https://git.example.com/site.git', ref: 'main' };
    const built = new S2IBuild(stack('site'), 'site', { builder: image, source }).image;
    const db = stack('db');
    new Worker(db, 'db', { image, mounts: { '/data': new Claim(db, 'data', { size: '1Gi' }) } });
    new kplus.Deployment(db, 'plus', { containers: [{ image }] });
    const shop = stack('shop', { dependsOn: [db], argoCd: { project: stage === prod ? 'team' : undefined } });
    new WebApp(shop, 'web', { image: built, port: 80, dependsOn: [new Task(shop, 'migrate', { image: built })] });
    new Resource(stack('last', { dependsOn: [shop] }), 'c', { apiVersion: 'v1', kind: 'ConfigMap' });
  }
  app.synth();
  return filesIn(project.path('dist'));
}

describe('a renamed stack or stage', () => {
  const RENAMES = { dev: 'test', prod: 'live', site: 'build', db: 'store', shop: 'a-shop' };

  test('changes only the index, and plan says so', () => {
    const project = new Project();
    const before = synth(project);
    project.commit();
    const after = synth(project, RENAMES);
    expect(Object.keys({ ...before, ...after }).filter((file) => before[file] !== after[file])).toEqual(['index.json']);
    const { stacks, dangers, notes } = makePlan(project.path('dist'), 'HEAD');
    expect([stacks, dangers]).toEqual([[], []]);
    expect(notes).toContain('stack live/db is now called store, and its live objects keep their names');

    expect(project.cli('graph', 'live/a-shop').stdout).toMatch(/^live\/a-shop.*store.*Deployment web/s);
    expect(project.cli('graph', 'live/shop').stderr).toContain('the stack "shop" has been renamed; write "a-shop"');
  });

  test.each([
    [{ db: 'store' }, "if the stack is renamed, give it movedFrom: 'db'", ['dev/db', 'prod/db']],
    [{ prod: 'live' }, "if the stage is renamed, give it movedFrom: 'prod'", ['prod']],
  ])('without movedFrom, %j is a danger that --allow-delete accepts', (ids, fix, scopes) => {
    const project = new Project();
    synth(project);
    project.commit();
    synth(project, ids, false);
    const orphans = (allowed) =>
      makePlan(project.path('dist'), 'HEAD', { allowDelete: allowed }).dangers.filter(
        ({ type }) => type === 'orphaned',
      );
    expect(orphans([])).toContainEqual(expect.objectContaining({ stack: 'db', fix: expect.stringContaining(fix) }));
    expect(orphans(scopes)).toEqual([]);
  });

  test("without movedFrom, a build's pin is not lost in silence", () => {
    expect(() => synth(new Project(), { site: 'build' }, false)).toThrow(
      /pins of dev have the build site\/site.*movedFrom: 'site'/,
    );
  });

  test('without Argo CD too, plan names movedFrom, even if only a claim is left', () => {
    const plan = planApps((app, first) => {
      new Claim(new Stack(new EnvStage(app, 'dev'), first ? 'db' : 'store'), 'data', { size: '1Gi' });
    }, {});
    expect(plan.dangers).toMatchObject([{ type: 'orphaned', fix: expect.stringContaining("movedFrom: 'db'") }]);
  });

  test('has its new id in findings, and in later plans', () => {
    const stackIn = (app) =>
      new Stack(new EnvStage(app, 'live', { movedFrom: 'prod' }), 'store', { movedFrom: 'shop' });
    const stack = stackIn(new App({ pinsDir: scratch() }));
    new Worker(stack, 'w', { image: 'a b' });
    expect(stack.stage.app.render().findings).toMatchObject([{ path: 'live/store/w' }]);
    const plan = planApps((app, first) => new Config(stackIn(app), 'c', { data: { first } }));
    expect(plan.stacks).toMatchObject([{ stage: 'live', stack: 'store', objects: [{ namespace: 'shop-prod' }] }]);
  });

  test.each([
    [[['shop'], ['store', 'shop']], 'dev/shop (test/core/moved-from.test.ts:'],
    [[['store', 'shop'], ['shop']], 'still exists'],
    [
      [
        ['store', 'shop'],
        ['mart', 'shop'],
      ],
      'is moved from it too',
    ],
    [[['store', 'store']], 'write the id that it had before "store"'],
    [[['store', 'dev/shop']], 'write the id that it had before "store"'],
  ])('the stacks %j are an error', (stacks, text) => {
    const stage = new EnvStage(new App(), 'dev');
    const made = stacks.map(([id, movedFrom]) => new Stack(stage, id, { movedFrom, namespace: id }));
    for (const stack of made) new Config(stack, 'c', {});
    expect(errorsOf(made[0])).toEqual([expect.stringContaining(text)]);
  });

  test("a pins file under the stage's old id is an error", () => {
    const pinsDir = scratch();
    writePins(pinsDir, 'prod', { images: { 'r/a': '1' }, builds: {} });
    const stack = new Stack(new EnvStage(new App({ pinsDir }), 'live', { movedFrom: 'prod' }), 'shop');
    new Worker(stack, 'w', { image: stack.stage.image('r/a') });
    expect(errorsOf(stack)).toEqual([expect.stringMatching(/run "git mv .*prod.json .*live.json"/)]);
  });
});

describe('a construct that moves to another stack', () => {
  function define(app, home, from = undefined) {
    const stage = new EnvStage(app, 'dev', { namespace: 'shop' });
    const stacks = { shop: new Stack(stage, 'shop'), front: new Stack(stage, 'front') };
    for (const stack of Object.values(stacks)) new Config(stack, stack.name, {});
    const web = new WebApp(stacks[home], 'web', { image, port: 80 });
    if (from) movedFrom(web, from);
    return stacks.front;
  }

  test('leaves stubs that Argo CD skips, and that nothing else sees', () => {
    const app = new App({ argoCd });
    define(app, 'front', 'shop');
    const { objects, findings } = app.render();
    const skipped = objects.filter(
      ({ manifest }) => manifest.metadata.annotations?.['argocd.argoproj.io/hook'] === 'Skip',
    );
    expect(skipped.map(({ file }) => file)).toEqual([
      'manifests/dev/shop/deployment.web.yaml',
      'manifests/dev/shop/service.web.yaml',
    ]);
    expect(findings).toEqual([]);
    expect(app.synthYaml()).not.toContain('Skip');
  });

  test('is no danger; plan then says that the call can go, and its removal changes nothing', () => {
    const project = new Project();
    const planOf = (home, from = undefined) => {
      project.commit();
      const app = new App({ argoCd, outdir: project.path('dist') });
      define(app, home, from);
      app.synth();
      return makePlan(project.path('dist'), 'HEAD');
    };
    planOf('shop');
    const move = planOf('front', 'shop');
    expect([new Set(actionsIn(move)), dangersIn(move), move.notes]).toEqual([
      new Set(['move Deployment web', 'move Service web']),
      [],
      [],
    ]);
    expect(planOf('front', 'shop').notes).toEqual([expect.stringContaining("movedFrom(…, 'shop') can go")]);
    expect(planOf('front')).toMatchObject({ stacks: [], dangers: [], notes: [] });
  });

  test('may leave its old stack empty', () => {
    const stage = new EnvStage(new App({ argoCd }), 'dev', { namespace: 'shop' });
    new Stack(stage, 'shop');
    movedFrom(new Config(new Stack(stage, 'front'), 'c', {}), 'shop');
    expect(stage.app.render().findings).toEqual([]);
  });

  test.each([
    ['shops', 'did you mean "shop"?'],
    ['front', 'which it is in'],
    ['billing', 'keep that stack, even empty'],
  ])('from %s is an error', (from, text) => {
    expect(errorsOf(define(new App(), 'front', from))).toEqual([expect.stringContaining(text)]);
  });

  test('into another namespace is an error, since it would be a new object', () => {
    const errorsWith = (namespace) => {
      const stage = new EnvStage(new App(), 'dev');
      const shop = new Stack(stage, 'shop');
      movedFrom(new Config(new Stack(stage, 'front'), 'c', { namespace }), 'shop');
      return errorsOf(shop);
    };
    expect(errorsWith(undefined)).toEqual([expect.stringContaining("namespace: 'shop-dev'")]);
    expect(errorsWith('shop-dev')).toEqual([]);
  });
});
