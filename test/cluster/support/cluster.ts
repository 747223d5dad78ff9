import { spawn, spawnSync } from 'node:child_process';
import * as path from 'node:path';

if (!process.env.TEST_CLUSTER) throw new Error('These tests need a cluster: run them with `npm run test:cluster`.');

/** The folder of the cluster that all test files share. Its programs log to `log/`. */
export const CLUSTER = process.env.TEST_CLUSTER;
/** The administrator's kubeconfig. */
export const KUBECONFIG = path.join(CLUSTER, 'kubeconfig');

export interface RunOptions {
  /** Standard input: text as it is, and one object or several as JSON. */
  input?: string | object;
  kubeconfig?: string;
  cwd?: string;
  env?: Record<string, string>;
}

export interface Result {
  status: number | null;
  stdout: string;
  stderr: string;
}

function inputText(input) {
  if (typeof input !== 'object') return input;
  // Not as a List: to validate one, kubectl downloads the whole OpenAPI document, which a busy server is slow to send.
  return [input]
    .flat()
    .map((object) => JSON.stringify(object))
    .join('\n');
}

const spawnOptions = ({ kubeconfig = KUBECONFIG, cwd, env }: RunOptions) => ({
  cwd,
  env: { ...process.env, KUBECONFIG: kubeconfig, ...env },
});

/** Runs a program with access to the cluster, whatever its exit status. */
export function run(program: string, args: string[], options: RunOptions = {}): Promise<Result> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, spawnOptions(options));
    const output = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
    child.on('error', reject).on('close', (status) => resolve({ status, ...output }));
    // A program that fails early closes its input; its status tells the rest.
    child.stdin.on('error', () => {}).end(inputText(options.input));
  });
}

function runSync(program: string, args: string[], options: RunOptions = {}): Result {
  const input = inputText(options.input);
  const result = spawnSync(program, args, { ...spawnOptions(options), input, encoding: 'utf8', maxBuffer: 1 << 28 });
  if (result.error) throw result.error;
  return result;
}

/** A program as a function that gives its output and throws if it fails. `.try` never throws; `.sync` blocks. */
export function command(program: string) {
  const output = (args, { status, stdout, stderr }: Result) => {
    if (status !== 0) throw new Error(`${program} ${args.join(' ')} exited with ${status}:\n${stderr}${stdout}`);
    return stdout;
  };
  const call = async (args: string[], options?: RunOptions) => output(args, await run(program, args, options));
  return Object.assign(call, {
    json: async (args: string[], options?: RunOptions) => JSON.parse(await call([...args, '-o', 'json'], options)),
    try: (args: string[], options?: RunOptions) => run(program, args, options),
    sync: (args: string[], options?: RunOptions) => output(args, runSync(program, args, options)),
    trySync: (args: string[], options?: RunOptions) => runSync(program, args, options),
  });
}

export const kubectl = command('kubectl');
export const oc = command('oc');

/** Applies one manifest, several, or YAML text. */
export const apply = (manifests: string | object, namespace?: string) =>
  kubectl(['apply', '-f', '-', ...(namespace ? ['-n', namespace] : [])], { input: manifests });
