import * as fs from 'node:fs';
import * as path from 'node:path';
import { withoutCredentials } from '../hooks/credentials';
import { readAppCommand } from './app-command';
import { newAppName } from './app-name';
import { gitLocation } from './git-location';

/**
 * The name for a new App in `dir`. Undefined if its project has an app, or what one published: a second app's synth
 * would prune the first one's stacks.
 */
export function nameForNewApp(dir: string): string | undefined {
  const root = projectRoot(dir);
  const isHere = !root || !path.relative(root, '.').startsWith('..');
  if ([dir, ...(root ? [root] : []), ...(isHere ? ['.'] : [])].some(hasApp)) return undefined;
  const git = gitLocation(root ?? dir);
  return newAppName(root ?? dir, git?.origin && withoutCredentials(git.origin), git?.folder);
}

function projectRoot(from: string): string | undefined {
  for (let dir = path.resolve(from); ; dir = path.dirname(dir)) {
    if (['cdk8s.yaml', 'package.json'].some((file) => fs.existsSync(path.join(dir, file)))) return dir;
    if (dir === path.dirname(dir)) return undefined;
  }
}

function hasApp(dir: string): boolean {
  const command = readAppCommand(dir) ?? '';
  const scripts = command.match(/[^\s'"]+\.[cm]?[jt]s\b/g) ?? [];
  // A command such as `npm run app` names no script to look for.
  if (command && scripts.length === 0) return true;
  return ['dist', ...scripts].some((file) => fs.existsSync(path.join(dir, file)));
}
