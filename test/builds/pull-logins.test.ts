import * as fs from 'node:fs';
import * as path from 'node:path';
import { CronTask, DockerBuild, Include, Resource, Stack, Task, Worker } from '../../src';
import { manifestOf, testStack } from '../../src/testing';
import { scratch } from '../support/project';
import { errorsOf, findingsOf, image as outside, wavesOf } from '../support/stacks';

const INTERNAL = 'image-registry.openshift-image-registry.svc:5000';
const source = { url: 'https://git.example.com/site.git', ref: '1'.repeat(40) };
const sidecars = { proxy: { image: outside } };
const REGCRED = [{ name: 'regcred' }];

function built(props = {}, buildProps = {}) {
  const defaults = { workloadDefaults: { imagePullSecrets: ['regcred'] }, existing: ['Secret/regcred'] };
  const stack = testStack({ platform: 'openshift', ...defaults, ...props });
  return { stack, image: new DockerBuild(stack, 'site', { source, ...buildProps }).image };
}

function loginOf(stack, kind = 'Deployment', name = 'web') {
  const { spec } = manifestOf(stack, kind, name);
  const { serviceAccountName = 'default', imagePullSecrets } = (spec.jobTemplate?.spec ?? spec).template.spec;
  return { account: serviceAccountName, secrets: imagePullSecrets };
}

test("a pod that runs only the cluster's own images lists no Secret, and keeps its account", () => {
  const { stack, image } = built();
  new Worker(stack, 'web', { image });
  new CronTask(stack, 'report', { image: `${INTERNAL}/openshift/cli:4.20`, schedule: '0 3 * * *' });
  expect([loginOf(stack), loginOf(stack, 'CronJob', 'report')]).toEqual([
    { account: 'default' },
    { account: 'default' },
  ]);
  expect(findingsOf(stack)).toEqual([]);
});

test.each([
  ['an outside image', () => ({ image: outside })],
  ['an image of a namespace to which we give no right', () => ({ image: `${INTERNAL}/others/app:1` })],
  ["its account's login by name", (image) => ({ image, imagePullSecrets: ['default-dockercfg-x7k2p'] })],
])('a pod with %s keeps its Secrets', (_, props) => {
  const { stack, image } = built();
  new Worker(stack, 'web', props(image));
  expect(loginOf(stack).secrets).toContainEqual(REGCRED[0]);
});

test('so does one whose build pushes to a registry', () => {
  const { stack, image } = built({}, { output: { repository: 'registry.example.com/site' } });
  new Worker(stack, 'web', { image });
  expect(loginOf(stack).secrets).toEqual(REGCRED);
});

test('a pod that needs both logins gets an account that is there before it, and may pull from the other stack', () => {
  const { stack, image } = built();
  const other = new Stack(stack.stage, 'other');
  new Worker(other, 'web', { image, sidecars });
  expect(loginOf(other)).toEqual({ account: 'other-pull' });
  expect(manifestOf(other, 'ServiceAccount', 'other-pull').imagePullSecrets).toEqual(REGCRED);
  expect(wavesOf(other)['ServiceAccount other-pull']).toBeLessThan(wavesOf(other)['Deployment web']);
  expect(manifestOf(stack, 'RoleBinding', 'other-pulls-test').subjects).toMatchObject([{ name: 'other-pull' }]);
  expect(findingsOf(stack)).toEqual([]);
});

test("a workload's own account comes a wave before it, so that OpenShift's login is there for the first pod", () => {
  const { stack, image } = built();
  new Worker(stack, 'web', { image }).account();
  expect(wavesOf(stack)).toMatchObject({ 'ServiceAccount web': -1, 'Job site-build': -1, 'Deployment web': 0 });
});

test("an included StatefulSet's Secrets join those of its own account", () => {
  const { stack, image } = built();
  const pod = {
    serviceAccountName: 'db',
    imagePullSecrets: [...REGCRED, { name: 'mirror' }],
    initContainers: [{ name: 'seed', image }],
    containers: [{ name: 'db', image: outside }],
  };
  const objects = [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'db' }, imagePullSecrets: [{ name: 'mirror' }] },
    { apiVersion: 'apps/v1', kind: 'StatefulSet', metadata: { name: 'db' }, spec: { template: { spec: pod } } },
  ];
  const file = path.join(scratch(), 'db.yaml');
  fs.writeFileSync(file, objects.map((object) => JSON.stringify(object)).join('\n---\n'));
  new Include(stack, 'db', { path: file });
  expect(loginOf(stack, 'StatefulSet', 'db')).toEqual({ account: 'db' });
  expect(manifestOf(stack, 'ServiceAccount', 'db').imagePullSecrets).toEqual([{ name: 'mirror' }, ...REGCRED]);
});

test("an account that is not the stage's, or a default one with rights, is refused", () => {
  const { stack, image } = built({ existing: ['Secret/regcred', 'ServiceAccount/vault'] });
  new Worker(stack, 'a', { image, sidecars, serviceAccount: 'vault' });
  new Worker(stack, 'b', { image, sidecars });
  new Worker(stack, 'fixed', { image, sidecars, serviceAccount: 'vault', imagePullSecrets: null });
  new Resource(stack, 'view', {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'RoleBinding',
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
    subjects: [{ kind: 'ServiceAccount', name: 'default', namespace: stack.namespace }],
  });
  expect(errorsOf(stack)).toEqual(
    ['vault', 'default'].map((name) => expect.stringContaining(`oc secrets link ${name} regcred --for=pull`)),
  );
});

test("a Task that runs on change is named after the pod that it gets, since a Job's cannot change", () => {
  const [listed, plain] = [{}, { workloadDefaults: {} }].map((props) => {
    const { stack, image } = built(props);
    new Task(stack, 'seed', { image, run: 'on-change' });
    return stack.toJson().find(({ metadata }) => metadata.name?.startsWith('seed-'));
  });
  expect(listed).toEqual(plain);
});

test("a hook in the cluster's own cli image lists no Secret, and one in an outside image does", () => {
  const secretsWith = (oc) => {
    const { stack } = built({ hookImages: { oc } });
    const other = new Stack(stack.stage, 'other', { dependsOn: [stack] });
    new Worker(other, 'web', { image: outside });
    return loginOf(other, 'Job', 'other-after-test').secrets;
  };
  expect([`${INTERNAL}/openshift/cli:latest`, outside].map(secretsWith)).toEqual([undefined, REGCRED]);
});
