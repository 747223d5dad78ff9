import * as path from 'node:path';
import { cached } from '../../base/data';
import { UserError } from '../../base/errors';
import { askGit } from '../../base/git';
import { withoutCredentials } from '../../hooks/credentials';
import { statOf } from '../../k8s/read/file';
import type { ApplicationSource } from '../../k8s/types';
import { Unknowable } from './unknowable';

interface Checkout {
  readonly root: string;
  /** The name of the remote that Argo CD reads. None if that is the checkout itself. */
  readonly remote?: string;
}

/** The folders that hold the git repositories which Applications name. */
export class Checkouts {
  readonly #byAddress = new Map<string, Checkout>();
  readonly #differing = new Map<string, string[]>();

  /**
   * @param paths Files or folders, whose repositories are known by their remotes.
   * @param given Folders by URL, on the user's word.
   */
  constructor(paths: readonly string[], given: ReadonlyMap<string, string>) {
    for (const root of paths.flatMap((from) => gitRootOf(from) ?? [])) {
      this.#byAddress.set(addressOf(root), { root });
      const remotes = askGit(root, 'config', '--get-regexp', '^remote\\..*\\.url$') ?? '';
      for (const [, remote, url] of remotes.matchAll(/^remote\.(\S+)\.url (.*)$/gm)) {
        this.#byAddress.set(addressOf(url!), { root, remote });
      }
    }
    for (const [url, dir] of given) {
      const root = statOf(dir) && gitRootOf(dir);
      if (!root) throw new UserError(`--repo names ${dir}, which is no git checkout; clone the repository there`);
      this.#byAddress.set(addressOf(url), { root, remote: 'origin' });
    }
  }

  /** A path of the source's repository on disk, from the current folder. */
  pathOf(source: ApplicationSource, ...parts: string[]): string {
    const { root } = this.#checkoutOf(source);
    const file = path.join(root, ...parts);
    if (!isWithin(root, file)) throw new UserError(`${parts.at(-1)} is outside its repository, which Argo CD refuses`);
    return path.relative('.', file).replaceAll(path.sep, '/') || '.';
  }

  /** Throws unless each file that `matters` is on disk as it is in the revision that Argo CD follows. */
  requireCurrent(source: ApplicationSource, matters: (file: string) => boolean): void {
    const checkout = this.#checkoutOf(source);
    const revision = source.targetRevision || 'HEAD';
    const all = cached(this.#differing, JSON.stringify([checkout, revision]), () => filesUnlike(checkout, revision));
    const file = all.find(matters);
    if (!file) return;
    const fault = `it follows ${revision}, in which ${path.relative('.', file)} is not as it is on disk`;
    throw new Unknowable(`${fault}; check that revision out, or push your change`);
  }

  #checkoutOf({ repoURL }: ApplicationSource): Checkout {
    const checkout = this.#byAddress.get(addressOf(repoURL));
    if (checkout) return checkout;
    const url = withoutCredentials(repoURL);
    throw new Unknowable(`it reads another repository; to convert it, clone that and add --repo ${url}=FOLDER`);
  }
}

export function isWithin(folder: string, file: string): boolean {
  const below = path.relative(folder, file);
  return below.split(path.sep)[0] !== '..' && !path.isAbsolute(below);
}

export function gitRootOf(from: string): string | undefined {
  return askGit(statOf(from)?.isDirectory() ? from : path.dirname(from), 'rev-parse', '--show-toplevel');
}

/** One spelling for a repository's HTTPS and SSH addresses. */
function addressOf(url: string): string {
  return url
    .replace(/^[\w+]+:\/\/(?:[^/]*@)?([^/:]*)(?::\d+)?|^(?:[^/]*@)?([^/:]+):\/?/, (_, host, scp) => host ?? `${scp}/`)
    .replace(/(?:\.git)?\/*$/, '')
    .toLowerCase();
}

/** The absolute paths of the files that are changed, missing or new beside a revision. */
function filesUnlike({ root, remote }: Checkout, revision: string): string[] {
  const branches = revision === 'HEAD' ? ['HEAD', 'main', 'master'] : [revision.replace(/^refs\/heads\//, '')];
  const commit = [...(remote ? branches.map((branch) => `refs/remotes/${remote}/${branch}`) : []), revision]
    .map((name) => askGit(root, 'rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`))
    .find(Boolean);
  const changed = commit && askGit(root, 'diff', '--name-only', '--no-renames', '-z', commit, '--');
  if (changed === undefined) throw new Unknowable(`it follows ${revision}, which ${root} lacks; run "git fetch" there`);
  const untracked = askGit(root, 'ls-files', '--others', '--exclude=node_modules', '-z');
  return `${changed}\0${untracked ?? ''}`.split('\0').flatMap((name) => (name ? path.join(root, name) : []));
}
