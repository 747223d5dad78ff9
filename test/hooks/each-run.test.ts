import { App, EnvStage, Resource, Stack, Task } from '../../src';
import { nameAllRunsAlike } from '../../src/hooks/each-run';
import { manifestOf } from '../../src/testing';
import { annotated, object, workload } from '../checks/warnings/fixtures';
import { argoCd } from '../plan/planning';
import { image } from '../support/stacks';

const UPGRADE = { 'helm.sh/hook': 'pre-install,pre-upgrade' };
const job = (annotations, name = 'migrate') =>
  annotated(workload('Job', name, { pod: { restartPolicy: 'Never' } }), annotations);
const running = (container) =>
  workload('Deployment', 'web', {
    selector: { matchLabels: { app: 'web' } },
    pod: { initContainers: [{ name: 'first', image, ...container }] },
  });
const elsewhere = (manifest) => ({ ...manifest, metadata: { ...manifest.metadata, namespace: 'other' } });
function withPod(hook, metadata, container = {}) {
  hook.spec.template.metadata = metadata;
  Object.assign(hook.spec.template.spec.containers[0], container);
  return hook;
}
const RBAC = 'rbac.authorization.k8s.io/v1';
const role = (rule) => ({
  apiVersion: RBAC,
  kind: 'Role',
  metadata: { name: 'reader' },
  rules: [{ apiGroups: ['batch'], resources: ['jobs'], verbs: ['get'], ...rule }],
});

const newStack = () => new Stack(new EnvStage(new App({ argoCd }), 'dev'), 'shop');
function emitted(hook, ...others) {
  const stack = newStack();
  [hook, ...others].forEach((manifest, index) => new Resource(stack, `r${index}`, manifest));
  return manifestOf(stack, 'Job', hook.metadata.name);
}

test.each([
  ["a chart's upgrade hook", [job(UPGRADE)]],
  ["a hook with Argo CD's annotation", [job({ 'argocd.argoproj.io/hook': 'PostSync' })]],
  ['a hook whose name is a word in a command', [job(UPGRADE), running({ args: ['./manage', 'migrate'] })]],
  ['a hook beside a role that reads any Job', [job(UPGRADE), role({}), object('ServiceAccount', 'migrate')]],
  [
    'a hook that runs a command of its own name',
    [withPod(job(UPGRADE), {}, { args: ['migrate'] }), running({ args: ['jobs'] })],
  ],
  [
    'a hook whose account has its name, beside an operator that reads Jobs',
    [
      withPod(job(UPGRADE), { labels: { 'app.kubernetes.io/name': 'migrate' } }),
      {
        ...object('RoleBinding', 'migrate', { subjects: [{ kind: 'ServiceAccount', name: 'migrate' }] }),
        apiVersion: RBAC,
      },
      role({}),
    ],
  ],
  [
    'a hook whose namesake is awaited in another namespace',
    [job(UPGRADE), elsewhere(running({ args: ['job/migrate'] }))],
  ],
  ['a hook whose name starts a longer one', [job(UPGRADE), running({ args: ['job', 'migrate-more'] })]],
])('each run of %s has its own Job, which goes after a day', (_, [hook, ...others]) => {
  const { metadata, spec } = emitted(hook, ...others);
  expect([metadata.name, metadata.generateName, metadata.labels, spec.ttlSecondsAfterFinished]).toEqual([
    undefined,
    'migrate-',
    expect.objectContaining({ 'cdk8s-stages/hook': 'migrate' }),
    86400,
  ]);
});

test.each([
  ['a script waits for', [job(UPGRADE), running({ command: ['sh', '-c', 'kubectl wait job/migrate'] })]],
  [
    'a variable names, for an image that waits',
    [job(UPGRADE), running({ env: [{ name: 'FOR', value: 'migrate' }] }), role({})],
  ],
  ['a line of a file names', [job(UPGRADE), object('ConfigMap', 'waits', { data: { list: 'jobs:\nmigrate' } })]],
  ['a script names through a variable', [job(UPGRADE), running({ args: ['wait', 'job/$(RELEASE)-migrate'] })]],
  [
    'a pod of another namespace waits for',
    [job(UPGRADE), elsewhere(running({ args: ['-n', 'shop-dev', 'job/migrate'] }))],
  ],
  ['a setting names', [job(UPGRADE), object('ConfigMap', 'waits', { data: { jobName: 'migrate' } })]],
  [
    'names itself in the label that the API server checks',
    [withPod(job(UPGRADE), { labels: { 'job-name': 'migrate' } })],
  ],
  ['names itself in its command', [withPod(job(UPGRADE), {}, { args: ['annotate', 'job/migrate'] })]],
  [
    'gives its pods host names',
    [annotated(workload('Job', 'migrate', { pod: { restartPolicy: 'Never', subdomain: 'peers' } }), UPGRADE)],
  ],
  ['is annotated to do so', [job({ ...UPGRADE, 'cdk8s-stages/keep-name': 'true' })]],
  ['a role names', [job(UPGRADE), role({ resourceNames: ['migrate'] })]],
  ['a Service selects', [job(UPGRADE), object('Service', 's', { spec: { selector: { 'job-name': 'migrate' } } })]],
  ['does not run again once it has passed', [job({ ...UPGRADE, 'helm.sh/hook-delete-policy': 'hook-failed' })]],
  ['is a delete hook', [job({ 'helm.sh/hook': 'pre-upgrade,pre-delete' })]],
  ['runs only at the install', [job({ 'helm.sh/hook': 'pre-install' })]],
  ['is no hook', [job({})]],
])('a Job that %s keeps its name', (_, [hook, ...others]) => {
  const { metadata, spec } = emitted(hook, ...others);
  expect([metadata.name, metadata.generateName, spec.ttlSecondsAfterFinished]).toEqual([
    'migrate',
    undefined,
    undefined,
  ]);
});

test('an adopted Task that is a hook has a Job for each run too', () => {
  const stack = newStack();
  new Task(stack, 'migrate', { image, adopt: true, annotations: UPGRADE });
  expect(manifestOf(stack, 'Job', 'migrate').metadata.generateName).toBe('migrate-');
});

test('deploy runs a hook under the whole name that it was given', () => {
  const name = 'a-release-with-a-long-name-kube-prometheus-admission-create';
  const hook = structuredClone(emitted(job(UPGRADE, name)));
  expect(hook.metadata.generateName).toHaveLength(36);
  nameAllRunsAlike(hook);
  expect([hook.metadata.name, hook.metadata.generateName]).toEqual([name, undefined]);
});

test.each([
  ['a hook', (stack) => new Resource(stack, 'second', job(UPGRADE))],
  ['a plain Job', (stack) => new Resource(stack, 'second', job({}))],
  ['a Task', (stack) => new Task(stack, 'migrate', { image })],
  [
    'a Task of another stack',
    (stack) => new Task(new Stack(stack.stage, 'b', { namespace: 'shop-dev' }), 'migrate', { image }),
  ],
])('a hook and %s of its name are duplicates', (_, add) => {
  const stack = newStack();
  new Resource(stack, 'first', job(UPGRADE));
  add(stack);
  expect(stack.stage.app.render().findings.map(({ check }) => check)).toContain('duplicate');
});
