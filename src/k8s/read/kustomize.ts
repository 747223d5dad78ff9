import { spawnSync } from 'node:child_process';
import * as path from 'node:path';
import { UserError, codeOf, messageOf } from '../../base/errors';
import { LIMITS } from './limits';
import { shellWord } from './parse';

export const KUSTOMIZATION_FILES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

const BUILDERS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
] as const;

/** Flags that let a build run programs, use the network or read any file, each by the refusal that asks for it. */
const OPT_INS = [
  [/--enable-helm/, '--enable-helm'],
  [/is not in or below/, '--load-restrictor LoadRestrictionsNone'],
  [/external plugins disabled/, '--enable-alpha-plugins'],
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
    const flag = OPT_INS.find(([refusal]) => refusal.test(cause))?.[1];
    const fix = flag
      ? `; build it yourself, and give that file: ${program} ${verb} ${flag} ${shellWord(dir)} > out.yaml`
      : '';
    throw new UserError(`${dir}: "${program} ${verb}" failed: ${cause}${fix}`);
  }
  throw new UserError(`${dir} is a kustomization, and neither kustomize nor kubectl is on PATH; install one of them`);
}
