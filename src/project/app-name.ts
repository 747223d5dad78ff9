import * as os from 'node:os';
import * as path from 'node:path';
import { hashOf } from '../base/data';
import { fitName, slugOf } from '../k8s/names';

// This leaves room in `<name>-<stage>-apps` for most stages' names.
const LONGEST = 44;

/**
 * A `name` for the App of a new project in `dir`, which no other project should have: the path of its git URL, as in
 * `team-a-infra`, and its folder if that is not the repository's root.
 */
export function newAppName(dir: string, repoUrl: string | undefined, folderInRepo = ''): string {
  const repository = repoUrl?.replace(/^(?:[\w+]+:\/\/[^/]*|[^/]*:)/, '').replace(/\.git\/*$/, '');
  if (repository && slugOf(repository)) return fitName(slugOf(`${repository}/${folderInRepo}`.toLowerCase()), LONGEST);
  // Many teams call their folder `infra`.
  const folder = path.resolve(dir);
  return fitName(`${slugOf(path.basename(folder)) || 'app'}-${hashOf(os.hostname() + folder, 6)}`, LONGEST);
}
