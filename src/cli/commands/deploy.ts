import type { Command } from 'commander';
import { type RunOptions, withRunOptions } from '../deploy/options';

export function register(program: Command): void {
  withRunOptions(program.command('deploy'))
    .description('apply a stage of dist/ to a cluster, wave by wave, without Argo CD')
    .addHelpText('after', '\nExample:\n  cdk8s-stages deploy dev\n  cdk8s-stages deploy prod shop --dry-run')
    .action(async (stageName: string, stacks: string[], options: RunOptions) => {
      const [{ run }, { deploy }] = await Promise.all([import('../deploy/run.js'), import('../../deploy/deploy.js')]);
      await run('deploy', { stageName, stacks, options }, deploy);
    });
}
