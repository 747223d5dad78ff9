import type { Command } from 'commander';
import { appCommand } from '../../project/app-command';
import { Interrupted } from '../../project/child';
import { type AppRun, runApp } from '../../project/run-app';
import { watch } from '../../project/watch';
import { printError } from '../errors';

interface Flags {
  readonly check?: boolean;
  readonly strict?: boolean;
  readonly watch?: boolean;
}

export function register(program: Command): void {
  program
    .command('synth')
    .description('write dist/ from the stacks')
    .option('--check', 'write nothing, and fail if dist/ is stale')
    .option('--strict', 'fail on warnings too')
    .option('--watch', 'run again whenever a file of the project changes')
    .addHelpText('after', '\nExample:\n  cdk8s-stages synth --check --strict')
    .action(async (flags: Flags) => {
      const synth = (): Promise<AppRun> => runApp({ mode: flags.check ? 'check' : 'publish', strict: flags.strict });
      if (!flags.watch) {
        process.exitCode = (await synth()).ok ? 0 : 1;
        return;
      }
      // Outside a project there is nothing to wait for.
      appCommand();
      await watch(
        async () => (await synth().catch(carryOn))?.answers.map(({ outdir }) => outdir) ?? [],
        () => process.stderr.write('Watching for changes; Ctrl-C ends it.\n'),
      );
    });
}

function carryOn(error: unknown): undefined {
  if (error instanceof Interrupted) throw error;
  return printError(error);
}
