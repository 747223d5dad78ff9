// Real git, and Applications written by hand for the moments that a real Argo CD cannot be held in.
import { App, EnvStage, Resource, Stack, Task } from '../../src';
import { readStage } from '../../src/model/read-stage';
import { kindsOf } from '../../src/model/stage-kinds';
import { Clone } from '../../src/status/git';
import { StageReader } from '../../src/status/stage';
import { Workloads } from '../../src/status/workloads';
import { Project } from '../support/project';

const origin = new Project();
const commits: Record<string, string> = {};
const FILE = 'dist/manifests/dev/shop/configmap.settings.yaml';

function commit(name, version) {
  const app = new App({ outdir: origin.path('dist'), pinsDir: origin.path('pins'), argoCd: { repoUrl: origin.dir } });
  const stack = new Stack(new EnvStage(app, 'dev'), 'shop');
  new Resource(stack, 'settings', {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'settings' },
    data: { version },
  });
  new Task(stack, 'smoke', { image: 'example.test/app:1', run: 'post-sync' });
  app.synth();
  commits[name] = origin.commit(name);
}

beforeAll(() => {
  commit('reverted', '2');
  commit('older', '1');
  commit('head', '2');
  origin.git('clone', '-q', '.', '.cdk8s.out/clone');
  origin.write({ 'dist/manifests/dev/shop/README.md': 'Argo CD does not read this.' });
  commits.later = origin.commit();
  commit('overtaking', '3');
  commits.unknown = 'f'.repeat(40);
});

const CLONE = '.cdk8s.out/clone';

async function statusOf({
  at = 'head',
  sync = 'Synced',
  health = 'Healthy',
  last = {},
  history = [],
  edit = undefined,
}) {
  const dist = origin.path(CLONE, 'dist');
  const stage = readStage(dist, 'dev');
  const live = JSON.parse(JSON.stringify(stage.stacks[0].application));
  const { of = at, phase = 'Succeeded', resources = undefined, message = '' } = last as Record<string, never>;
  live.status = {
    sync: { status: sync, revision: commits[at], comparedTo: JSON.parse(JSON.stringify(live.spec)) },
    health: { status: health },
    operationState: { phase, message, operation: { sync: { resources } }, syncResult: { revision: commits[of] } },
    history: history.map((name) => ({ revision: commits[name] })),
  };
  edit?.(live);
  const objects = { served: async () => ({}), get: async ({ name }) => (name === 'shop-dev' ? live : undefined) };
  const argoCd = { objects, api: { connection: { context: 'test' } } };
  const workloads = new Workloads(
    async () => argoCd as never,
    kindsOf(stage),
    () => {},
    false,
  );
  const [{ status }] = await new StageReader(stage, argoCd as never, new Clone(dist), workloads).read(stage.stacks);
  return status;
}

const partial = { resources: [{ kind: 'ConfigMap', name: 'settings' }] };

test.each([
  ['this commit', 'ready', {}],
  ['an older commit', 'not-seen', { at: 'older' }],
  ['a later commit with the same content, which the clone has not fetched', 'ready', { at: 'later' }],
  ['a later commit with other content', 'overtaken', { at: 'overtaking' }],
  ['a commit that cannot be fetched', 'unknown-revision', { at: 'unknown' }],
  ['a post-sync Task that is running', 'syncing', { last: { phase: 'Running' } }],
  ['a sync that is only requested', 'syncing', { edit: (live) => (live.operation = { sync: {} }) }],
  ['a failed sync, although Synced', 'failed', { last: { phase: 'Failed' }, history: ['reverted'] }],
  ['the same after an unrelated commit', 'failed', { at: 'later', last: { of: 'head', phase: 'Failed' } }],
  ['a failure that was reverted', 'ready', { last: { of: 'older', phase: 'Failed' }, history: ['reverted'] }],
  ['objects that were synced past a hook', 'hooks-not-run', { last: partial, history: ['older'] }],
  ['self-heal after a whole sync', 'ready', { last: partial, history: ['head'] }],
  ['content that is seen and not synced', 'not-synced', { sync: 'OutOfSync', last: { of: 'older' } }],
  ['a rollout', 'unhealthy', { health: 'Progressing' }],
  [
    'an Application with another destination',
    'application-differs',
    { edit: ({ spec }) => (spec.destination.namespace = 'x') },
  ],
  [
    'one whose auto-sync was turned off',
    'application-differs',
    { edit: ({ spec }) => (spec.syncPolicy.automated.enabled = false) },
  ],
  [
    'a comparison with its former path',
    'not-seen',
    { edit: ({ status }) => (status.sync.comparedTo.source.path = 'x') },
  ],
  [
    'a forbidden kind',
    'refused',
    { last: { phase: 'Failed', message: 'resource :Namespace is not permitted in project a' } },
  ],
])('%s is %s', async (_, state, application) => {
  expect(await statusOf(application)).toMatchObject({ state });
});

test('a failed hook whose Job a retry has deleted is still named', async () => {
  const job = {
    group: 'batch',
    version: 'v1',
    kind: 'Job',
    namespace: 'shop-dev',
    name: 'smoke-3aabd73-postsync-1798798998',
    message: 'backoff limit',
  };
  const resources = [{ ...job, hookType: 'PostSync', syncPhase: 'PostSync', hookPhase: 'Failed' }];
  const edit = ({ status }) => (status.operationState.syncResult.resources = resources);
  expect(await statusOf({ last: { phase: 'Failed' }, edit })).toMatchObject({
    wave: { phase: 'PostSync' },
    objects: [
      { object: { name: job.name }, message: expect.stringMatching(/^backoff limit; it has since been deleted/) },
    ],
  });
});

test.each([
  ['a rollout', true, { group: 'apps', kind: 'Deployment', syncPhase: 'Sync' }],
  ['a migration', true, { group: 'batch', kind: 'Job', hookType: 'Sync', syncPhase: 'Sync' }],
  ['a smoke test', false, { group: 'batch', kind: 'Job', hookType: 'PostSync', syncPhase: 'PostSync' }],
])('after %s has failed, it advises against a sync of one object: %s', async (_, isAdvised, entry) => {
  const resources = [{ version: 'v1', namespace: 'shop-dev', name: 'web', hookPhase: 'Failed', ...entry }];
  const edit = ({ status }) => (status.operationState.syncResult.resources = resources);
  const { fix } = await statusOf({ last: { phase: 'Failed' }, edit });
  expect(fix.includes('do not sync one object')).toBe(isAdvised);
});

test('it goes by the files on disk, and leaves the clone as it was', async () => {
  expect(origin.git('-C', CLONE, 'rev-parse', 'origin/main')).toBe(commits.head);
  origin.write({ [`${CLONE}/${FILE}`]: origin.read(FILE) });
  expect(await statusOf({})).toMatchObject({ state: 'uncommitted', hasContent: false });
  expect(await statusOf({ at: 'overtaking' })).toMatchObject({ state: 'ready' });
});
