import { spawn } from 'node:child_process';
import { scratch } from '../support/project';

/** What Kubernetes makes of a container's command or variable. */
function expand(text, variables) {
  return text.replace(/\$\$|\$\(([^)]*)\)/g, (whole, name) => (name === undefined ? '$' : (variables[name] ?? whole)));
}

/**
 * Runs a hook Job's container as a process of this machine, and gives its status and log.
 * `log()` is the log so far, and `stop()` does what deleting the pod would. A stopped hook fails with 1 or, rarely,
 * with 2: bash 5.2 cannot parse a trap that fires while it is parsing a command substitution.
 */
export function runHook(job, { env = {} } = {}) {
  const [container] = job.spec.template.spec.containers;
  const variables = {};
  for (const { name, value } of container.env) variables[name] = expand(value, variables);
  const [program, ...args] = container.command.map((word) => expand(word, variables));
  const home = scratch();
  const child = spawn(program, args, {
    cwd: home,
    env: { PATH: process.env.PATH, ...variables, HOME: home, POLL_SECONDS: '0.3', ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (text) => (log += text));
  const ended = new Promise<{ status: number; log: string }>((resolve, reject) => {
    child.on('error', reject).on('close', (status) => resolve({ status, log }));
  });
  /** Resolves once the log holds the text, and rejects if the hook ends without it. */
  const says = (text) =>
    new Promise<void>((resolve, reject) => {
      const look = () => log.includes(text) && resolve();
      look();
      child.stdout.on('data', look);
      void ended.then(() => reject(new Error(`The hook ended without saying ${JSON.stringify(text)}:\n${log}`)));
    });
  return { ended, says, home, log: () => log, stop: () => child.kill() };
}

/** Text that would do something, or get lost, if a shell, YAML or Kubernetes read it. */
export const AWKWARD = 'a\'b"c $(touch ran) `touch ran` $$ $(HOME) ${HOME} \\n %s *\nsecond|line';
