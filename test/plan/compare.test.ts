import { Claim, Config, EnvStage, Resource, Stack, StatefulApp, Task, WebApp, Worker } from '../../src';
import { actionsIn, dangersIn, effectsIn, notesIn, planApps, planStack } from './planning';

const image = 'example.test/web:1';
const web = { image, port: 8080 };
const options = (text) => ({ 'argocd.argoproj.io/sync-options': text });
const config = (stack, name, annotations?) => new Config(stack, name, { data: { name }, annotations });
const objectIn = (plan, kind, name) =>
  plan.stacks.flatMap(({ objects }) => objects).find((object) => object.kind === kind && object.name === name);

test('a change is listed by container and variable, in the spelling that was written', () => {
  const plan = planStack((stack, first) => {
    const env = first ? { A: '1', B: '2' } : { NEW: '0', A: '1', B: '3' };
    new WebApp(stack, 'web', {
      ...web,
      env,
      replicas: first ? 1 : 2,
      resources: { requests: { cpu: first ? 0.5 : '0.75' } },
    });
  });
  const container = 'spec.template.spec.containers[web]';
  expect(objectIn(plan, 'Deployment', 'web').fields).toEqual(
    expect.arrayContaining([
      { path: 'spec.replicas', before: 1, after: 2 },
      { path: `${container}.env[B].value`, before: '2', after: '3' },
      { path: `${container}.env[NEW]`, after: { name: 'NEW', value: '0' } },
      { path: `${container}.resources.requests.cpu`, before: expect.anything(), after: '0.75' },
    ]),
  );
  expect(plan.dangers).toEqual([]);
});

describe('renames', () => {
  test('each object of a renamed app is paired with its own successor, and is a danger', () => {
    const plan = planStack((stack, first) => {
      new WebApp(stack, first ? 'a' : 'y', web);
      new WebApp(stack, first ? 'b' : 'x', { ...web, image: 'example.test/api:1' });
    });
    const renames = plan.stacks[0].objects
      .filter(({ to }) => to)
      .map(({ kind, name, to }) => `${kind} ${name} ${to.name}`);
    expect(renames).toEqual(['Deployment a y', 'Deployment b x', 'Service a y', 'Service b x']);
    expect(plan.dangers).toHaveLength(4);
    expect(plan.dangers[0]).toMatchObject({
      message: expect.stringContaining('renamed to y'),
      fix: expect.stringContaining("name: 'a'"),
    });
  });

  test('an app that goes while another comes is no rename', () => {
    const plan = planStack((stack, first) => new WebApp(stack, first ? 'a' : 'b', { ...web, image: `${first}:1` }));
    expect(plan.stacks[0].objects.filter(({ from, to }) => from || to)).toEqual([]);
    expect(dangersIn(plan)).toEqual(['deleted Deployment a', 'deleted Service a']);
  });

  test('a renamed claim is kept, and the plan says that the new one lacks its data', () => {
    const plan = planStack((stack, first) => new Claim(stack, first ? 'data' : 'files', { size: '1Gi' }));
    expect(actionsIn(plan)).toEqual(['create PersistentVolumeClaim files', 'keep PersistentVolumeClaim data']);
    expect(notesIn(plan)).toEqual([expect.stringMatching(/files starts empty.*data/)]);
    expect(plan.dangers).toMatchObject([
      { type: 'orphaned', name: 'data', fix: "to go on using it, set name: 'data'" },
    ]);
  });

  test.each([
    ['name', (first) => ['shop', first ? 'db' : 'store']],
    ['stack', (first) => [first ? 'shop' : 'store', 'db']],
  ])('a StatefulSet with another %s is said to lack its data', (_, names) => {
    const plan = planApps((app, first) => {
      const [stack, id] = names(first);
      const storage = { data: { path: '/data', size: '1Gi' } };
      new StatefulApp(new Stack(new EnvStage(app, 'dev'), stack), id, { ...web, storage });
    });
    expect(notesIn(plan)).toEqual([
      expect.stringMatching(/starts with empty volumes, without the data of shop-dev\/db$/),
    ]);
  });

  test('another namespace prunes the old objects', () => {
    const plan = planApps((app, first) =>
      config(new Stack(new EnvStage(app, 'dev'), 'shop', { namespace: first ? 'a' : 'b' }), 'x'),
    );
    expect(actionsIn(plan)).toEqual(['create ConfigMap x', 'change Application shop-dev', 'prune ConfigMap x']);
    expect(plan.dangers[0].message).toContain('moved to namespace b');
  });

  test('another app of the same name in another stack is no move', () => {
    const plan = planApps((app, first) => {
      const [stack, image] = first ? ['blog', 'wordpress:6.1.0'] : ['shop', 'shop:1.0.0'];
      new WebApp(new Stack(new EnvStage(app, 'dev'), stack), 'web', { image, port: 8080 });
    });
    const orphans = plan.stacks.flatMap(({ objects }) => objects).filter(({ action }) => action === 'orphan');
    expect(orphans.map(({ kind, to }) => [kind, to])).toEqual([
      ['Deployment', undefined],
      ['Service', undefined],
    ]);
  });

  test('a renamed stack leaves its old objects running', () => {
    const plan = planApps(
      (app, first) => new Worker(new Stack(new EnvStage(app, 'dev'), first ? 'a' : 'b'), 'w', { image }),
    );
    expect(objectIn(plan, 'Deployment', 'w')).toMatchObject({
      action: 'orphan',
      to: { stack: 'b', namespace: 'b-dev' },
    });
    expect(plan.dangers).toMatchObject([{ type: 'orphaned', fix: expect.stringContaining("give it movedFrom: 'a'") }]);
  });
});

describe('moves', () => {
  const move = (annotations, stageOf = (_: string) => 'dev', stageProps = (_: string) => ({})) =>
    planApps((app, first) => {
      const [a, b] = ['a', 'b'].map((name) => {
        const stage = app.node.tryFindChild(stageOf(name)) ?? new EnvStage(app, stageOf(name), stageProps(name));
        const stack = new Stack(stage as EnvStage, name, { namespace: 'shop' });
        config(stack, name);
        return stack;
      });
      new Worker(first ? a : b, 'w', { image, annotations: annotations(first) });
    });

  test('an object that moves between stacks may be pruned before it is taken over', () => {
    const plan = move(() => undefined);
    expect(plan.stacks.map(({ objects }) => objects)).toMatchObject([
      [{ action: 'move', to: { stack: 'b' } }],
      [{ action: 'move', from: { stack: 'a' } }],
    ]);
    expect(plan.dangers).toMatchObject([
      { type: 'deleted', name: 'w', fix: expect.stringContaining("movedFrom(construct, 'a')") },
    ]);
  });

  test('Prune=false makes that safe only if it was merged before', () => {
    expect(dangersIn(move((first) => (first ? options('Prune=false') : undefined)))).toEqual([]);
    expect(dangersIn(move((first) => (first ? undefined : options('Prune=false'))))).toEqual(['deleted Deployment w']);
  });

  test('stages share objects only on one cluster', () => {
    const across = (props) =>
      actionsIn(
        move(
          () => undefined,
          (name) => name,
          props,
        ),
      );
    expect(across(() => ({ cluster: { name: 'east' } }))).toEqual(['move Deployment w', 'move Deployment w']);
    expect(across((name) => ({ cluster: { name } }))).toEqual(['prune Deployment w', 'create Deployment w']);
  });

  test('a stack renamed under the same Application and namespace loses nothing', () => {
    const plan = planApps((app, first) => {
      const props = { namespace: 'shop', argoCd: { name: 'shop', cascadeDelete: true } };
      new Worker(new Stack(new EnvStage(app, 'dev'), first ? 'a' : 'b', props), 'w', { image });
    });
    expect(actionsIn(plan).sort()).toEqual([
      'move Application shop',
      'move Application shop',
      'move Deployment w',
      'move Deployment w',
    ]);
    expect(plan.dangers).toEqual([]);
  });

  test.each([
    [false, []],
    [true, ['deleted Deployment w']],
  ])('a renamed Application with cascadeDelete %s', (cascadeDelete, dangers) => {
    const plan = planApps((app, first) => {
      const argoCd = { name: first ? 'a' : 'b', cascadeDelete };
      new Worker(new Stack(new EnvStage(app, 'dev'), 'shop', { argoCd }), 'w', { image });
    });
    expect(objectIn(plan, 'Application', 'b').from.name).toBe('a');
    expect(dangersIn(plan)).toEqual(dangers);
  });

  test('nobody is told to delete an Application that a renamed stage takes over', () => {
    const plan = planApps((app, first) => {
      const props = { namespace: 'shop', argoCd: { name: 'shop', cascadeDelete: true } };
      config(new Stack(new EnvStage(app, first ? 'prod' : 'live'), 'shop', props), 'x');
    });
    expect(actionsIn(plan)).toContain('move Application shop');
    expect(JSON.stringify(plan)).not.toContain('delete');
  });

  test("a renamed Application sets off its stack's delete hooks, Helm's too", () => {
    const plan = planApps((app, first) => {
      const stack = new Stack(new EnvStage(app, 'dev'), 'shop', { argoCd: { name: first ? 'a' : 'b' } });
      config(stack, 'x');
      config(stack, 'wipe', { 'helm.sh/hook': 'pre-delete' });
      config(stack, 'sweep', { 'argocd.argoproj.io/hook': 'PostDelete' });
    });
    expect(dangersIn(plan).sort()).toEqual(['deleted ConfigMap sweep', 'deleted ConfigMap wipe']);
  });

  test('a stage that goes to another cluster leaves its objects on the old one', () => {
    const plan = planApps((app, first) =>
      config(new Stack(new EnvStage(app, 'dev', { cluster: { name: `${first}` } }), 'shop'), 'x'),
    );
    expect(actionsIn(plan)).toEqual(['create ConfigMap x', 'change Application shop-dev', 'orphan ConfigMap x']);
  });
});

describe('removal', () => {
  const remove = (argoCd, annotations?) =>
    planApps((app, first) => {
      const stack = new Stack(new EnvStage(app, 'dev'), 'shop', { argoCd: argoCd(first) });
      config(stack, 'stays');
      if (first) config(stack, 'goes', annotations);
    });

  test.each([
    ['pruning', () => ({}), 'prune'],
    ['no pruning', () => ({ prune: false }), 'keep'],
    ['pruning turned off in the same commit', (first) => ({ prune: first }), 'prune'],
    ['pruning turned on in the same commit', (first) => ({ prune: !first }), 'prune'],
    ['syncs by hand', () => ({ autoSync: false }), 'prune'],
  ])('with %s', (_, argoCd, action) => {
    const plan = remove(argoCd);
    expect(objectIn(plan, 'ConfigMap', 'goes').action).toBe(action);
    expect(dangersIn(plan)).toEqual(action === 'prune' ? ['deleted ConfigMap goes'] : []);
  });

  test('a prune that waits for approval is still a danger', () => {
    expect(remove(() => ({}), options('Prune=confirm')).dangers[0].message).toContain('confirms');
  });

  test('a finished Task and our own plumbing go without a danger', () => {
    const plan = planStack(
      (stack, first) => {
        new Task(stack, 'seed', { image, run: 'on-change', args: [String(first)] });
        if (first) new Task(stack, 'migrate', { image });
      },
      { argoCd: { retries: 1 } },
    );
    expect(actionsIn(plan)).toEqual([
      expect.stringMatching(/^create Job seed-/),
      'prune ConfigMap shop-digest',
      expect.stringMatching(/^prune Job seed-/),
      'keep Job migrate-*',
    ]);
    expect(plan.dangers).toEqual([]);
  });

  test('scaling down is a danger where that deletes claims', () => {
    const scale = (whenScaled) =>
      planStack((stack, first) => {
        const db = new StatefulApp(stack, 'db', {
          ...web,
          replicas: first ? 3 : 2,
          storage: { data: { path: '/d', size: '1Gi' } },
        });
        db.statefulSet.patch(({ spec }) => void (spec.persistentVolumeClaimRetentionPolicy = { whenScaled }));
      });
    expect(dangersIn(scale('Delete'))).toEqual(['deleted StatefulSet db']);
    expect(dangersIn(scale('Retain'))).toEqual([]);
  });

  test('without Argo CD, deploy prunes and hands over within a stage, and cannot reach one that is gone', () => {
    const plan = planApps((app, first) => {
      const stage = new EnvStage(app, 'dev', { namespace: 'dev' });
      config(new Stack(stage, first ? 'a' : 'b'), 'handed');
      if (first) config(stage.node.findChild('a'), 'goes');
      if (first) config(new Stack(new EnvStage(app, 'old'), 'zoo'), 'left');
    }, {});
    expect(actionsIn(plan)).toEqual([
      'move ConfigMap handed',
      'prune ConfigMap goes',
      'move ConfigMap handed',
      'orphan ConfigMap left',
    ]);
    expect(dangersIn(plan)).toEqual(['orphaned ConfigMap left', 'deleted ConfigMap goes']);
  });
});

describe('refusals', () => {
  test('a selector comes with the one to keep, and restarts nothing', () => {
    const plan = planStack(
      (stack, first) => new Worker(stack, 'w', { image, selector: first ? { app: 'w' } : undefined }),
    );
    expect(plan.dangers).toMatchObject([{ type: 'refused', fix: expect.stringContaining('selector: {"app":"w"}') }]);
    expect(effectsIn(plan)).toEqual([]);
  });

  test('a claim template comes with the command that keeps the pods', () => {
    const plan = planStack(
      (stack, first) =>
        new StatefulApp(stack, 'db', { ...web, storage: { data: { path: '/d', size: first ? '5Gi' : '8Gi' } } }),
    );
    expect(plan.dangers[0].message).toBe(
      'spec.volumeClaimTemplates[data].spec.resources.requests.storage cannot change',
    );
    expect(plan.dangers[0].fix).toContain('kubectl delete statefulset db -n shop-dev --cascade=orphan');
  });

  test("a StatefulSet's history limit is fixed on older Kubernetes", () => {
    const on = (kubernetesVersion) =>
      planStack(
        (stack, first) => {
          new StatefulApp(stack, 'db', web).statefulSet.patch(
            ({ spec }) => void (spec.revisionHistoryLimit = first ? 5 : 6),
          );
        },
        { kubernetesVersion },
      );
    expect([on('1.31'), on('1.34')].map(dangersIn)).toEqual([['refused StatefulSet db'], []]);
    expect(notesIn(on(undefined))).toEqual([expect.stringContaining('1.31')]);
  });

  test.each([
    ['another host', 'b.example.com', ['refused Route web'], []],
    ['no host', undefined, [], ['Route web keeps the host a.example.com until it is deleted']],
  ])('a Route with %s', (_, host, dangers, notes) => {
    const build = (stack, first) =>
      new WebApp(stack, 'web', { ...web, expose: { host: first ? 'a.example.com' : host } });
    const plan = planStack(build, { platform: 'openshift' });
    expect([dangersIn(plan), notesIn(plan)]).toEqual([dangers, notes]);
  });

  const HOOK = { 'argocd.argoproj.io/hook': 'Sync' };
  const policy = (text) => ({ ...HOOK, 'argocd.argoproj.io/hook-delete-policy': text });
  test.each([
    ['plain', {}, {}, true],
    ['a hook', HOOK, HOOK, false],
    ['a hook that is deleted when it passes', policy('HookSucceeded'), policy('HookSucceeded'), false],
    ['a hook that is deleted only when it fails', policy('HookFailed'), policy('HookFailed'), true],
    ['a hook from now on', {}, HOOK, false],
    ['no longer a hook', HOOK, {}, false],
    ['no longer a hook that kept its name', policy('HookFailed'), {}, true],
    ['replaced by force', {}, options('Force=true,Replace=true'), false],
    ['replaced without force', {}, options('Replace=true'), true],
  ])('a Job with a new image that is %s', (_, before, after, refused) => {
    const plan = planStack((stack, first) => {
      const spec = { restartPolicy: 'Never', containers: [{ name: 'job', image: `job:${first ? 1 : 2}` }] };
      const metadata = { name: 'job', annotations: first ? before : after };
      new Resource(stack, 'job', { apiVersion: 'batch/v1', kind: 'Job', metadata, spec: { template: { spec } } });
    });
    expect([...new Set(dangersIn(plan))]).toEqual(refused ? ['refused Job job'] : []);
  });

  test('Force with Replace recreates an object at any sync of its stack', () => {
    const plan = planStack((stack, first) => {
      new Worker(stack, 'w', { image, annotations: options('Force=true,Replace=true') });
      config(stack, 'other', { first: String(first) });
    });
    expect(actionsIn(plan)).toEqual(['change ConfigMap other', 'recreate Deployment w']);
    expect(dangersIn(plan)).toEqual(['deleted Deployment w']);
  });
});

test('a new hook that no sync runs is not said to reach the cluster', () => {
  const plan = planStack((stack, first) => [
    config(stack, 'x'),
    first || config(stack, 't', { 'helm.sh/hook': 'test' }),
  ]);
  expect(objectIn(plan, 'ConfigMap', 't')).toMatchObject({
    action: 'create',
    reason: expect.stringContaining('git only'),
  });
});
