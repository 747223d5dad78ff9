import * as fs from 'node:fs';
import * as path from 'node:path';
import { App, EnvStage, Resource, Stack } from '../../src';
import { DISK_SCHEMA, DISK_SPEC, diskCrd } from '../checks/errors/custom-samples';
import { scratch } from '../support/project';
import { errorsOf, image } from '../support/stacks';
import { argoCd, dangersIn, planApps, planStack } from './planning';

function crds() {
  const file = path.join(scratch(), 'disk.json');
  fs.writeFileSync(file, JSON.stringify(diskCrd(DISK_SCHEMA)));
  return [file];
}

const disk = (stack, change) =>
  new Resource(stack, 'data', { apiVersion: 'store.example.org/v1', kind: 'Disk', spec: { ...DISK_SPEC, ...change } });

describe.each(['another stack', "the App's crds"])('with the CRD in %s', (place) => {
  const refusals = (change) =>
    planApps(
      (app, first) => {
        const stage = new EnvStage(app, 'dev');
        if (place === 'another stack') new Resource(new Stack(stage, 'operator'), 'crd', diskCrd(DISK_SCHEMA));
        disk(new Stack(stage, 'shop'), first ? {} : change);
      },
      { argoCd, crds: place === 'another stack' ? [] : crds() },
    ).dangers.map(({ type, message }) => `${type}: ${message}`);

  test('plan finds the changes that its rules refuse', () => {
    expect(refusals({ class: 'slow', size: 5, mounts: [{ name: 'b', path: '/c' }] })).toEqual([
      `refused: spec.size cannot change in this way, by its CRD's rule "it cannot shrink from 10"`,
      `refused: spec.mounts[0].path cannot change, by its CRD's rule "self == oldSelf"`,
      `refused: spec.class cannot change, by its CRD's rule "class is immutable"`,
    ]);
  });

  test('growth, a default written out and another order pass', () => {
    const mounts = [...DISK_SPEC.mounts].reverse();
    expect(refusals({ class: 'fast', size: 11, keep: '2h', modes: ['write', 'read'], mounts })).toEqual([]);
  });
});

test("a synth holds an object to the App's crds", () => {
  const stack = new Stack(new EnvStage(new App({ crds: crds() }), 'dev'), 'shop');
  disk(stack, { size: 0 });
  expect(errorsOf(stack)).toEqual(['Disk data: spec.size is 0; write 1 or more']);
});

test("a suspended Job's resources may change from Kubernetes 1.36", () => {
  const dangers = (kubernetesVersion, suspend) => {
    const job = (stack, first) => {
      const containers = [{ name: 'main', image, resources: { requests: { cpu: first ? 1 : 2 } } }];
      const spec = { suspend, template: { spec: { restartPolicy: 'Never', containers } } };
      new Resource(stack, 'train', { apiVersion: 'batch/v1', kind: 'Job', spec });
    };
    return dangersIn(planStack(job, { kubernetesVersion }));
  };
  const refused = ['refused Job train'];
  expect([dangers('1.36', true), dangers('1.36', false), dangers('1.35', true)]).toEqual([[], refused, refused]);
});
