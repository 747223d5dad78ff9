import * as fs from 'node:fs';
import * as path from 'node:path';
import { Command } from 'commander';
import { codeOf } from '../k8s/user-error';
import { ownPackage } from '../project/own-package';
import { printError } from './errors';

const COMMANDS = ['init', 'synth', 'plan', 'graph', 'pin', 'promote', 'convert', 'deploy', 'destroy'];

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
    .showHelpAfterError('Add --help to see how it is used.');
  try {
    for (const name of COMMANDS.includes(argv[2] ?? '') ? [argv[2]] : COMMANDS) {
      if (fs.existsSync(path.join(__dirname, `commands/${name}.js`)))
        (await import(`./commands/${name}.js`)).register(program);
    }
    await program.parseAsync(argv);
  } catch (error) {
    printError(error);
    process.exitCode = 1;
  }
}
