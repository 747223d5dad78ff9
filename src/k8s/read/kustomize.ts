import { spawnSync } from 'node:child_process';
import * as path from 'node:path';
import { UserError, codeOf, messageOf } from '../user-error';
import { LIMITS } from './limits';

export const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

const BUILDERS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const;

/** The YAML that Kustomize makes of a folder. */
export function buildKustomization(dir: string): Buffer {
  for (const [program, verb] of BUILDERS) {
    // An absolute path cannot be taken for a flag or a git URL.
    const { error, status, stdout, stderr } = spawnSync(program, [verb, path.resolve(dir)], {
      stdio: ['ignore', 'pipe', 'pipe'],
      maxBuffer: LIMITS.bytes,
      env: process.env,
    });
    if (codeOf(error) === 'ENOENT') continue;
    if (status === 0 && !error) return stdout;
    const tooLarge = `it printed more than ${LIMITS.bytes / 2 ** 20} MiB, which is the limit`;
    const cause = codeOf(error) === 'ENOBUFS' ? tooLarge : error ? messageOf(error) : stderr.toString().trim();
    throw new UserError(`${dir}: "${program} ${verb}" failed: ${cause}`);
  }
  throw new UserError(`${dir} is a kustomization, and neither kustomize nor kubectl is on PATH; install one of them`);
}
