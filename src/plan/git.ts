import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../base/errors';
import { type GitResult, runGit } from '../base/git';

/** How a folder of the working tree differs from a revision. Paths are within the folder, with forward slashes. */
export interface FolderChanges {
  /** Null before the first commit. */
  readonly commit: string | null;
  /** Every file that may differ, with what it held at the revision; undefined if it was not there. */
  readonly files: ReadonlyMap<string, Buffer | undefined>;
  readonly warnings: readonly string[];
}

const REGULAR_FILE = /^100/;

/** Asks git what changed, so that the cost follows the size of the change and not that of the folder. */
export function changesSince(revision: string, folder: string): FolderChanges {
  // The folder itself may be gone, or be a link into another repository.
  let cwd = path.resolve(folder);
  const missing: string[] = [];
  for (; !fs.statSync(cwd, { throwIfNoEntry: false })?.isDirectory(); cwd = path.dirname(cwd)) {
    missing.unshift(path.basename(cwd));
  }
  const git = new Git(fs.realpathSync(cwd), folder);
  const within = ['--', missing.join('/') || '.'];
  const prefix = missing.map((part) => `${part}/`).join('');
  const list = (...args: string[]): string[] =>
    git
      .output([...args, '-z', ...within])
      .toString()
      .split('\0')
      .slice(0, -1);

  const warnings: string[] = [];
  const commit = git.resolve(revision, warnings);
  const files = new Map<string, Buffer | undefined>();
  const unknown = list('ls-files', '--others', ...(commit ? [] : ['--cached']));
  for (const file of unknown) files.set(file.slice(prefix.length), undefined);
  const ignored = unknown.length > 0 ? list('ls-files', '--others', '--ignored', '--exclude-standard') : [];
  const lost = ignored.filter((file) => /\.(ya?ml|json)$/.test(file));
  if (lost.length > 0) {
    const which = `${path.join(folder, lost[0]!)}${lost.length > 1 ? ` and ${lost.length - 1} more` : ''}`;
    warnings.push(`git ignores ${which}, so Argo CD will not see what this plan counts; fix .gitignore`);
  }
  if (!commit) return { commit, files, warnings };

  const records = list('diff', commit, '--raw', '--no-abbrev', '--no-renames', '--no-ext-diff', '--relative');
  const blobs = new Map<string, string>();
  for (let at = 0; at < records.length; at += 2) {
    const [mode, , blob] = records[at]!.slice(1).split(' ') as [string, string, string];
    const file = records[at + 1]!.slice(prefix.length);
    files.set(file, undefined);
    if (REGULAR_FILE.test(mode)) blobs.set(file, blob);
    else if (Number(mode)) warnings.push(`${path.join(folder, file)} was a link at ${revision}, and is not compared`);
  }
  const contents = git.read([...blobs.values()]);
  [...blobs.keys()].forEach((file, at) => files.set(file, contents[at]));
  return { commit, files, warnings };
}

class Git {
  constructor(
    private readonly cwd: string,
    private readonly folder: string,
  ) {}

  #run(args: string[], input?: string): GitResult {
    return runGit(this.cwd, ['--literal-pathspecs', ...args], input);
  }

  output(args: string[], input?: string): Buffer {
    const { ok, stdout, stderr } = this.#run(args, input);
    if (ok) return stdout;
    if (stderr.includes('not a git repository')) {
      throw new UserError(
        `${this.folder} is in no git repository, so there is nothing to compare with; run "git init"`,
      );
    }
    throw new UserError(`git ${args[0]} failed in ${this.folder}: ${stderr}`);
  }

  resolve(revision: string, warnings: string[]): string | null {
    const shallow = (): boolean => this.output(['rev-parse', '--is-shallow-repository']).includes('true');
    const parse = (name: string): string | undefined => {
      const { ok, stdout } = this.#run(['rev-parse', '--verify', '--quiet', '--end-of-options', name]);
      const id = stdout.toString().trim();
      return ok && /^[\da-f]+$/.test(id) ? id : undefined;
    };
    // In two steps, since a suffix would become part of a search such as ":/message".
    const object = parse(revision);
    const commit = object && parse(`${object}^{commit}`);
    if (commit) {
      if (revision !== 'HEAD' && !this.#run(['merge-base', '--is-ancestor', commit, 'HEAD']).ok && !shallow()) {
        warnings.push(
          `${revision} has commits that this branch lacks, and the plan shows them undone; ` +
            `merge it first, or pass --base "$(git merge-base ${revision} HEAD)"`,
        );
      }
      return commit;
    }
    const isShallow = shallow();
    if (revision === 'HEAD') return null;
    const unknown = `git knows no commit "${revision}"`;
    if (isShallow) {
      throw new UserError(
        `${unknown}, and this clone is shallow; fetch it, or run "git fetch --unshallow" ` +
          '(with actions/checkout, set fetch-depth: 0)',
      );
    }
    if (!parse('HEAD')) throw new UserError(`${unknown}: the repository has none yet; leave out --base`);
    if (parse(`origin/${revision}`)) throw new UserError(`${unknown}; did you mean --base origin/${revision}?`);
    throw new UserError(`${unknown}; give --base a branch, tag or commit, and run "git fetch" if it is a remote's`);
  }

  read(blobs: string[]): Buffer[] {
    if (blobs.length === 0) return [];
    const output = this.output(['cat-file', '--batch'], `${blobs.join('\n')}\n`);
    let at = 0;
    return blobs.map((blob) => {
      const start = output.indexOf('\n', at) + 1;
      const [, type, size] = output.toString('latin1', at, start).split(' ');
      if (type !== 'blob') throw new UserError(`git lacks the object ${blob}; run "git fetch --refetch"`);
      at = start + Number(size) + 1;
      return output.subarray(start, at - 1);
    });
  }
}
