import { slugOf, fitName } from '../k8s/names';

// This leaves room in `<name>-<stage>-apps` for most stages' names.
export const LONGEST_APP_NAME = 44;

/** A name for the project in a folder of a git repository: the URL's path and that folder, as in `team-a-infra`. */
export function repositoryName(repoUrl: string | undefined, folder: string): string | undefined {
  const repository = repoUrl?.replace(/^(?:[\w+]+:\/\/[^/]*|[^/]*:)/, '').replace(/\.git\/*$/, '');
  if (!repository || !slugOf(repository)) return undefined;
  return fitName(slugOf(`${repository}/${folder}`.toLowerCase()), LONGEST_APP_NAME);
}
