import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import type * as Sdk from '../../../src';
import type { makePlan } from '../../../src/plan/plan';
import { MODULES, ROOT, scratch } from '../../support/project';

export const RELEASE_1_0 = '978e6cc';
export const RELEASE_1_1 = '0764994';

/** A built package, to run in the test's own process. */
export interface Release {
  sdk: typeof Sdk;
  makePlan: typeof makePlan;
  /** Its command, for `node`. */
  cli: string;
}

/** The package as it is at a commit of this repository, or else as it is in the working tree. */
export function loadRelease(commit?: string): Release {
  const folder = commit ? buildAt(commit) : path.join(MODULES, 'cdk8s-stages');
  const load = (file) => jest.requireActual<never>(path.join(folder, 'lib/src', file));
  return {
    sdk: load('index.js'),
    makePlan: (load('plan/plan.js') as Release).makePlan,
    cli: path.join(folder, 'lib/src/cli/main.js'),
  };
}

/** It runs on today's node_modules. `@kubernetes/client-node` is a devDependency only because 1.0 and 1.1 need it. */
function buildAt(commit) {
  const folder = scratch();
  const files = ['src', 'imports', 'scripts', 'package.json', 'tsconfig.json', 'tsconfig.build.json'];
  execFileSync('git', ['archive', '--output', path.join(folder, 'source.tar'), commit, ...files], { cwd: ROOT });
  execFileSync('tar', ['-xf', 'source.tar'], { cwd: folder });
  fs.symlinkSync(MODULES, path.join(folder, 'node_modules'));
  execFileSync(process.execPath, ['-e', "require('./scripts/build').build('lib', ['--noCheck'])"], { cwd: folder });
  return folder;
}
