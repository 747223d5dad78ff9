// The branch of origin that holds the previews. Nothing here touches the work tree, the index or a local branch.
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import { bootstrapFile } from '../assembly/assembly';
import { type PreviewsEntry, startsPath } from '../assembly/previews';
import type { PreviewAnswer } from '../assembly/request';
import { UserError } from '../base/errors';
import { askGit, runGit, startGit } from '../base/git';

const REMOTE_SECONDS = 120;
/** Each time that a push is overtaken, another one has landed. */
const MOST_PUSHES = 50;
/** Marks the branch as ours. */
const NOTICE = 'PREVIEWS.md';
const NOTICE_TEXT =
  '`cdk8s-stages preview` writes this branch, and Argo CD runs what it holds. Do not edit or merge it.\n';

export interface Preview {
  readonly stage: string;
  /** Since its last change, as in "3 hours ago". */
  readonly age: string;
  /** The commit that it was rendered from. */
  readonly source: string;
}

function git(args: readonly string[], input?: string, cwd = '.'): string {
  const { ok, stdout, stderr } = runGit(cwd, args, input);
  if (!ok) throw new UserError(`git ${args[0]} failed: ${stderr}`);
  return stdout.toString().trim();
}

const quoted = (file: string): string => `"${file.replace(/["\\]/g, '\\$&')}"`;
const data = (text: string): string => `data ${Buffer.byteLength(text)}\n${text}\n`;
const write = (file: string, text: string): string => `M 100644 inline ${quoted(file)}\n${data(text)}`;

export class PreviewBranch {
  readonly #ref: string;

  constructor(readonly entry: PreviewsEntry) {
    this.#ref = `refs/heads/${entry.branch}`;
    if (!askGit('.', 'remote', 'get-url', 'origin'))
      throw new UserError('previews lie on the remote "origin", and there is none here; run this in a clone');
  }

  async list(): Promise<Preview[]> {
    const tip = await this.#fetch();
    return this.#stagesAt(tip).map((stage) => {
      const format = '--format=%cr%n%(trailers:key=Source,valueonly)';
      const [age, source = ''] = git(['log', '-1', format, tip!, '--', `:(top,literal)${this.#folderOf(stage)}`]).split(
        '\n',
      );
      return { stage, age: age!, source };
    });
  }

  /** Makes the branch hold this preview. Returns whether that changed it. */
  put({ stage, files }: PreviewAnswer): Promise<boolean> {
    const commit = askGit('.', 'rev-parse', '--short=12', 'HEAD') ?? 'no commit';
    const source = askGit('.', 'status', '--porcelain', '.') ? `${commit}, with changes` : commit;
    const edits = [
      write(NOTICE, NOTICE_TEXT),
      // Argo CD prunes nothing where its folder is missing.
      write(`${startsPath(this.entry.folder)}/.gitkeep`, ''),
      write(this.#startOf(stage), files[bootstrapFile(stage)]!),
      `D ${quoted(this.#folderOf(stage))}\n`,
      ...Object.entries(files).map(([file, text]) => write(`${this.#folderOf(stage)}/${file}`, text)),
    ].join('');
    return this.#change(`Preview ${stage}\n\nSource: ${source}\n`, () => edits);
  }

  /** Returns whether the branch had the preview. */
  remove(stage: string): Promise<boolean> {
    const edits = [this.#startOf(stage), this.#folderOf(stage)].map((file) => `D ${quoted(file)}\n`).join('');
    return this.#change(`Remove preview ${stage}\n`, (tip) => (tip ? edits : undefined));
  }

  /** A preview's dist/, in a temporary work tree that lasts as long as this process. */
  async checkOut(stage: string): Promise<string> {
    const tip = await this.#fetch();
    const stages = this.#stagesAt(tip);
    if (!stages.includes(stage))
      throw new UserError(
        `there is no preview ${stage}; the branch ${this.entry.branch} has ${stages.join(', ') || 'none'}`,
      );
    const root = fs.mkdtempSync(path.join(os.tmpdir(), 'cdk8s-stages-'));
    process.on('exit', () => fs.rmSync(root, { recursive: true, force: true }));
    // It shares the clone's objects and credentials. Unlike "git worktree add", this leaves no entry there.
    fs.mkdirSync(path.join(root, '.git'));
    fs.writeFileSync(path.join(root, '.git/commondir'), `${path.resolve(git(['rev-parse', '--git-common-dir']))}\n`);
    fs.writeFileSync(path.join(root, '.git/HEAD'), `${tip}\n`);
    const folder = this.#folderOf(stage);
    git(['read-tree', '-u', '--no-sparse-checkout', `--prefix=${folder}/`, `HEAD:${folder}`], undefined, root);
    return path.join(root, folder);
  }

  #folderOf(stage: string): string {
    return `${this.entry.folder}/${stage}`;
  }

  #startOf(stage: string): string {
    return `${startsPath(this.entry.folder)}/${stage}.yaml`;
  }

  #stagesAt(tip: string | undefined): string[] {
    const list = tip && askGit('.', 'ls-tree', '--full-tree', '--name-only', `${tip}:${startsPath(this.entry.folder)}`);
    return list?.match(/.+(?=\.yaml$)/gm) ?? [];
  }

  /** The branch's newest commit, with its objects here. None if there is no such branch yet. */
  async #fetch(): Promise<string | undefined> {
    const ask = async (...args: string[]): Promise<string> => {
      const { ok, stdout, stderr } = await startGit('.', [...args, 'origin', this.#ref], { seconds: REMOTE_SECONDS });
      if (!ok) throw new UserError(`origin cannot be read; check that "git fetch" works here. Git says:\n${stderr}`);
      return stdout.toString();
    };
    const lines = (await ask('ls-remote')).split('\n').map((line) => line.split('\t'));
    const tip = lines.find(([, ref]) => ref === this.#ref)?.[0];
    const isOurs = (): boolean => askGit('.', 'cat-file', '-e', `${tip}:${NOTICE}`) !== undefined;
    if (!tip || isOurs()) return tip;
    await ask(
      'fetch',
      '--quiet',
      '--refmap=',
      '--no-tags',
      '--no-write-fetch-head',
      '--no-auto-gc',
      '--no-recurse-submodules',
    );
    if (isOurs()) return tip;
    throw new UserError(
      `the branch ${this.entry.branch} of origin is not one of previews; give Previews another branch`,
    );
  }

  /** `editsOn` gives the commands of "git fast-import" for a commit on the tip. */
  async #change(message: string, editsOn: (tip: string | undefined) => string | undefined): Promise<boolean> {
    // A pipeline often has no identity.
    const who = askGit('.', 'var', 'GIT_COMMITTER_IDENT') ?? `cdk8s-stages <> ${Math.floor(Date.now() / 1000)} +0000`;
    let tip = await this.#fetch();
    for (let pushes = 1; ; pushes++) {
      const edits = editsOn(tip);
      if (!edits) return false;
      // The reset keeps git from writing the ref.
      const head = `commit refs/cdk8s-stages\nmark :1\ncommitter ${who}\n${data(message)}${tip ? `from ${tip}\n` : ''}`;
      const commit = git(['fast-import', '--quiet'], `${head}${edits}\nget-mark :1\nreset refs/cdk8s-stages\n`);
      if (tip && runGit('.', ['diff-tree', '--quiet', tip, commit]).ok) return false;
      const { ok, stderr } = await startGit(
        '.',
        ['push', '--quiet', '--no-follow-tags', 'origin', `${commit}:${this.#ref}`],
        {
          seconds: REMOTE_SECONDS,
        },
      );
      if (ok) return true;
      const newer = await this.#fetch();
      if (newer === commit) return true;
      if (newer === tip || pushes === MOST_PUSHES) {
        const fix = `check that you may push to the branch ${this.entry.branch}`;
        throw new UserError(`origin refused the push, so no preview has changed; ${fix}. Git says:\n${stderr}`);
      }
      tip = newer;
    }
  }
}
