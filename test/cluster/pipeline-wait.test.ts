// The scripts that read objects, with the real kubectl and their own accounts' rights, but outside a pod.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { stackWait } from '../../src/hooks/stack-wait';
import { waitObjects } from '../../src/hooks/wait';
import { runHook } from '../hooks/run-hook';
import { SHARED, describeWithShared } from '../support/optional';
import { scratch } from '../support/project';
import { APP_IMAGE, apply, create, deleteAfterAll, kubeconfigOf, kubectl, namespace, patch, unique } from './support';

const settings = { platform: 'kubernetes', images: {}, pod: {} } as const;
const objectsFor = (namespace, target, timeoutSeconds = 300) =>
  waitObjects({ name: 'up', namespace, target, timeoutSeconds, settings });

function start(hook) {
  const { namespace, name } = hook.metadata;
  const KUBECONFIG = kubeconfigOf(`system:serviceaccount:${namespace}:${name}`);
  return runHook(hook, { env: { KUBECONFIG, POLL_SECONDS: '1' } });
}

async function waitFor(namespace, target) {
  const { hook, rights } = objectsFor(namespace, target);
  await apply(rights);
  return start(hook);
}

test.concurrent(
  'a condition counts only once it is about the newest spec, in whatever case it is written',
  async () => {
    const ns = await namespace('wait');
    const group = `${unique('g')}.example.com`;
    const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
    const object = { apiVersion: `${group}/v1`, kind: 'Policy', name: 'db', namespace: ns };
    const hook = await waitFor(ns, { type: 'condition', object, condition: 'ready' });
    await hook.says("doesn't have a resource type");

    deleteAfterAll(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/policies.${group}`);
    const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }];
    await create({
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `policies.${group}` },
      spec: { group, scope: 'Namespaced', names: { kind: 'Policy', plural: 'policies' }, versions },
    });
    await hook.says('NotFound');
    const set = (condition) => {
      const conditions = [
        { type: 'Synced', status: 'True' },
        { type: 'Ready', ...condition },
      ];
      return apply(
        { apiVersion: object.apiVersion, kind: 'Policy', metadata: { name: 'db' }, status: { conditions } },
        ns,
      );
    };
    await set({ status: 'False', message: 'the disk is "full"\nReady=True||' });
    await hook.says('it has Ready=False (the disk is "full")');
    await set({ status: 'True', observedGeneration: 1 });
    await hook.says('has not yet seen its latest change');
    await set({ status: 'True', observedGeneration: 3 });
    expect((await hook.ended).status).toBe(0);
  },
);

test.concurrent('a wait for a Job ends when the Job fails', async () => {
  const ns = await namespace('wait');
  const pod = { restartPolicy: 'Never', containers: [{ name: 'seed', image: APP_IMAGE, command: ['false'] }] };
  const spec = { backoffLimit: 0, template: { spec: pod } };
  await create({ apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'seed' }, spec }, ns);
  const object = { apiVersion: 'batch/v1', kind: 'Job', name: 'seed', namespace: ns };
  const hook = await waitFor(ns, { type: 'condition', object, condition: 'Complete' });
  expect(await hook.ended).toEqual({ status: 1, log: expect.stringMatching(/error: .* the Job failed: .*backoff/) });
});

test.concurrent('a JSONPath that cannot be read fails at once', async () => {
  const ns = await namespace('wait');
  const object = { apiVersion: 'v1', kind: 'ServiceAccount', name: 'default', namespace: ns };
  const hook = await waitFor(ns, { type: 'value', object, jsonPath: '{.a[}', value: 'x' });
  expect(await hook.ended).toEqual({ status: 1, log: expect.stringContaining('error parsing jsonpath') });
});

test.concurrent('to a wait for a stack, Forbidden, no digest and an old digest all mean not yet', async () => {
  const stack = { name: 'shop', namespace: await namespace('wait') };
  const other = { name: 'api', namespace: await namespace('wait') };
  const objects = stackWait({ stack, other, digest: 'new', retries: undefined, settings });
  const hook = start(objects.own.find(({ kind }) => kind === 'Job'));
  await hook.says('Forbidden');
  await kubectl(['apply', '-f', '-'], { input: objects.other });
  await hook.says('it has not begun to sync this commit');
  for (const [name, content] of Object.entries({ 'api-digest': 'old', 'api-started': 'new' })) {
    await create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { content } }, other.namespace);
  }
  await hook.says('its sync of this commit is running');
  await patch('ConfigMap', 'api-digest', other.namespace, { data: { content: 'new' } });
  expect((await hook.ended).status).toBe(0);
});

describeWithShared('an ImageStream as the real OpenShift gave it', () => {
  test.concurrent.each([
    ['1-created', 'has not arrived'],
    ['2-imported', 'Found'],
    ['3-from-changed-pending', 'has not arrived'],
    ['4-from-changed-done', 'Found ImageStreamTag nginx:latest, sha256:d0619d'],
    ['5-from-changed-failed', 'failed: dockerimage.image.openshift.io "127.0.0.1:5000/demo/nginx:unknown" not found'],
    ['6-corrected-pending', 'has not arrived (an earlier import failed'],
    ['7-corrected-done', 'Found'],
    ['8-from-changed-same-digest', 'Found'],
    ['failed-registry-down', 'connection refused'],
    ['failed-unknown-tag', 'not found'],
    ['imported-by-digest', 'Found'],
    ['output-empty', 'has not arrived'],
    ['output-pushed', 'Found ImageStreamTag nginx:b-1234'],
    ['reference-true', 'Found'],
  ])('%s is read as: %s', async (recording, verdict) => {
    // This oc prints the recording through the real JSONPath printer, which the script asks for last.
    const bin = scratch();
    const oc = '#!/bin/bash\nexec kubectl patch --local -f "$RECORDING" --type merge -p {} "${!#}"\n';
    fs.writeFileSync(path.join(bin, 'oc'), oc, { mode: 0o755 });
    const RECORDING = path.join(SHARED, `facts/openshift-responses/imagestream-${recording}.json`);
    const imageStreamTag = `nginx:${recording === 'output-pushed' ? 'b-1234' : 'latest'}`;
    const { hook } = objectsFor('shop', { type: 'image', imageStreamTag }, 0);
    const env = { RECORDING, KUBECONFIG: '/dev/null', PATH: `${bin}:${process.env.PATH}` };
    expect(await runHook(hook, { env }).ended).toEqual({
      status: verdict.startsWith('Found') ? 0 : 1,
      log: expect.stringContaining(verdict),
    });
  });
});
