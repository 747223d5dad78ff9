import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';

/** Reference material that a maintainer's checkout has beside it, and a user's clone has not. */
export const SHARED = path.join(__dirname, '../../../shared');

function describeIf(present, lacking) {
  if (present) return describe;
  return (name, body) => describe.skip(`${name} (skipped: ${lacking})`, body);
}

/** `describe` for tests that read SHARED. Without it they are skipped, which `.ci/run` counts as a failure. */
export const describeWithShared = describeIf(fs.existsSync(SHARED), 'there is no ../shared');

/** `describe` for tests that run a program which a user may not have. */
export const describeWithProgram = (program) =>
  describeIf(!spawnSync(program, ['--help'], { stdio: 'ignore' }).error, `${program} is not on PATH`);
