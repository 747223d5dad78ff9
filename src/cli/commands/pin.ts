import type { Command } from 'commander';
import { UserError } from '../../base/errors';
import { pinLine } from '../pin-line';

export function register(program: Command): void {
  program
    .command('pin')
    .description("set images' tags, charts' versions and flags, or resolve the builds' git refs to commits; then synth")
    .argument('<stage>', 'the stage whose file in pins/ is edited')
    .argument(
      '[repository=tag...]',
      'an image and its tag or digest, or a chart and its version; without any, the git refs are resolved',
    )
    .option('--flag <name=value...>', 'a flag that the code reads with stage.flag(), and true or false')
    .addHelpText(
      'after',
      '\nExample:\n  cdk8s-stages pin dev registry.example.com/demo/web=1.4.2\n  cdk8s-stages pin dev podinfo=6.9.0\n  cdk8s-stages pin dev --flag acme/json-logs=true\n  cdk8s-stages pin ocp',
    )
    .action(run);
}

async function run(stage: string, assignments: string[], { flag = [] }: { flag?: string[] }): Promise<void> {
  const { parseFlags } = await import('../../project/flags.js');
  const { isChange, parseAssignments } = await import('../../project/pin.js');
  const { pinStage } = await import('../../project/pin-stage.js');
  const { ok, isKept, changes, ignored } = await pinStage({
    stage,
    versions: parseAssignments(assignments),
    flags: parseFlags(flag),
  });
  if (!ok && !isKept) throw new UserError(`the synth failed, so ${stage} keeps its pins. Nothing was changed.`);
  for (const change of changes) console.log(`${stage}: ${pinLine(change)}`);
  for (const file of ignored) {
    console.error(
      `Git ignores ${file}, and no other checkout can synthesize without it; add "!**/charts/*.tgz" to .gitignore.`,
    );
  }
  if (changes.length === 0) {
    console.error(`No build of ${stage} has a git ref to resolve. To set an image's tag, add REPOSITORY=TAG.`);
  }

  if (ok) return;
  if (changes.some(isChange)) console.error('The new pins are kept, and dist/ follows once the synth passes.');
  process.exitCode = 1;
}
