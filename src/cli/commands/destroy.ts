import type { Command } from 'commander';
import type { DestroyOptions } from '../../deploy/destroy';
import { type RunOptions, withRunOptions } from '../deploy/options';

export function register(program: Command): void {
  withRunOptions(program.command('destroy'))
    .description('delete what deploy applied of a stage, in reverse order')
    .option('--delete-claims', 'also delete claims and volumes, with their data')
    .option('--delete-namespaces', "also delete the stacks' namespaces, with everything in them")
    .addHelpText(
      'after',
      '\nExample:\n  cdk8s-stages destroy dev\n  cdk8s-stages destroy dev shop --delete-claims --yes',
    )
    .action(async (stageName: string, stacks: string[], options: RunOptions & DestroyOptions) => {
      const [{ run }, { destroy }] = await Promise.all([import('../deploy/run.js'), import('../../deploy/destroy.js')]);
      await run('destroy', { stageName, stacks, options }, (session) => destroy(session, options));
    });
}
