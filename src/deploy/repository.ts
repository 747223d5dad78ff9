import * as fs from 'node:fs';
import * as path from 'node:path';
import { type StageAssembly, applicationsPath, firstIdOf } from '../assembly/assembly';
import { hashOf } from '../base/data';
import { askGit } from '../base/git';
import { isDnsLabel } from '../k8s/names';

const FOLDER = 'folder:';

/**
 * The repository that a dist/ belongs to. Inventories and live objects record its `id`: the App's name, or else
 * where dist/ is in git, or else a hash of its path on this machine.
 */
export class Repository {
  readonly id: string;

  /** `ids` are all that it may have been recorded as, the best first. */
  constructor(private readonly ids: readonly string[]) {
    this.id = ids[0]!;
  }

  static of(stage: StageAssembly, dist: string): Repository {
    const source = stage.bootstrap?.spec?.source;
    const inArgoCd =
      source?.repoURL && gitId(source.repoURL, source.path?.replace(applicationsPath(firstIdOf(stage)), ''));
    const origin = askGit(dist, 'config', '--get', 'remote.origin.url');
    const inGit = origin && gitId(origin, askGit(dist, 'rev-parse', '--show-prefix'));
    const onDisk = `${FOLDER}${hashOf(fs.realpathSync(dist), 12)}`;
    return new Repository([stage.appName, inArgoCd, inGit, onDisk].filter(Boolean));
  }

  get isNamed(): boolean {
    return isDnsLabel(this.id);
  }

  /** Whether a recorded id is another repository's. The oldest inventories and objects record none. */
  isOther(recorded: string | undefined): boolean {
    return recorded !== undefined && !this.ids.includes(recorded);
  }
}

/** Whether a recorded id has neither a name nor a git URL, so that nobody can tell whose it is. */
export const isAnonymous = (id: string | undefined): boolean => id === undefined || id.startsWith(FOLDER);

/** A folder in git, spelled the same for SSH and HTTPS, and without credentials. */
export function gitId(url: string, folder = ''): string {
  const place = url.includes('://')
    ? url.replace(/^[^:]*:\/\/(?:[^/]*@)?([^/:]*)(?::\d+)?/, '$1')
    : url.replace(/^(?:[^/]*@)?([^/:]*):/, '$1/');
  return path.posix.join(place.replace(/(?:\.git)?\/*(?:[?#].*)?$/, '').toLowerCase(), folder, '/');
}

/** A recorded id, as a message names it. */
export function describeRepository(id: string | undefined): string {
  return isAnonymous(id) ? 'an unnamed repository' : `repository ${id!.replace(/\/$/, '')}`;
}
