import * as path from 'node:path';
import type { Command } from 'commander';
import { UserError } from '../../base/errors';
import { tuneForOneRun } from '../../base/tune';
import { withClusterOptions } from '../deploy/options';
import { pinLine } from '../pin-line';

interface Options {
  stack?: string[];
  verify?: boolean;
  kubeconfig?: string;
  context?: string;
  allowMovingTag?: boolean;
}

export function register(program: Command): void {
  withClusterOptions(program.command('promote'))
    .description("copy one stage's pins of images, builds, charts and flags to others, synth, and show the plan")
    .argument('<from>', 'the stage whose pins are copied')
    .argument('<to>', 'the stage that gets them, or several with commas; all get them or none does')
    .argument(
      '[repository...]',
      'only these images, charts, flags, or builds as STACK/NAME; without any, all that both stages use',
    )
    .option('--stack <name...>', 'only the pins that these stacks use')
    .option('--verify', "only if the source's stacks that use these pins are synced and healthy, as status finds them")
    .option('--allow-moving-tag', 'let a tag such as "latest" into a production stage')
    .addHelpText(
      'after',
      '\nExample:\n  cdk8s-stages promote dev prod\n  cdk8s-stages promote eu us,asia --verify --stack shop',
    )
    .action(run);
}

async function run(from: string, targets: string, only: string[], options: Options): Promise<void> {
  const { promoteStages } = await import('../../project/promote.js');
  const { stack: stacks, allowMovingTag, kubeconfig, context } = options;
  if (!options.verify && (kubeconfig ?? context) !== undefined) {
    throw new UserError('--kubeconfig and --context only say where --verify looks; add --verify');
  }
  const verify = options.verify ? (await import('../status/verify.js')).verifier({ kubeconfig, context }) : undefined;
  const to = targets.split(',').map((name) => name.trim());
  const request = { from, to, only, stacks, allowMovingTag, verify };
  const { promotions, ok } = await promoteStages(request);
  for (const reason of new Set(promotions.flatMap(({ skipped }) => skipped))) console.error(`Not promoted: ${reason}`);
  for (const { stage, changes } of promotions)
    for (const change of changes) console.log(`${stage.name}: ${pinLine(change)}`);
  if (!ok) {
    console.error(
      'The new pins are kept, but dist/ is as it was until every chart and every build with buildsFrom has a pin.',
    );
    process.exitCode = 1;
    return;
  }

  const { makePlan } = await import('../../plan/plan.js');
  const { planText } = await import('../plan-text.js');
  tuneForOneRun();
  try {
    for (const dist of new Set(promotions.map(({ stage }) => path.relative('.', stage.outdir) || '.'))) {
      process.stdout.write(`\n${planText(makePlan(dist, 'HEAD'), process.stdout)}`);
    }
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    console.error(`The promotion is done, but has no plan: ${error.message}`);
  }
}
