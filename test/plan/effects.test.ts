import { Config, Resource, S2IBuild, Task, Wait, WebApp, Worker } from '../../src';
import { effectsIn, notesIn, planStack } from './planning';

const image = 'example.test/web:1';

describe('in a build pipeline', () => {
  const pipeline = (changed: 'ref' | 'replicas') =>
    planStack(
      (stack, first) => {
        const source = { url: 'https://git.example.com/site.git', ref: changed === 'ref' && !first ? 'v2' : 'v1' };
        const { image } = new S2IBuild(stack, 'site', { builder: 'example.test/nginx:1', source });
        const migrate = new Task(stack, 'migrate', { image });
        const replicas = changed === 'replicas' && !first ? 0 : 1;
        new WebApp(stack, 'web', { image, port: 8080, replicas, dependsOn: [migrate] });
      },
      { platform: 'openshift' },
    );

  test('a new ref builds, migrates and restarts, in that order', () => {
    expect(effectsIn(pipeline('ref'))).toEqual([
      expect.stringMatching(/^build site-build-\*: builds site:\w+/),
      'hook migrate-*: runs, as at every sync',
      'restart web: restarts for: image, Task migrate',
    ]);
  });

  test('any other change runs the hooks too, but builds nothing', () => {
    expect(effectsIn(pipeline('replicas'))).toEqual([
      expect.stringMatching(/^hook site-build-\*: finds site:\w+, and builds nothing/),
      'hook migrate-*: runs, as at every sync',
      'scale web: scales from 1 to 0',
    ]);
  });
});

test('a change to a hook of ours alone runs it', () => {
  const plan = planStack((stack, first) => new Wait(stack, 'db', { tcp: `db:${first ? 1 : 2}` }));
  expect(effectsIn(plan)).toEqual(['hook db-*: waits, as at every sync']);
});

const hook = (stack, name, phase, data = {}) => {
  const metadata = { name, annotations: { 'argocd.argoproj.io/hook': phase } };
  new Resource(stack, name, { apiVersion: 'v1', kind: 'ConfigMap', metadata, data });
};

test('a change to any other hook alone starts no sync', () => {
  const plan = planStack((stack, first) => hook(stack, 'mine', 'Sync', { first: String(first) }));
  expect(effectsIn(plan)).toEqual([]);
  expect(notesIn(plan)).toEqual([expect.stringContaining('starts no sync')]);
});

test('hooks run by phase, and not those for a failure', () => {
  const plan = planStack((stack, first) => {
    for (const phase of ['PostSync', 'PreSync', 'SyncFail', 'Skip']) hook(stack, phase.toLowerCase(), phase);
    new Worker(stack, 'w', { image, args: [String(first)] });
  });
  expect(plan.stacks[0].effects.map(({ phase, name }) => `${phase} ${name}`)).toEqual([
    'PreSync presync',
    'Sync w',
    'PostSync postsync',
  ]);
});

test("a change to the Application's settings alone runs no hook", () => {
  const plan = planStack((stack, first) => {
    new Task(stack, 'migrate', { image });
    stack.patchApplication(({ spec }) => void (spec.revisionHistoryLimit = first ? 1 : 2));
  });
  expect(plan.stacks[0].objects).toHaveLength(1);
  expect(effectsIn(plan)).toEqual([]);
});

test('a restart names the configuration behind it, and pods that miss a change are pointed out', () => {
  const plan = planStack((stack, first) => {
    const settings = new Config(stack, 'settings', { data: { mode: String(first), same: 'x' } });
    new Worker(stack, 'other', { image, env: { SAME: settings.key('same') }, strategy: { type: 'Recreate' } });
    new Worker(stack, 'ours', { image, envFrom: [settings] });
    new Worker(stack, 'adopted', { image, envFrom: [settings], adopt: true, selector: { app: 'adopted' } });
  });
  expect(effectsIn(plan)).toEqual([
    'restart ours: restarts for: ConfigMap settings',
    expect.stringMatching(/^prune settings-copy-/),
  ]);
  expect(notesIn(plan)).toEqual([
    'Deployment adopted does not restart, although it reads ConfigMap settings, which changes',
  ]);
});

test.each([
  [3, []],
  [1, ['scale w: scales from 1 to 3']],
])('an autoscaler in place of %d replicas', (replicas, effects) => {
  const plan = planStack((stack, first) => {
    const scale = first ? { replicas } : { autoscale: { min: 3, max: 5 } };
    new Worker(stack, 'w', { image, resources: { requests: { cpu: '1' } }, ...scale });
  });
  expect(effectsIn(plan).filter((effect) => effect.startsWith('scale'))).toEqual(effects);
});

test('a paused Deployment restarts nothing until it is resumed', () => {
  const step = (tags, pauses) =>
    effectsIn(
      planStack((stack, first) => {
        const { deployment } = new Worker(stack, 'w', { image: `web:${tags[first ? 0 : 1]}` });
        deployment.patch(({ spec }) => void (spec.paused = pauses[first ? 0 : 1]));
      }),
    );
  expect(step([1, 2], [true, true])).toEqual(['pending w: gets a new template (image), but is paused']);
  expect(step([2, 2], [true, false])).toEqual(['pending w: restarts any pods that it held back on an older template']);
});
