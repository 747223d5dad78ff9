// The soak's oracle must be able to fail: here it meets a real outage, and a plan that is wrong.
import type { Commit, Part, Source } from '../../soak/source';
import { Trial } from '../../soak/trial';
import { RELEASE_1_0, loadRelease } from '../support/releases';

/** A commit of one stack, in which an app follows a migration and both read a Config. */
function shop(changes: Record<string, Partial<Part>> = {}): Commit {
  const part = (type, uses, more = {}) => ({
    id: type,
    type,
    name: type,
    stack: 'shop',
    version: 1,
    uses,
    ...more,
    ...changes[type],
  });
  const source: Source = {
    platform: 'kubernetes',
    hasController: true,
    production: true,
    sharesNamespace: false,
    stacks: [{ name: 'shop', dependsOn: [] }],
    parts: [
      part('config', []),
      part('task', ['config'], { run: 'every-sync' }),
      part('web', ['config', 'task'], { expose: 'ingress' }),
    ],
    names: 0,
  };
  return { source, edits: [JSON.stringify(changes)] };
}

const faultsOf = (release, ...commits: Commit[]) => {
  let at = 0;
  return new Trial(release).run(() => commits[at++]);
};
const renamed = { web: { name: 'store' }, config: { name: 'settings' } };
const failingRename = shop({ ...renamed, task: { fails: true } });

test.concurrent("it finds release 1.0's outage at a rename", async () => {
  expect(await faultsOf(loadRelease(RELEASE_1_0), shop(), failingRename)).toEqual([
    'shop/web was left without a ready pod',
  ]);
});

test.concurrent('it finds none in this release', async () => {
  const trial = new Trial(loadRelease());
  const commits = [shop(), failingRename, shop(renamed)];
  expect(await trial.run(() => commits.shift())).toEqual([]);
  expect(trial.counts).toMatchObject({ commits: 3, 'syncs that failed': 1 });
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
  expect(await faultsOf({ ...release, makePlan }, shop(), shop({ config: { version: 2 } }))).toEqual([
    expect.stringMatching(/^Service .*\/ghost was not created, although plan said so/),
    expect.stringMatching(/^Deployment .*\/web was restarted, which plan did not say/),
  ]);
});
