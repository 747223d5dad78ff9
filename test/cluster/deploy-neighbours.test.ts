// Two repositories deploy random histories of one stage into the same namespaces. DEPLOY_SEEDS=20 runs more of them.
import { Resource, Stack } from '../../src';
import { Site } from './deploy/site';
import { deleteAfterAll, list } from './support';

const SEEDS = Number(process.env.DEPLOY_SEEDS ?? 4);
const STEPS = 10;
const STACKS = ['common', 'shop', 'billing'];
const LABEL = 'example.test/history';

const url = (team) => ({ argoCd: { repoUrl: `https://git.example.com/${team}/infra.git` } });
const PAIRS = [
  [{ name: 'team-a' }, { name: 'team-b' }],
  [url('team-a'), url('team-b')],
  [{}, {}],
  [{ name: 'team-a' }, {}],
];

function randomFrom(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b9);
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  return <T>(items: readonly T[]) => items[below(items.length)];
}

/** A commit: each stack's namespace, and each object's stack. An object called `role-…` is cluster-scoped. */
interface Commit {
  stacks: Record<string, string>;
  objects: Record<string, string>;
}

const keyOf = ({ stacks, objects }: Commit, name) => `${name.startsWith('role') ? '' : stacks[objects[name]]}/${name}`;
const keysOf = (commit: Commit) => Object.keys(commit.objects).map((name) => keyOf(commit, name));

function nextCommit(old: Commit, pick, names: string[], namespaces: string[]): Commit {
  const { stacks, objects } = structuredClone(old);
  const put = (name, stack) => {
    stacks[stack] ??= pick(namespaces);
    objects[name] = stack;
  };
  const edits = [
    () => put(pick(names), pick(STACKS)),
    () => put(pick(names), pick(STACKS)),
    () => delete objects[pick(names)],
    () => (stacks[pick(STACKS)] = pick(namespaces)),
    () => {
      const [from, to] = [pick(STACKS), pick(STACKS)];
      for (const name of names) if (objects[name] === from) put(name, to);
    },
  ];
  for (let count = 0; count < 3 || Object.keys(objects).length === 0; count++) pick(edits)();
  for (const stack of STACKS) if (!Object.values(objects).includes(stack)) delete stacks[stack];
  return { stacks, objects };
}

function synth(site: Site, { stacks, objects }: Commit, team: string) {
  site.synthStage((stage) => {
    for (const [id, namespace] of Object.entries(stacks)) {
      const stack = new Stack(stage, id, { namespace });
      for (const name of Object.keys(objects).filter((name) => objects[name] === id)) {
        const type = name.startsWith('role')
          ? { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole' }
          : { apiVersion: 'v1', kind: 'ConfigMap' };
        if (type.kind === 'ClusterRole') deleteAfterAll(`/apis/${type.apiVersion}/clusterroles/${name}`);
        new Resource(stack, name, { ...type, metadata: { name, labels: { [LABEL]: site.stage, team } } });
      }
    }
  });
}

/** The live objects of each team, by key. */
async function liveOf(stage: string, team: string) {
  const lists = await Promise.all(
    ['ConfigMap', 'ClusterRole'].map((kind) => list(kind, '', `${LABEL}=${stage},team=${team}`)),
  );
  return Object.fromEntries(
    lists.flat().map(({ metadata }) => [`${metadata.namespace ?? ''}/${metadata.name}`, metadata]),
  );
}

test.concurrent.each(Array.from({ length: SEEDS }, (_, seed) => seed))(
  "each repository's objects keep their UIDs, and the other never changes them (seed %d)",
  async (seed) => {
    const pick = randomFrom(seed);
    const pair = PAIRS[seed % PAIRS.length];
    const first = new Site({}, pair[0]);
    const { stage } = first;
    const namespaces = ['one', 'two'].map((name) => first.namespaceOf(name));
    const contested = ['both', `role-${stage}`];
    const teams = [first, first.neighbour(pair[1])].map((site, index) => ({
      site,
      name: 'ab'[index],
      names: [...contested, ...['map-1', 'map-2', 'map-3', `role-${stage}`].map((name) => `${name}-${'ab'[index]}`)],
      commit: { stacks: {}, objects: {} } as Commit,
    }));

    for (let step = 0; step < STEPS; step++) {
      const us = pick(teams);
      const them = teams.find((team) => team !== us);
      const [ours, theirs] = await Promise.all([liveOf(stage, us.name), liveOf(stage, them.name)]);
      const commit = nextCommit(us.commit, pick, us.names, namespaces);
      const action = pick(['deploy', 'deploy', 'deploy', 'deploy one first', 'take a name', 'destroy']);
      if (action === 'take a name') us.site.appProps = { ...us.site.appProps, name: `team-${us.name}` };
      synth(us.site, commit, us.name);

      const collides = keysOf(commit).some((key) => key in theirs);
      if (action === 'destroy') await us.site.destroy('--yes');
      else if (collides)
        expect((await us.site.start('deploy', '--yes').exits(1)).stderr).toMatch(/repository.* deployed/);
      else {
        if (action === 'deploy one first') await us.site.deploy(pick(Object.keys(commit.stacks)), '--yes');
        await us.site.deploy('--yes');
        us.commit = commit;
      }

      const now = await liveOf(stage, us.name);
      expect({ step, live: await liveOf(stage, them.name) }).toEqual({ step, live: theirs });
      const wanted = action === 'destroy' ? [] : collides ? Object.keys(ours) : keysOf(commit);
      expect({ step, keys: Object.keys(now).sort() }).toEqual({ step, keys: wanted.sort() });
      for (const key of wanted.filter((key) => key in ours))
        expect([step, key, now[key].uid]).toEqual([step, key, ours[key].uid]);
    }
  },
);
