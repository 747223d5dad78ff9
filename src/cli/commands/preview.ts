import type { Command } from 'commander';
import { choosePreviews, previewStage, readPreviews } from '../../assembly/previews';
import { PreviewBranch } from '../../project/preview-branch';

interface Options {
  readonly of?: string;
  readonly dist: string;
}

export function register(program: Command): void {
  const preview = program
    .command('preview')
    .description('start, update, remove and list short-lived stages')
    .addHelpText(
      'after',
      '\nExample:\n  cdk8s-stages preview up 12 registry.example.com/shop=3f2a9c1\n  cdk8s-stages preview down 12',
    );
  const add = (name: string, description: string): Command =>
    preview.command(name).description(description).option('--of <id>', 'the Previews, if the app has several');
  const withDist = (command: Command): Command => command.option('--dist <dir>', 'the synthesized folder', 'dist');
  add('up', "render a preview from this checkout, push it to the previews' branch, and print its hosts")
    .argument('<id>', "a name for it, such as a pull request's number")
    .argument('[repository=tag...]', "images' tags, or builds' commits, in place of the pins")
    .action(up);
  withDist(add('down', 'remove a preview, with its namespaces and claims').argument('<id>', 'the preview')).action(
    down,
  );
  withDist(add('list', 'show each preview, its age and the commit that it came from')).action(list);
}

async function up(id: string, assignments: string[], { of }: Options): Promise<void> {
  const { parseAssignments } = await import('../../project/pin.js');
  const { runApp } = await import('../../project/run-app.js');
  const versions = Object.fromEntries(parseAssignments(assignments));
  const { ok, answers } = await runApp({ mode: 'describe', preview: { id, of, versions } });
  if (!ok) return void (process.exitCode = 1);
  const preview = choosePreviews(
    answers.flatMap(({ previews = [] }) => previews),
    of,
  ).preview!;
  const { stage, branch, hosts } = preview;
  const state = (await new PreviewBranch(preview).put(preview)) ? 'is pushed to' : 'was already like this on';
  console.error(`${stage} ${state} the branch ${branch}. To follow it, run "npx cdk8s-stages status ${stage} --wait".`);
  for (const host of hosts) console.log(host);
}

const branchOf = ({ dist, of }: Options): PreviewBranch => new PreviewBranch(choosePreviews(readPreviews(dist), of));

async function down(id: string, options: Options): Promise<void> {
  const branch = branchOf(options);
  const stage = previewStage(branch.entry.name, id);
  console.error(
    (await branch.remove(stage))
      ? `${stage} is off the branch ${branch.entry.branch}. Argo CD deletes it, with its namespaces and claims.`
      : `The branch ${branch.entry.branch} has no preview ${stage}, so nothing was changed.`,
  );
}

async function list(options: Options): Promise<void> {
  const previews = await branchOf(options).list();
  const width = (field: 'stage' | 'age'): number => Math.max(...previews.map((one) => one[field].length));
  for (const { stage, age, source } of previews)
    console.log(`${stage.padEnd(width('stage'))}  ${age.padEnd(width('age'))}  ${source}`);
  if (previews.length === 0) console.error('There are no previews.');
}
