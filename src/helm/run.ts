import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import { temporaryFolderError } from '../assembly/request';
import { UserError, codeOf, messageOf } from '../base/errors';
import { LIMITS } from '../k8s/read/limits';

/** Helm ran, and refused. The message is its own. */
export class HelmError extends UserError {}

/** The `helm` on PATH. Its size and date stand for its version, which only starting it would tell. */
export function findHelm(): { file: string; stamp: string } {
  const name = process.platform === 'win32' ? 'helm.exe' : 'helm';
  for (const folder of (process.env.PATH ?? '').split(path.delimiter)) {
    const file = path.resolve(folder, name);
    const stat = fs.existsSync(file) && fs.statSync(file);
    if (stat && stat.isFile()) return { file, stamp: `${stat.size} ${stat.mtimeMs}` };
  }
  throw new UserError('helm is not on PATH; install Helm 3 or 4 (https://helm.sh/docs/intro/install)');
}

/** What Helm prints. */
export function runHelm(args: readonly string[], env: NodeJS.ProcessEnv = {}, input = ''): string {
  const { error, status, signal, stdout, stderr } = spawnSync(findHelm().file, args, {
    input,
    encoding: 'utf8',
    maxBuffer: LIMITS.bytes,
    env: { ...process.env, HELM_DEBUG: 'false', ...env },
  });
  if (codeOf(error) === 'ENOBUFS') {
    throw new UserError(`helm printed more than ${LIMITS.bytes / 2 ** 20} MiB, which is the limit`);
  }
  if (error) throw new UserError(`helm cannot be started (${messageOf(error)}); install it again`);
  if (status === 0) return stdout;
  const said = stderr.replace(/^[^]*?^Error: /m, '').replace(/^Use --debug flag.*/m, '');
  throw new HelmError(said.trim().replace(/\s*\n\s*/g, ' ') || `it ended with ${signal ?? status}`);
}

/** Gives `work` an empty folder, and removes it afterwards. */
export function inScratch<T>(work: (folder: string) => T): T {
  let folder: string;
  try {
    folder = fs.mkdtempSync(path.resolve(os.tmpdir(), 'cdk8s-stages-helm-'));
  } catch (error) {
    throw temporaryFolderError(error);
  }
  try {
    return work(folder);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}
