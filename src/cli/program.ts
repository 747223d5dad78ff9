import { Command } from 'commander';
import { codeOf } from '../base/errors';
import { Interrupted } from '../project/child';
import { ownPackage } from '../project/own-package';
import { wrongFolderHint } from '../project/root';
import { printError } from './errors';

// Only the command that is asked for is loaded.
const COMMANDS = new Map<string, () => Promise<{ register(program: Command): void }>>([
  ['init', () => import('./commands/init.js')],
  ['synth', () => import('./commands/synth.js')],
  ['plan', () => import('./commands/plan.js')],
  ['graph', () => import('./commands/graph.js')],
  ['pin', () => import('./commands/pin.js')],
  ['promote', () => import('./commands/promote.js')],
  ['preview', () => import('./commands/preview.js')],
  ['convert', () => import('./commands/convert.js')],
  ['status', () => import('./commands/status.js')],
  ['deploy', () => import('./commands/deploy.js')],
  ['destroy', () => import('./commands/destroy.js')],
]);

/** Runs the command line, and leaves the result in `process.exitCode`. */
export async function run(argv: readonly string[]): Promise<void> {
  // A reader such as `head` may leave early, which is no failure of ours.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error) => {
      if (codeOf(error) !== 'EPIPE') throw error;
    });
  }
  const program = new Command('cdk8s-stages')
    .description('Typed stacks, synthesized to ordered YAML for Argo CD.')
    .version(ownPackage().version)
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error: /, 'error  ')) })
    .showHelpAfterError('Add --help to see how it is used.');
  try {
    const asked = COMMANDS.get(argv[2] ?? '');
    for (const load of asked ? [asked] : COMMANDS.values()) (await load()).register(program);
    await program.parseAsync(argv);
  } catch (error) {
    // All is cleaned up by now, and the caller must still see that the signal ended us.
    if (error instanceof Interrupted) return void process.kill(process.pid, error.signal);
    printError(error);
    const hint = argv[2] === 'init' ? undefined : wrongFolderHint();
    if (hint) process.stderr.write(`${hint}\n`);
    process.exitCode = 1;
  }
}
