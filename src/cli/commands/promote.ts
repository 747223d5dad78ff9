import * as path from 'node:path';
import type { Command } from 'commander';
import { UserError } from '../../k8s/user-error';

export function register(program: Command): void {
  program
    .command('promote')
    .description("copy one stage's image and commit pins to another, synth, and show the plan")
    .argument('<from>', 'the stage whose pins are copied')
    .argument('<to>', 'the stage that gets them')
    .argument('[repository...]', 'only these images, or builds as STACK/NAME; without any, all that both stages use')
    .option('--allow-moving-tag', 'let a tag such as "latest" into a production stage')
    .addHelpText('after', '\nExample:\n  cdk8s-stages promote dev prod')
    .action(run);
}

async function run(from: string, to: string, only: string[], options: { allowMovingTag?: boolean }): Promise<void> {
  const { describeApp } = await import('../../project/run-app.js');
  const { promote, promotionOf } = await import('../../project/promote.js');
  const app = await describeApp();
  const promotion = promotionOf(app, { from, to, only, ...options });
  for (const reason of promotion.skipped) console.error(`Not promoted: ${reason}`);
  await promote(app, promotion);
  for (const { name, from: was, to: now } of promotion.changes) {
    console.log(`${to}: ${name} ${was === now ? `stays ${now}` : `is now ${now}${was ? ` (was ${was})` : ''}`}`);
  }

  const { makePlan } = await import('../../plan/plan.js');
  const { planText } = await import('../plan-text.js');
  try {
    process.stdout.write(`\n${planText(makePlan(path.relative('.', app.outdir) || '.', 'HEAD'), process.stdout)}`);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    console.error(`The promotion is done, but has no plan: ${error.message}`);
  }
}
