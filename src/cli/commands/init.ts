import * as path from 'node:path';
import type { Command } from 'commander';
import { init } from '../../project/init';

export function register(program: Command): void {
  program
    .command('init')
    .description('start a GitOps repository with two stages and a test')
    .argument('[dir]', 'the folder, which is made if need be', '.')
    .option('--repo-url <url>', "the git URL that Argo CD will read (default: the remote origin's)")
    .addHelpText('after', '\nExample:\n  cdk8s-stages init infra --repo-url https://git.example.com/team/infra.git')
    .action((dir: string, { repoUrl }: { repoUrl?: string }) => {
      const { written, notes } = init(dir, repoUrl);
      process.stdout.write(written.map((file) => `${path.join(dir, file)}\n`).join(''));
      const enter =
        path.resolve(dir) === process.cwd() ? '' : `cd ${/^[\w./-]+$/.test(dir) ? dir : JSON.stringify(dir)} && `;
      const steps = [...notes, `${enter}npm install && npx cdk8s-stages synth && npm test`];
      process.stderr.write(`\nNext:\n${steps.map((step) => `  ${step}\n`).join('')}`);
    });
}
