// `status` on the real Argo CD, as a user with exactly the rights that the manual gives.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { loadAll } from 'js-yaml';
import { App, EnvStage, Stack } from '../../../src';
import { CLI, ROOT } from '../../support/project';
import { GATE, Run, configMap, task, web } from '../deploy/site';
import { addWaitImages } from '../support/scenario';
import {
  ARGOCD,
  ArgoApp,
  GitOpsProject,
  apply,
  create,
  createNamespace,
  deleteAfterAll,
  kubeconfigOf,
  kubectl,
  lastRun,
  patch,
  unique,
} from '../support';

const [stage, user] = [unique('s'), unique('reader')];
const STACKS = ['fine', 'late', 'absent', 'slow', 'broken', 'pull', 'after', 'drift', 'refused'];
const project = new GitOpsProject();
const apps = Object.fromEntries(STACKS.map((name) => [name, new ArgoApp(`${name}-${stage}`)]));
const namespace = `shop-${stage}`;
const kubeconfig = kubeconfigOf(user);
let first: string;

function synth(version: string) {
  const app = new App({
    outdir: project.path('dist'),
    pinsDir: project.path('pins'),
    argoCd: { repoUrl: project.url },
  });
  const scope = new EnvStage(app, stage);
  const stack = (name, argoCd = {}, dependsOn = []) => new Stack(scope, name, { namespace, argoCd, dependsOn });
  configMap(stack('fine'), 'fine');
  // It follows a branch that gets the second commit only when the test says so.
  configMap(stack('late', { revision: 'late' }), 'late', { version });
  configMap(stack('absent'), 'absent');
  const slow = stack('slow');
  task(slow, 'slow', `echo step 1; ${GATE}; echo step 2`);
  task(stack('broken', { retries: 0 }), 'migrate', 'echo no such table; exit 3');
  web(stack('pull'), 'web', { image: 'example.test/missing:1', imagePullPolicy: 'Never' });
  configMap(stack('after', {}, [slow]), 'after');
  configMap(stack('drift', { selfHeal: false }), 'drift', { level: 'info' });
  configMap(stack('refused', { project: stage }), 'refused');
  const write = jest.spyOn(process.stderr, 'write').mockReturnValue(true);
  app.synth();
  write.mockRestore();
}

async function grantLeastRights() {
  const [, yaml] = /```yaml\n([^]*?)```/.exec(fs.readFileSync(path.join(ROOT, 'docs/status.md'), 'utf8'));
  const apiGroup = 'rbac.authorization.k8s.io';
  for (const role of loadAll(yaml) as { metadata }[]) {
    const metadata = { name: user, namespace: role.metadata.namespace === ARGOCD ? ARGOCD : namespace };
    await create({ ...role, metadata });
    const binding = {
      roleRef: { apiGroup, kind: 'Role', name: user },
      subjects: [{ apiGroup, kind: 'User', name: user }],
    };
    await create({ apiVersion: `${apiGroup}/v1`, kind: 'RoleBinding', metadata, ...binding });
  }
  for (const kind of ['roles', 'rolebindings'])
    deleteAfterAll(`/apis/${apiGroup}/v1/namespaces/${ARGOCD}/${kind}/${user}`);
}

const start = (...args) =>
  new Run(process.execPath, [CLI, 'status', stage, '--kubeconfig', kubeconfig, ...args], { cwd: project.dir });

/** Follows a stack until `status` reports this, then asks once and returns its answer. */
async function statusOnce(name: string, pattern: string | RegExp, exitCode = 1) {
  const follower = start(name, '--wait');
  await follower.shows(pattern).finally(() => follower.child.kill());
  const run = await start(name, '--format', 'json').exits(exitCode);
  expect(run.stderr).not.toContain('warning');
  return JSON.parse(run.stdout).stacks[0];
}

beforeAll(async () => {
  await Promise.all([addWaitImages(), createNamespace(namespace)]);
  await grantLeastRights();
  synth('1');
  first = project.commit();
  project.git('branch', 'late');
  synth('2');
  project.commit();
  const spec = { sourceRepos: ['*'], destinations: [{ server: '*', namespace: 'elsewhere' }] };
  await create({
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'AppProject',
    metadata: { name: stage, namespace: ARGOCD },
    spec,
  });
  deleteAfterAll(`/apis/argoproj.io/v1alpha1/namespaces/${ARGOCD}/appprojects/${stage}`);
  const installed = STACKS.filter((name) => name !== 'absent');
  await apply(installed.map((name) => project.read(`dist/applications/${stage}/${name}.yaml`)).join(''));
});

test.concurrent('in sync', async () => {
  expect(await statusOnce('fine', 'synced and healthy', 0)).toMatchObject({ state: 'ready', hasContent: true });
});

test.concurrent("an older commit's Synced and Healthy does not pass, and --wait sees the new one land", async () => {
  await apps.late.synced(first);
  const { stdout } = await start('late').exits(1);
  expect(stdout).toMatch(new RegExp(`late +not-seen +${first.slice(0, 7)} +other +Synced +Healthy`));
  const follower = start('late', '--wait');
  await follower.shows('configmap.late.yaml differs');
  project.git('branch', '-f', 'late', 'main');
  await apps.late.refresh();
  await follower.exits(0);
});

test.concurrent('no Application', async () => {
  const { stdout } = await start('absent', '--wait').exits(1);
  expect(stdout).toContain(`fix: kubectl apply -f dist/bootstrap/${stage}.yaml`);
  expect(stdout).toMatch(/absent +no-application/);
});

test.concurrent('a running hook, and a stack that waits for its stack', async () => {
  const follower = start('slow', 'after', '--wait');
  await follower.shows('slow/slow | step 1');
  await follower.shows('after: it waits for stack slow');
  const [slow, after] = JSON.parse((await start('slow', 'after', '--format', 'json').exits(1)).stdout).stacks;
  expect(slow).toMatchObject({
    state: 'syncing',
    wave: { phase: 'Sync' },
    objects: [{ object: { name: expect.stringMatching(/^slow-/) } }],
  });
  expect(after).toMatchObject({ state: 'waiting-for-stack', hasContent: true });
  await kubectl.try([
    'exec',
    '-n',
    namespace,
    `job/${(await lastRun(namespace, 'slow')).metadata.name}`,
    '--',
    'touch',
    '/tmp/gate',
  ]);
  expect((await follower.exits(0)).linesOf('slow/slow')).toEqual(['step 1', 'step 2']);
});

test.concurrent('a failed hook', async () => {
  const { stdout } = await start('broken', '--wait').exits(1);
  expect(stdout).toMatch(/broken +failed/);
  expect(stdout).toMatch(/ended with exit code 3\n +last lines of pod \S+\n +\| no such table\n +fix: push a fix/);
});

test.concurrent('an image that cannot be pulled', async () => {
  const { objects } = await statusOnce(
    'pull',
    /example.test\/missing:1 cannot be pulled[^]*synced, but|synced, but[^]*cannot be pulled/,
  );
  expect(objects).toMatchObject([{ object: { kind: 'Deployment' }, problems: [{ reason: 'image' }] }]);
});

test.concurrent('drift', async () => {
  await apps.drift.synced();
  await patch('ConfigMap', 'drift', namespace, { data: { level: 'debug' } });
  await apps.drift.until('OutOfSync', ({ status }) => status.sync.status === 'OutOfSync');
  const { stdout } = await start('drift', '--wait').exits(1);
  expect(stdout).toMatch(/drift +drifted[^]*\n {2}ConfigMap drift: differs from git/);
});

test.concurrent("a project's refusal", async () => {
  const { stdout } = await start('refused', '--wait').exits(1);
  expect(stdout).toMatch(new RegExp(`refused +refused[^]*in project '${stage}'\n {2}fix: let the AppProject allow`));
});
