import * as fs from 'node:fs';
import * as path from 'node:path';
import { askGit } from '../base/git';

/** Where the folder is, or will be, in a git repository. */
export function gitLocation(dir: string): { folder: string; origin?: string; branch?: string } | undefined {
  let existing = path.resolve(dir);
  while (!fs.existsSync(existing)) existing = path.dirname(existing);
  const prefix = askGit(existing, 'rev-parse', '--show-prefix');
  if (prefix === undefined) return undefined;
  const below = path.relative(existing, dir).replaceAll(path.sep, '/');
  const branch =
    askGit(existing, 'symbolic-ref', '--short', 'refs/remotes/origin/HEAD')?.replace(/^origin\//, '') ??
    // The current branch may be one that ends with its pull request.
    ['main', 'master'].find((name) =>
      askGit(existing, 'for-each-ref', `refs/heads/${name}`, `refs/remotes/origin/${name}`),
    ) ??
    askGit(existing, 'symbolic-ref', '--short', 'HEAD');
  return {
    folder: `${prefix}${below}`.replace(/\/$/, ''),
    origin: askGit(existing, 'remote', 'get-url', 'origin'),
    branch: branch === 'main' ? undefined : branch,
  };
}
