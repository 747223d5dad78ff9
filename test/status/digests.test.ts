import { ObjectIndex } from '../../src/model/object-index';
import { runningDigest } from '../../src/status/digests';

const image = 'registry.example.com/site:0123456789ab';
const [A, B] = ['a', 'b'].map((digit) => `sha256:${digit.repeat(64)}`);
const metadata = { name: 'site', namespace: 'dev' };
const pushes = { output: { to: { name: image } } };
const stage = new ObjectIndex([
  { apiVersion: 'v1', kind: 'Pod', metadata, spec: { containers: [{ name: 'web', image }] } },
  { apiVersion: 'build.openshift.io/v1', kind: 'BuildConfig', metadata, spec: pushes },
]);

const pod = (digest, phase = 'Running') => ({
  metadata,
  spec: { initContainers: [{ name: 'web', image }], containers: [{ name: 'proxy', image: 'proxy:1' }] },
  status: {
    phase,
    initContainerStatuses: [{ name: 'web', imageID: `registry.example.com/site@${digest}` }],
    containerStatuses: [{ name: 'proxy', imageID: `proxy@sha256:${'c'.repeat(64)}` }],
  },
});
const build = (imageDigest, day) => ({
  spec: pushes,
  status: { phase: 'Complete', completionTimestamp: `2026-01-0${day}T00:00:00Z`, output: { to: { imageDigest } } },
});
const digestWith = (live) => runningDigest(image, stage, { list: async ({ kind }) => ({ items: live[kind] ?? [] }) });

test('what runs counts, and not a pod that has ended or a later build', async () => {
  expect(await digestWith({ Pod: [pod(A), pod(B, 'Succeeded')], Build: [build(B, 1)] })).toBe(A);
});

test('with no pod, the last Build that pushed the tag counts', async () => {
  expect(await digestWith({ Build: [build(A, 1), build(B, 2)] })).toBe(B);
});

test('two images under one tag, or no trace of any, is refused', async () => {
  await expect(digestWith({ Pod: [pod(A), pod(B)] })).rejects.toThrow(`both ${A} and ${B}`);
  await expect(digestWith({})).rejects.toThrow('promote without --verify');
});
