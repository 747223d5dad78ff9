import * as fs from 'node:fs';
import * as path from 'node:path';
import { readManifests } from '../../../src/k8s/read/read';
import { SHARED, describeWithShared } from '../../support/optional';
import { mutate, randomOf } from './mutate';
import { OPENSHIFT_SAMPLES, SAMPLES } from './samples';
import { errorsIn } from './verdict';

const samples = Object.values({ ...SAMPLES, ...OPENSHIFT_SAMPLES });

test('every sample passes', () => {
  expect(
    errorsIn(
      samples.map((sample) => sample()),
      { platform: 'openshift' },
    ),
  ).toEqual([]);
});

test('no check throws, prints a hole or changes its input, however malformed that is', () => {
  const random = randomOf(Number(process.env.VERDICT_SEED ?? 1));
  const manifests = Array.from({ length: Number(process.env.VERDICT_CASES ?? 800) }, () => {
    const manifest = random.pick(samples)();
    for (let edits = random.pick([1, 2, 6]); edits > 0; edits--) mutate(manifest, random);
    return manifest;
  });
  const before = JSON.stringify(manifests);
  const errors = errorsIn(manifests, { platform: 'openshift', kubernetesVersion: '1.30' });
  expect(errors.length).toBeGreaterThan(manifests.length / 2);
  expect(errors.map(({ message }) => message).filter((message) => /undefined|NaN|\[object/.test(message))).toEqual([]);
  expect(JSON.stringify(manifests)).toBe(before);
});

describeWithShared('the manifests of real apps', () => {
  test('give only errors that a cluster would give too', () => {
    const corpus = path.join(SHARED, 'corpus');
    const foldersIn = (dir) =>
      fs
        .readdirSync(dir, { withFileTypes: true })
        .flatMap((entry) => (entry.isDirectory() ? path.join(dir, entry.name) : []));
    const manifests = foldersIn(corpus)
      .flatMap(foldersIn)
      // OpenShift Templates, whose parameters have not been filled in.
      .filter((app) => path.basename(app) !== 'templates')
      .flatMap((app) => readManifests(app).objects.map(({ manifest }) => manifest));
    expect(manifests.length).toBeGreaterThan(300);
    // Several apps use the same names.
    const errors = errorsIn(manifests, { platform: 'openshift' }).filter(({ id }) => id !== 'duplicate');
    expect(errors.map(({ message }) => message)).toEqual([
      expect.stringContaining('policy/v1beta1 PodDisruptionBudget was removed'),
      expect.stringContaining('spec.triggers is not a field of DeploymentSpec'),
    ]);
  });
});
