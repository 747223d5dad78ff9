import { cached } from '../base/data';
import { UserError } from '../base/errors';
import { startGit } from '../base/git';

const FETCH_SECONDS = 60;
/** How long a commit that could not be fetched is not asked for again. */
const REFETCH_MS = 30_000;

/** How a commit stands to HEAD. */
export type Relation = 'same' | 'older' | 'newer' | 'apart';

/** The git clone that holds dist/. Nothing here moves a ref, or changes the index or a file. */
export class Clone {
  readonly #commits = new Map<string, Promise<boolean>>();
  readonly #answers = new Map<string, Promise<string | undefined>>();
  #lastFetch: Promise<unknown> = Promise.resolve();

  constructor(readonly dist: string) {}

  /** Nothing if git fails. */
  async #run(args: readonly string[], options?: Parameters<typeof startGit>[2]): Promise<string | undefined> {
    const { ok, stdout } = await startGit(this.dist, ['--literal-pathspecs', ...args], options);
    return ok ? stdout.toString() : undefined;
  }

  /** Asks once, however many stacks want to know. */
  #ask(...args: string[]): Promise<string | undefined> {
    return cached(this.#answers, args.join('\0'), () => this.#run(args));
  }

  /** The id of each of these files as git would store it, line endings converted. Paths are within dist/. */
  async blobsOf(files: readonly string[]): Promise<Map<string, string>> {
    const prefix = (await this.#ask('rev-parse', '--show-prefix'))?.replace(/\n$/, '');
    if (prefix === undefined) {
      throw new UserError(`git cannot read a clone at ${this.dist}; run status in a clone of what Argo CD follows`);
    }
    const input = files.map((file) => `${prefix}${file}\n`).join('');
    const ids = (await this.#run(['hash-object', '--stdin-paths'], { input }))?.split('\n');
    if (!ids) throw new UserError(`git cannot read the files of ${this.dist}; run "cdk8s-stages synth"`);
    return new Map(files.map((file, at) => [file, ids[at]!]));
  }

  /** The id of each file in a folder of a commit, by its path within that. `folder` is from the repository's root. */
  async blobsAt(commit: string, folder: string): Promise<Map<string, string> | undefined> {
    const list = await this.#ask('ls-tree', '-r', '-z', '--full-tree', commit, '--', `${folder}/`);
    const entries = list?.split('\0').slice(0, -1);
    const split = (entry: string): [string, string] => {
      const tab = entry.indexOf('\t');
      return [entry.slice(tab + folder.length + 2), entry.slice(0, tab).split(' ')[2]!];
    };
    return entries && new Map(entries.map(split));
  }

  /** Whether the clone has a commit, after fetching its objects if need be. */
  has(commit: string, repoUrl: string): Promise<boolean> {
    // The id comes from the cluster, and goes on a command line.
    if (!/^[\da-f]{40,64}$/.test(commit)) return Promise.resolve(false);
    const isHere = async (): Promise<boolean> =>
      (await this.#run(['cat-file', '-e', `${commit}^{tree}`])) !== undefined;
    const fetch = async (): Promise<boolean> => {
      const options = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-auto-gc', '--no-recurse-submodules'];
      for (const remote of ['origin', repoUrl]) {
        await this.#run(['fetch', ...options, '--', remote, commit], { seconds: FETCH_SECONDS });
        if (await isHere()) return true;
      }
      setTimeout(() => this.#commits.delete(commit), REFETCH_MS).unref();
      return false;
    };
    return cached(this.#commits, commit, async () => {
      if (await isHere()) return true;
      const fetched = this.#lastFetch.then(fetch);
      this.#lastFetch = fetched;
      return fetched;
    });
  }

  async relationOf(commit: string): Promise<Relation> {
    const leadsTo = async (a: string, b: string): Promise<boolean> =>
      (await this.#ask('merge-base', '--is-ancestor', a, b)) !== undefined;
    const [older, newer] = [await leadsTo(commit, 'HEAD'), await leadsTo('HEAD', commit)];
    return older ? (newer ? 'same' : 'older') : newer ? 'newer' : 'apart';
  }

  /** Whether HEAD is missing from a branch of origin, as this clone last saw that. */
  async isUnpushed(branch: string): Promise<boolean> {
    const tip = await this.#run(['rev-parse', '--verify', '--quiet', `refs/remotes/origin/${branch}`]);
    return tip !== undefined && ['older', 'apart'].includes(await this.relationOf(tip.trim()));
  }

  /** Whether a file or folder within dist/ differs from HEAD. */
  async isUncommitted(file: string): Promise<boolean> {
    return Boolean(await this.#ask('status', '--porcelain', '--untracked-files=all', '--', file));
  }
}
