import { spawn, spawnSync } from 'node:child_process';
import { UserError, codeOf, messageOf } from './errors';

export interface GitResult {
  readonly ok: boolean;
  readonly stdout: Buffer;
  readonly stderr: string;
}

/** Git asks no questions, takes no locks that it can do without, and answers in English. */
const environment = (): NodeJS.ProcessEnv => ({
  ...process.env,
  LC_ALL: 'C',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
});

const notRun = (error: unknown): UserError =>
  new UserError(
    codeOf(error) === 'ENOENT' ? 'git is not on PATH; install it' : `git could not be run: ${messageOf(error)}`,
  );

/** Throws if git cannot be started. */
export function runGit(cwd: string, args: readonly string[], input?: string): GitResult {
  const { error, status, stdout, stderr } = spawnSync('git', args, {
    cwd,
    input,
    maxBuffer: Infinity,
    env: environment(),
  });
  if (error && status === null) throw notRun(error);
  return { ok: status === 0, stdout, stderr: stderr.toString().trim() };
}

/** What git prints, or nothing if it fails or is not installed. */
export function askGit(cwd: string, ...args: string[]): string | undefined {
  try {
    const { ok, stdout } = runGit(cwd, args);
    return ok ? stdout.toString().trim() : undefined;
  } catch {
    return undefined;
  }
}

/** Like `runGit`. A command that reaches a remote needs `seconds`, after which it is ended with its helpers. */
export function startGit(cwd: string, args: readonly string[], { input = '', seconds = 0 } = {}): Promise<GitResult> {
  // Out of the terminal's session, ssh cannot ask for a passphrase either.
  const detached = seconds > 0 && process.platform !== 'win32';
  const git = spawn('git', args, { cwd, detached, env: environment() });
  const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
  git.stdout.on('data', (chunk: Buffer) => stdout.push(chunk));
  git.stderr.on('data', (chunk: Buffer) => stderr.push(chunk));
  git.stdin.on('error', () => {}).end(input);

  let timer: NodeJS.Timeout | undefined;
  return new Promise<GitResult>((resolve, reject) => {
    const end = (ok: boolean, why: string): void => resolve({ ok, stdout: Buffer.concat(stdout), stderr: why });
    if (seconds > 0) {
      timer = setTimeout(() => {
        end(false, `no answer in ${seconds} s`);
        if (git.pid) process.kill(detached ? -git.pid : git.pid);
      }, seconds * 1000);
    }
    git.on('error', (error) => reject(notRun(error)));
    git.on('close', (status) => end(status === 0, Buffer.concat(stderr).toString().trim()));
  }).finally(() => clearTimeout(timer));
}
