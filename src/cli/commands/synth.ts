import type { Command } from 'commander';
import { runApp } from '../../project/run-app';

interface Flags {
  readonly check?: boolean;
  readonly strict?: boolean;
}

export function register(program: Command): void {
  program
    .command('synth')
    .description('write dist/ from the stacks')
    .option('--check', 'write nothing, and fail if dist/ is stale')
    .option('--strict', 'fail on warnings too')
    .addHelpText('after', '\nExample:\n  cdk8s-stages synth --check --strict')
    .action(async ({ check, strict }: Flags) => {
      const { ok } = await runApp({ mode: check ? 'check' : 'publish', strict });
      process.exitCode = ok ? 0 : 1;
    });
}
