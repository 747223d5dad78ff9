import { type Command, Option } from 'commander';
import { tuneForOneRun } from '../../base/tune';

interface Options {
  allowDelete?: string[];
  allowOutage?: string[];
  base: string;
  dist: string;
  format: 'text' | 'markdown' | 'json';
  long?: boolean;
}

const DANGER_EXIT_CODE = 2;
const collect = (scope: string, earlier: string[] = []): string[] => [...earlier, scope];

export function register(program: Command): void {
  program
    .command('plan')
    .description('show what syncing dist/ would do, against dist/ at a git revision, with no cluster')
    .argument('[stage...]', 'show only these, each a STAGE or a STAGE/STACK; dangers elsewhere give no exit 2')
    .option('--base <rev>', 'the revision that the cluster runs', 'HEAD')
    .addOption(new Option('--format <format>', 'how to print it').choices(['text', 'markdown', 'json']).default('text'))
    .option('--long', 'list every stack in full, even where many change alike')
    .option(
      '--allow-delete <stage[/stack]>',
      'the deletions there are meant, and give no exit 2; it can be repeated',
      collect,
    )
    .option('--allow-outage <stage[/stack]>', 'the same for the outages there', collect)
    .option('--dist <dir>', 'the folder that synth wrote', 'dist')
    .addHelpText(
      'after',
      "\nExits 2 if the cluster would refuse a change, or the sync would stall, fail an app's requests\n" +
        'or delete something of yours, or a project would keep Argo CD from pruning it.\n' +
        '\nExample:\n  cdk8s-stages plan --base origin/main --format markdown',
    )
    .action(async (only: string[], { base, dist, format, long, ...allowed }: Options) => {
      const { makePlan } = await import('../../plan/plan.js');
      tuneForOneRun();
      const plan = makePlan(dist, base, { ...allowed, only });
      const print = {
        json: async () => `${JSON.stringify({ ...plan, hashes: undefined }, undefined, 2)}\n`,
        markdown: async () => (await import('../plan-markdown.js')).planMarkdown(plan, long),
        text: async () => (await import('../plan-text.js')).planText(plan, process.stdout, long),
      };
      process.stdout.write(await print[format]());
      if (plan.stacks.length + only.length === 0 && process.stderr.isTTY)
        console.error(`plan reads ${dist} as it is; synth first.`);
      if (plan.dangers.length > 0) process.exitCode = DANGER_EXIT_CODE;
    });
}
