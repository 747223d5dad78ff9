import { spawn, spawnSync } from 'node:child_process';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const GRACE_MS = 2_000;

/** A signal asked this process to end. It is thrown so that what was begun is undone first. */
export class Interrupted extends Error {
  constructor(readonly signal: NodeJS.Signals) {
    super(`interrupted by ${signal}`);
  }
}

/** What is passed through. Under `none`, stderr is kept for the caller. */
export type Output = 'all' | 'errors' | 'none';

export interface ChildRun {
  readonly ok: boolean;
  /** What it wrote to stderr, if that was not passed through. */
  readonly held: string;
}

/** Runs a shell command. A signal to this process ends the command too. */
export async function runChild(command: string, env: NodeJS.ProcessEnv, output: Output): Promise<ChildRun> {
  let interrupt!: (signal: NodeJS.Signals) => void;
  try {
    return await new Promise<ChildRun>((resolve, reject) => {
      let interrupted: Interrupted | undefined;
      interrupt = (signal) => {
        interrupted = new Interrupted(signal);
        if (child.pid && child.exitCode === null) signalTree(child.pid, signal);
        setTimeout(() => child.kill('SIGKILL'), GRACE_MS).unref();
        child.stderr?.destroy();
      };
      for (const signal of SIGNALS) process.on(signal, interrupt);
      const held: Buffer[] = [];
      const child = spawn(command, {
        shell: true,
        env,
        stdio: ['ignore', output === 'all' ? 'inherit' : 'ignore', output === 'none' ? 'pipe' : 'inherit'],
      });
      child.stderr?.on('data', (chunk: Buffer) => held.push(chunk));
      child.on('error', reject).on('close', (status, signal) => {
        if (interrupted) return reject(interrupted);
        if (signal) process.stderr.write(`"${command}" was ended by ${signal}\n`);
        resolve({ ok: status === 0, held: Buffer.concat(held).toString() });
      });
    });
  } finally {
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
}

// A shell passes no signal on. A process group of its own would cut the app off from the terminal.
function signalTree(root: number, signal: NodeJS.Signals): void {
  const table = spawnSync('ps', ['-A', '-o', 'pid=', '-o', 'ppid='], { encoding: 'utf8' }).stdout ?? '';
  const rows = [...table.matchAll(/(\d+) +(\d+)/g)];
  const tree = new Set([root]);
  for (const pid of tree) {
    for (const [, child, parent] of rows) if (Number(parent) === pid) tree.add(Number(child));
    try {
      process.kill(pid, signal);
    } catch {
      // It has ended already.
    }
  }
}
