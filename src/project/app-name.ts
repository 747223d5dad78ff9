import * as os from 'node:os';
import * as path from 'node:path';
import { repositoryName, LONGEST_APP_NAME } from '../argocd/repository-name';
import { hashOf } from '../base/data';
import { fitName, slugOf } from '../k8s/names';

/**
 * A `name` for the App of a new project in `dir`, which no other project should have: the path of its git URL, as in
 * `team-a-infra`, and its folder if that is not the repository's root.
 */
export function newAppName(dir: string, repoUrl: string | undefined, folderInRepo = ''): string {
  const fromUrl = repositoryName(repoUrl, folderInRepo);
  if (fromUrl) return fromUrl;
  // Many teams call their folder `infra`.
  const folder = path.resolve(dir);
  return fitName(`${slugOf(path.basename(folder)) || 'app'}-${hashOf(os.hostname() + folder, 6)}`, LONGEST_APP_NAME);
}
