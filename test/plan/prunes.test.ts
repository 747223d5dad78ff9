// What stays until its successor is ready, and what plan says where that cannot be.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, Claim, Config, EnvStage, ExternalSecret, Resource, Stack, Task, WebApp, Worker } from '../../src';
import { staleWaits } from '../../src/plan/stale-waits';
import { readChanged } from '../../src/plan/states';
import { scratch } from '../support/project';
import { image } from '../support/stacks';
import { argoCd, effectsIn, notesIn, planApps, planStack } from './planning';

const stepsIn = (plan) => plan.stacks[0].effects.map(({ wave, type, kind, name }) => `${wave} ${type} ${kind} ${name}`);
const hazardsIn = (plan) =>
  plan.dangers.filter(({ type }) => type !== 'deleted').map(({ type, kind, message }) => `${type} ${kind}: ${message}`);

/** Renames an app and its Config, in a stack with a migration. */
const renamed = (props: (stack) => object, stageProps = {}) =>
  planStack((stack, first) => {
    const name = first ? 'web' : 'front';
    const envFrom = [new Config(stack, `${name}-settings`, { data: { a: 'b' } })];
    const dependsOn = [new Task(stack, 'migrate', { image, envFrom })];
    new WebApp(stack, name, { image, port: 8080, envFrom, dependsOn, ...props(stack) });
  }, stageProps);

test('a renamed app and all that it uses are pruned after everything else', () => {
  const plan = renamed(() => ({}));
  expect(stepsIn(plan)).toEqual([
    '-1 hook Job migrate-*',
    '1 prune Deployment web',
    '1 prune Service web',
    '1 prune ConfigMap web-settings',
    expect.stringMatching(/^1 prune ConfigMap web-settings-copy-/),
  ]);
  expect([...hazardsIn(plan), ...notesIn(plan)]).toEqual([]);
});

test.each([
  [{ ingressClassName: 'traefik' }, {}, 0],
  [{}, { production: true }, 0],
  [{}, { argoCd: { pruneLast: true } }, 1],
])('an Ingress with %j, in a stage with %j, is expected to get an address', (expose, stageProps, notes) => {
  const plan = renamed(() => ({ expose: { host: 'shop.example.com', ...expose } }), stageProps);
  expect(stepsIn(plan)).toContain('1 prune Ingress web');
  expect(hazardsIn(plan)).toEqual([expect.stringMatching(/^outage Ingress: .* Service web may go a moment earlier$/)]);
  const note =
    'the sync stalls before it prunes unless Argo CD finds this healthy: Ingress front. ' +
    'If it never will, first merge argoCd: { pruneLast: false } alone';
  expect(notesIn(plan)).toEqual(Array(notes).fill(note));
});

test('where an Ingress may get no address, no sync waits for it, the old app outlives the migration, and plan names the gap', () => {
  const plan = renamed(() => ({ expose: {} }));
  expect(stepsIn(plan).slice(0, 5)).toEqual([
    '-2 hook Job migrate-*',
    '-1 prune Deployment web',
    '-1 prune Ingress web',
    '-1 prune Service web',
    '-1 prune ConfigMap web-settings',
  ]);
  expect(hazardsIn(plan)).toEqual([
    'outage Deployment: it is pruned in wave -1, and no pod runs until Deployment front is ready',
  ]);
});

describe('what a running pod reads is renamed', () => {
  const store = { kind: 'ClusterSecretStore', name: 'vault' };
  const inputs = {
    ConfigMap: (stack, name) => new Config(stack, name, { data: { a: 'b' } }),
    ExternalSecret: (stack, name) => new ExternalSecret(stack, name, { store, data: { a: { key: 'db' } } }),
  };
  const planOf = ({
    kind = 'ConfigMap',
    pruneLast = false,
    run = 'every-sync',
    optional = false,
    strategy = { type: 'Recreate' } as never,
  }) =>
    planStack(
      (stack, first) => {
        const input = inputs[kind](stack, first ? 'old' : 'new');
        const migrate = new Task(stack, 'migrate', { image, envFrom: [input], run });
        new Task(stack, 'seed', { image, envFrom: [input], run: run === 'every-sync' ? 'on-change' : run });
        const container = { envFrom: [{ configMapRef: { name: input.name, optional } }] };
        const dependsOn = run === 'every-sync' ? [migrate] : [];
        new Worker(stack, 'w', { image, strategy, dependsOn, ...(optional ? { container } : { envFrom: [input] }) });
      },
      { argoCd: { pruneLast } },
    );

  test.each(Object.keys(inputs))('plan names the outage if the %s goes before a migration has passed', (kind) => {
    expect(hazardsIn(planOf({ kind }))).toEqual([
      expect.stringMatching(
        `^outage ${kind}: it is pruned in wave -[12], and no pod of Deployment w can start or restart until wave 0, ` +
          'which is never if Job migrate-. fails$',
      ),
    ]);
  });

  test.each([{ pruneLast: true }, { run: 'post-sync' }, { optional: true }, { strategy: null }])(
    'there is none with %j',
    (options) => {
      expect(hazardsIn(planOf(options))).toEqual([]);
    },
  );
});

test('a commit that removes what prunes last, and adds an Ingress with no class, gets the note', () => {
  const plan = planStack((stack, first) => {
    if (first) new Config(stack, 'old', { data: { a: 'b' } });
    new WebApp(stack, 'web', { image, port: 8080, expose: first ? undefined : {} });
  });
  expect(notesIn(plan)).toEqual([expect.stringContaining('finds this healthy: Ingress web. If it never will')]);
});

test("a Route's host is given up first, since the router refuses a second holder", () => {
  const plan = renamed(() => ({ expose: { host: 'shop.example.com' } }), { platform: 'openshift' });
  expect(stepsIn(plan)).toEqual(expect.arrayContaining(['-1 prune Route web', '1 prune Deployment web']));
  expect(plan.dangers.find(({ type }) => type === 'outage')).toMatchObject({
    kind: 'Route',
    fix: expect.stringContaining("with name: 'web' in expose: it has the host shop.example.com"),
  });
});

test.each([
  ['ReadWriteOnce', '0 prune Deployment web'],
  ['ReadWriteMany', '1 prune Deployment web'],
])('with a %s claim: %s', (mode, step) => {
  const plan = renamed((stack) => ({
    mounts: { '/data': new Claim(stack, 'data', { size: '1Gi', accessModes: [mode] }) },
  }));
  expect(stepsIn(plan)).toContain(step);
});

test('a claim that is pruned while a pod mounts it stalls the sync', () => {
  const plan = planStack((stack, first) => {
    const annotations = { 'argocd.argoproj.io/sync-options': 'Prune=true' };
    if (first) new Claim(stack, 'data', { size: '1Gi', annotations });
    new Worker(stack, 'w', { image, mounts: { '/data': { kind: 'PersistentVolumeClaim', name: 'data' } } });
  });
  expect(hazardsIn(plan)).toEqual([
    expect.stringMatching(/^stalled PersistentVolumeClaim.*Deployment w still mounts it/),
  ]);
});

test('a Job that is replaced makes no sync wait, and neither does a claim that is kept', () => {
  const plan = planStack((stack, first) => {
    new Task(stack, 'seed', { image, args: [String(first)], run: 'on-change' });
    new Worker(stack, 'w', { image, ...(first && { mounts: { '/data': new Claim(stack, 'data', { size: '1Gi' }) } }) });
  });
  expect(plan.stacks[0].effects.filter(({ type }) => type === 'prune').map(({ wave }) => wave)).toEqual([0]);
});

test('a wait that two branches merge into is found, although its own stack did not change', () => {
  const synth = (version) => {
    const outdir = path.join(scratch(), 'dist');
    const stage = new EnvStage(new App({ argoCd, outdir }), 'dev');
    const api = new Stack(stage, 'api');
    new Config(api, 'settings', { data: { version } });
    new Config(new Stack(stage, 'shop', { dependsOn: [api] }), 'settings', { data: { a: 'b' } });
    stage.app.synth();
    return outdir;
  };
  const [main, branch] = [synth('1'), synth('2')];
  const dangers = () =>
    readChanged(main, new Map([['manifests/dev/api/configmap.settings.yaml', undefined]])).linked.flatMap(staleWaits);
  expect(dangers()).toEqual([]);
  fs.cpSync(path.join(branch, 'manifests/dev/api'), path.join(main, 'manifests/dev/api'), { recursive: true });
  expect(dangers()).toMatchObject([{ type: 'stalled', stack: 'shop', name: 'shop-after-api-*' }]);
});

test('the revert of a policy that allows nothing waits for no pod', () => {
  const plan = planStack((stack, first) => {
    new Worker(stack, 'w', { image });
    const spec = { podSelector: {}, policyTypes: ['Egress'] };
    if (first) new Resource(stack, 'deny', { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', spec });
  });
  expect(stepsIn(plan)).toEqual(['0 prune NetworkPolicy deny']);
});

test.each([
  [{}, 'it is pruned, with its Secret db'],
  [{ target: { creationPolicy: 'Orphan' } }, 'it is pruned'],
])('of an ExternalSecret with the spec %j, plan says: %s', (spec, message) => {
  const store = { kind: 'ClusterSecretStore', name: 'vault' };
  const plan = planStack((stack, first) => {
    new Worker(stack, 'api', { image });
    if (first) new ExternalSecret(stack, 'db', { store, data: { url: { key: 'db' } }, spec });
  });
  expect(plan.dangers).toMatchObject([{ kind: 'ExternalSecret', message }]);
});

test.each([
  ['is removed', true],
  ['stays', false],
])('where a stack that was waited for %s, plan speaks of a wait that may hang: %s', (_, isRemoved) => {
  const plan = planApps((app, first) => {
    const stage = new EnvStage(app, 'dev');
    const api = first || !isRemoved ? new Stack(stage, 'api') : undefined;
    if (api) new Worker(api, 'api', { image });
    new Worker(new Stack(stage, 'shop', { dependsOn: first ? [api] : [] }), 'shop', { image });
  });
  expect(notesIn(plan).some((note) => note.includes('"argocd app terminate-op shop-dev"'))).toBe(isRemoved);
});

test('a Job that becomes a hook is said to run at every sync from now on', () => {
  const plan = planStack((stack, first) => new Task(stack, 'seed', { image, adopt: first, restartPolicy: 'Never' }));
  expect(effectsIn(plan)).toContain('hook seed-*: runs, and from now on at every sync');
});

describe('what leaves git but stays', () => {
  const inWave = (wave) => ({ annotations: { 'argocd.argoproj.io/sync-wave': String(wave) } });
  const notesAfter = (removed, stageProps = {}) =>
    notesIn(
      planStack((stack, first) => {
        new Worker(stack, 'api', { image });
        if (first) removed(stack);
      }, stageProps),
    );

  test('in a wave above 0 comes with the command that takes it out of that wave', () => {
    expect(notesAfter((stack) => new Claim(stack, 'data', { size: '1Gi', ...inWave(3) }))).toEqual([
      'PersistentVolumeClaim data stays behind in a wave above 0, which can make this and later syncs wait for what ' +
        'never turns healthy, such as an Ingress with no address. Once Argo CD has read this commit, run ' +
        '"kubectl annotate --overwrite -n shop-dev persistentvolumeclaim/data argocd.argoproj.io/sync-wave=0"',
    ]);
  });

  test('gets one command line, whatever its namespace and name, where the Application does not prune', () => {
    const removed = (stack) => {
      for (const name of ['a', 'b']) new Config(stack, name, inWave(1));
      const metadata = { name: 'read all', ...inWave(2) };
      new Resource(stack, 'role', { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata });
    };
    const [note] = notesAfter(removed, { argoCd: { prune: false } });
    expect(note).toMatch(/^3 objects stay behind/);
    expect(/"(.*)"$/.exec(note)[1].split(' && ').sort()).toEqual([
      "kubectl annotate --overwrite 'clusterrole.rbac.authorization.k8s.io/read all' argocd.argoproj.io/sync-wave=0",
      'kubectl annotate --overwrite -n shop-dev configmap/a configmap/b argocd.argoproj.io/sync-wave=0',
    ]);
  });

  test.each([
    ['in wave 0 or earlier', (stack) => new Claim(stack, 'data', { size: '1Gi' })],
    ['only until it is pruned', (stack) => new Config(stack, 'settings', inWave(3))],
  ])('%s needs no step', (_, removed) => expect(notesAfter(removed)).toEqual([]));
});
