import * as fs from 'node:fs';
import * as path from 'node:path';
import { Command } from 'commander';
import { paint } from '../assembly/color';
import { UserError, codeOf, messageOf } from '../k8s/user-error';

const COMMANDS = ['init', 'synth', 'plan', 'graph', 'pin', 'promote', 'convert', 'deploy', 'destroy'];

/** Runs the command line, and leaves the result in `process.exitCode`. */
export async function run(argv: readonly string[]): Promise<void> {
  // A reader such as `head` may leave early, which is no failure of ours.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error) => {
      if (codeOf(error) !== 'EPIPE') throw error;
    });
  }
  const { version } = JSON.parse(fs.readFileSync(path.join(__dirname, '../../../package.json'), 'utf8'));
  const program = new Command('cdk8s-stages')
    .description('Typed stacks, synthesized to ordered YAML for Argo CD.')
    .version(version)
    .showHelpAfterError('Add --help to see how it is used.');
  try {
    for (const name of COMMANDS.includes(argv[2] ?? '') ? [argv[2]] : COMMANDS) {
      if (fs.existsSync(path.join(__dirname, `commands/${name}.js`)))
        (await import(`./commands/${name}.js`)).register(program);
    }
    await program.parseAsync(argv);
  } catch (error) {
    // Anything else is a fault of ours, and its stack belongs in the bug report.
    const text = error instanceof UserError || codeOf(error) ? messageOf(error) : ((error as Error)?.stack ?? error);
    process.stderr.write(`${paint(process.stderr, 'red', 'error')}  ${String(text).replaceAll('\n', '\n       ')}\n`);
    process.exitCode = 1;
  }
}
