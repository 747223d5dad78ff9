import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import { temporaryFolderError } from '../assembly/request';
import { cached } from '../base/data';
import { UserError, codeOf, messageOf } from '../base/errors';
import { LIMITS } from '../k8s/read/limits';

/** Helm ran, and refused. The message is its own. */
export class HelmError extends UserError {}

const INSTALL = 'install Helm 3.16 or later (https://helm.sh/docs/intro/install)';

function findHelm(): string {
  const name = process.platform === 'win32' ? 'helm.exe' : 'helm';
  for (const folder of (process.env.PATH ?? '').split(path.delimiter)) {
    const file = path.resolve(folder, name);
    const stat = fs.existsSync(file) && fs.statSync(file);
    if (stat && stat.isFile()) return file;
  }
  throw new UserError(`helm is not on PATH; ${INSTALL}`);
}

const versions = new Map<string, string>();

/** Only Helm itself can tell: a version manager's shim is one file, whichever release it starts. */
export function helmVersion(): string {
  return cached(versions, findHelm(), () => runHelm(['version', '--short']).stdout.trim());
}

export interface HelmOutput {
  readonly stdout: string;
  readonly stderr: string;
}

export function runHelm(args: readonly string[], env: NodeJS.ProcessEnv = {}, input = ''): HelmOutput {
  const { error, status, signal, stdout, stderr } = spawnSync(findHelm(), args, {
    input,
    encoding: 'utf8',
    maxBuffer: LIMITS.bytes,
    env: { ...process.env, HELM_DEBUG: 'false', ...env },
  });
  if (codeOf(error) === 'ENOBUFS') {
    throw new UserError(`helm printed more than ${LIMITS.bytes / 2 ** 20} MiB, which is the limit`);
  }
  // A Helm that fails before it reads its input leaves a broken pipe.
  if (error && status === null) throw new UserError(`helm cannot be started (${messageOf(error)}); install it again`);
  if (status === 0) return { stdout, stderr };
  const flag = /^Error: unknown flag: (\S+)/m.exec(stderr)?.[1];
  if (flag) throw new UserError(`this chart needs Helm's ${flag}, which the helm on PATH is too old for; ${INSTALL}`);
  const said = stderr.replace(/^[^]*?^Error: /m, '').replace(/^Use --debug flag.*/m, '');
  throw new HelmError(said.trim().replace(/\s*\n\s*/g, ' ') || `it ended with ${signal ?? status}`);
}

/** Gives `work` an empty folder, and removes it afterwards. */
export function inScratch<T>(work: (folder: string) => T): T {
  let folder: string | undefined;
  try {
    folder = fs.mkdtempSync(path.resolve(os.tmpdir(), 'cdk8s-stages-helm-'));
    return work(folder);
  } catch (error) {
    throw codeOf(error) ? temporaryFolderError(error) : error;
  } finally {
    if (folder) fs.rmSync(folder, { recursive: true, force: true });
  }
}
