import { type Command, Option } from 'commander';
import { parseDuration, withClusterOptions } from '../deploy/options';
import type { Options } from '../status/run';

export function register(program: Command): void {
  withClusterOptions(program.command('status'))
    .description("say whether Argo CD runs this checkout's dist/, and if not, why")
    .argument('<stage>', 'the stage, or a preview such as pr-12')
    .argument('[stacks...]', 'its stacks; all if none is named')
    .option('--wait', "follow the sync, with its hooks' logs, until each stack is ready or has failed")
    .option(
      '--timeout <time>',
      'fail after this long in all, such as 10m (default: after 10m without progress)',
      parseDuration,
    )
    .addOption(
      new Option('--format <format>', 'json gives the result, and with --wait one event a line')
        .choices(['text', 'json'])
        .default('text'),
    )
    .option('--dist <dir>', 'the synthesized folder', 'dist')
    .addHelpText('after', '\nExample:\n  cdk8s-stages status prod --wait')
    .action(async (stage: string, stacks: string[], options: Options) => {
      await (await import('../status/run.js')).run(stage, stacks, options);
    });
}
