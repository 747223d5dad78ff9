import type { Command } from 'commander';
import type { PinChange } from '../../project/pin';

export function register(program: Command): void {
  program
    .command('pin')
    .description("set images' tags, or resolve the builds' git refs to commits; then synth")
    .argument('<stage>', 'the stage whose file in pins/ is edited')
    .argument('[repository=tag...]', 'an image and its tag or digest; without any, the git refs are resolved')
    .addHelpText(
      'after',
      '\nExample:\n  cdk8s-stages pin dev registry.example.com/demo/web=1.4.2\n  cdk8s-stages pin ocp',
    )
    .action(pin);
}

async function pin(stage: string, assignments: string[]): Promise<void> {
  const { isChange, parseAssignments, pinBuilds, pinImages } = await import('../../project/pin.js');
  const { describeApp, runApp } = await import('../../project/run-app.js');
  const versions = parseAssignments(assignments);
  const app = await describeApp();
  const changes = versions.size > 0 ? pinImages(app, stage, versions) : await pinBuilds(app, stage);
  for (const change of changes) console.log(`${stage}: ${lineFor(change)}`);
  if (changes.length === 0) {
    console.error(`No build of ${stage} has a git ref to resolve. To set an image's tag, add REPOSITORY=TAG.`);
  }

  if ((await runApp({ mode: 'publish' })).ok) return;
  // A stage that lacks several pins gets them one at a time, so the failure undoes nothing.
  if (changes.some(isChange)) console.error('The new pins are kept, but dist/ is as it was until a synth passes.');
  process.exitCode = 1;
}

function lineFor({ name, from, to }: PinChange): string {
  if (to === undefined) return `${name} is no longer pinned: no build of that name needs it`;
  if (from === to) return `${name} stays ${to}`;
  return `${name} is now ${to}${from === undefined ? '' : ` (was ${from})`}`;
}
