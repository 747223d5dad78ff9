// A program that follows a release's manual keeps working. This needs a clone that is not shallow.
import { execFileSync } from 'node:child_process';
import { RELEASE_1_1 } from '../cluster/support/releases';
import { parsePage } from '../docs/pages';
import { filesOf, runSamples } from '../docs/samples';
import { ROOT } from '../support/project';

const git = (...args) => execFileSync('git', args, { cwd: ROOT, encoding: 'utf8' });

test("every TypeScript sample of release 1.1's manual compiles and runs with no error", () => {
  const pages = git('ls-tree', '-r', '--name-only', RELEASE_1_1, 'README.md', 'docs')
    .split('\n')
    // The tutorial's samples are files of a project that `init` writes, and the cluster tests run them.
    .filter((page) => page.endsWith('.md') && page !== 'docs/guides/first-app.md');
  const files = filesOf(pages.map((page) => [page, parsePage(git('show', `${RELEASE_1_1}:${page}`)).blocks]));
  runSamples(files);
  expect(files.length).toBeGreaterThan(50);
  expect(files.flatMap(({ faults }) => faults)).toEqual([]);
});
