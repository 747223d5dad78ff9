// The soak's oracle must be able to fail: here it meets release 1.1's faults, and a plan that is wrong.
import { addJamPolicy } from '../../soak/disturber';
import { addSoakImages } from '../../soak/program';
import type { Commit, Part, Source } from '../../soak/source';
import { Trial } from '../../soak/trial';
import { RELEASE_1_1, loadRelease } from '../support/releases';

type Changes = Record<string, Partial<Part>>;

/** A commit of one stack. An exposed app calls another, which follows a migration and reads a Config with it. */
function shop(changes: Changes = {}, more: Partial<Commit> = {}, platform: Source['platform'] = 'kubernetes'): Commit {
  const part = (id, type, image, uses, rest = {}) => ({
    id,
    type,
    name: id,
    stack: 'shop',
    version: 1,
    image,
    uses,
    ...rest,
    ...changes[id],
  });
  const source: Source = {
    platform,
    hasController: true,
    production: true,
    sharesNamespace: false,
    stacks: [{ name: 'shop', dependsOn: [] }],
    parts: [
      part('config', 'config', 0, []),
      part('task', 'task', 1, ['config'], { run: 'every-sync' }),
      part('api', 'web', 2, ['config', 'task'], { replicas: 2 }),
      part('web', 'web', 3, ['api'], { expose: 'ingress' }),
    ],
    names: 0,
  };
  return { source, edits: [JSON.stringify(changes)], ...more };
}

const faultsOf = (release, commits: Commit[]) => new Trial(release).run(() => commits.shift());
const syncOne = { disturbances: [{ type: 'sync-one' as const, number: 0 }] };
const failing = { task: { version: 2, fails: true } };

let old;
beforeAll(async () => {
  await Promise.all([addSoakImages(), addJamPolicy()]);
  old = loadRelease(RELEASE_1_1);
});

const hidden = { web: { replicas: 2, expose: undefined, uses: [] } };
// Release 1.1 fails requests as its pods start, and a history ends at its first fault. So nothing calls these apps.
const quiet = (changes: Changes = {}, ...rest: [Partial<Commit>?, Source['platform']?]) =>
  shop({ ...hidden, ...changes }, ...rest);
const FAILED = /^requests to web failed/;
const EARLY = /^Pod .*\/api-.* ran before task=2 had passed/;

test.concurrent.each<[string, RegExp, Commit[]]>([
  ['a new version', FAILED, [shop(), shop({ web: { version: 2 } })]],
  ['a renamed callee', FAILED, [shop(), shop({ api: { name: 'backend' } })]],
  ['an app with no dependsOn', /ran before task=1/, [shop({ api: { sharesImage: true }, task: { fails: true } })]],
  ['a sync of one object', EARLY, [quiet(), quiet(failing, syncOne)]],
  ['a renamed key', /reads version0 of .*, which is gone/, [quiet(), quiet({ ...failing, config: { key: 1 } })]],
  ['a new autoscaler', /^web fell to 1 replicas/, [shop(hidden), shop({ web: { ...hidden.web, autoscale: true } })]],
  [
    'a commit during the retry of a self-heal',
    EARLY,
    [quiet({}, {}, 'openshift'), quiet(failing, { disturbances: [{ type: 'jam', number: 0 }] }, 'openshift')],
  ],
])('it finds the fault of release 1.1 at %s', async (_, fault, commits) => {
  expect(await faultsOf(old, commits)).toContainEqual(expect.stringMatching(fault));
});

test.concurrent('it finds none in this release', async () => {
  const trial = new Trial(loadRelease());
  const changes = { api: { name: 'backend', sharesImage: true }, config: { key: 1 } };
  const fixed = { ...changes, task: { version: 3 } };
  const commits = [
    shop(),
    shop(
      { ...failing, config: { key: 1 } },
      { disturbances: [...syncOne.disturbances, { type: 'delete-pod', seconds: 5, number: 0 }] },
    ),
    shop(fixed),
    shop(
      { ...fixed, api: { ...changes.api, autoscale: true, version: 2 }, web: { name: 'www' } },
      { disturbances: [{ type: 'jam', number: 0 }] },
    ),
  ];
  expect(await trial.run(() => commits.shift())).toEqual([]);
  expect(trial.counts).toMatchObject({
    commits: 4,
    'objects synced alone': 1,
    'pods deleted by hand': 1,
    'self-heals jammed': 1,
  });
  expect(trial.counts['requests that made an app call another']).toBeGreaterThan(100);
});

test.concurrent('it finds what a plan leaves out, and what it makes up', async () => {
  const release = loadRelease();
  const makePlan = (dist, revision) => {
    const plan = release.makePlan(dist, revision);
    const [{ objects, effects }] = plan.stacks;
    const restart = effects.findIndex(({ type }) => type === 'restart');
    if (restart >= 0) {
      const { namespace } = effects.splice(restart, 1)[0];
      objects.push({ action: 'create', apiVersion: 'v1', kind: 'Service', namespace, name: 'ghost', fields: [] });
    }
    return plan;
  };
  expect(await faultsOf({ ...release, makePlan }, [shop(), shop({ web: { version: 2 } })])).toEqual([
    expect.stringMatching(/^Service .*\/ghost was not created, although plan said so/),
    expect.stringMatching(/^Deployment .*\/web was restarted, which plan did not say/),
  ]);
});
