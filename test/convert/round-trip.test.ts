import * as fs from 'node:fs';
import * as path from 'node:path';
import fc from 'fast-check';
import * as sdk from '../../src';
import { canonicalJson } from '../../src/base/data';
import { asSynthesized } from '../../src/convert/compare';
import { nameRunsOfOtherHooks } from '../../src/hooks/each-run';
import { convert } from '../../src/convert/convert';
import { readManifests } from '../../src/k8s/read/read';
import { toYaml } from '../../src/k8s/yaml-writer';
import { scratch } from '../support/project';
import { ROOT } from '../support/project';
import { apps } from './arbitrary';
import { expectProven, quickProject, withoutArgoCd } from './support';

const samples = fc.sample(apps, { seed: Number(process.env.SEED ?? 2031), numRuns: Number(process.env.RUNS ?? 40) });
const sorted = (manifests) => manifests.map(canonicalJson).sort();

test('random apps come back from the reader, convert, the compiler and synth', async () => {
  const project = quickProject();
  for (const [at, stages] of samples.entries()) {
    // This folder has no compiler, so that one run of it can serve all samples.
    const dir = scratch();
    const sources = Object.entries<object[]>(stages).map(([name, objects]) => {
      fs.writeFileSync(path.join(dir, `${name}.yaml`), objects.map((item) => `---\n${toYaml(item)}`).join(''));
      return { name, path: path.join(dir, `${name}.yaml`) };
    });
    fs.writeFileSync(path.join(dir, 'package.json'), '{}');
    expectProven(await convert({ stack: 'shop', stages: sources, out: dir, appName: 'team-shop' }, sdk));
    fs.cpSync(dir, project.path(`src/${at}`), { recursive: true });
  }

  const compilerOptions = {
    strict: true,
    noUncheckedIndexedAccess: true,
    noUnusedLocals: true,
    skipLibCheck: true,
    target: 'es2022',
    module: 'node16',
    types: ['node'],
  };
  project.write({
    'tsconfig.json': JSON.stringify({ compilerOptions, include: ['src'] }),
    'all.js': `for (let at = 0; at < ${samples.length}; at++) {
      process.chdir(__dirname + '/src/' + at);
      require('./src/' + at + '/main.js');
    }`,
  });
  expect(project.run(process.execPath, [`${ROOT}/node_modules/typescript-native/bin/tsc`])).toMatchObject({
    status: 0,
    stdout: '',
  });
  expect(project.run(process.execPath, ['all.js'])).toMatchObject({ status: 0 });

  samples.forEach((stages, at) => {
    for (const [name, objects] of Object.entries(stages)) {
      const { objects: published } = readManifests(project.path(`src/${at}/dist/manifests/${name}/shop`));
      // An empty or null map of annotations is lost when the synth adds its own to it.
      const evened = (manifest) => {
        const { annotations, ...metadata } = withoutArgoCd(manifest).metadata;
        return {
          ...manifest,
          metadata: Object.keys(annotations ?? {}).length > 0 ? { ...metadata, annotations } : metadata,
        };
      };
      const expected = asSynthesized(objects);
      nameRunsOfOtherHooks(expected);
      expect(sorted(published.map(({ manifest }) => evened(manifest)))).toEqual(sorted(expected.map(evened)));
    }
  });
}, 600_000);
