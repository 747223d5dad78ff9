import * as fs from 'node:fs';
import * as path from 'node:path';
import { filesBelow, parseFile, useOf } from '../assembly/directory';
import type { Manifest } from '../k8s/types';
import type { Clone } from './git';
import { type Verdict, short } from './verdict';

/** What one Application should sync: the files of a folder of dist/ as they are on disk, committed or not. */
export class Content {
  #blobs?: Promise<Map<string, string>>;

  constructor(
    readonly clone: Clone,
    /** As in dist/. */
    readonly application: Manifest,
    /** Within dist/. */
    readonly folder: string,
    /** The one file of the folder that matters, if not all do. */
    readonly only?: string,
  ) {}

  #counts(file: string): boolean {
    return this.only === undefined ? useOf(file, this.application) !== undefined : file === this.only;
  }

  /** The files that a commit has otherwise, or nothing if the commit cannot be had. */
  async differencesAt(commit: string | undefined): Promise<string[] | undefined> {
    const { clone, folder } = this;
    const { repoURL, path: inGit } = this.application.spec.source ?? {};
    const files = (): string[] => filesBelow(path.join(clone.dist, folder)).filter((file) => this.#counts(file));
    const ours = await (this.#blobs ??= clone.blobsOf(files().map((file) => `${folder}/${file}`)));
    const found = commit && inGit && (await clone.has(commit, repoURL));
    const theirs = found && (await clone.blobsAt(commit, path.posix.join(inGit, '.').replace(/\/$/, '')));
    if (!theirs) return undefined;
    const all = new Set([...[...ours.keys()].map((file) => file.slice(folder.length + 1)), ...theirs.keys()]);
    return [...all].filter((file) => this.#counts(file) && ours.get(`${folder}/${file}`) !== theirs.get(file));
  }

  /** Whether a commit has this content, or nothing if that cannot be known. */
  async isAt(commit: string | undefined): Promise<boolean | undefined> {
    const differences = await this.differencesAt(commit);
    return differences && differences.length === 0;
  }

  manifestsIn(file: string): Manifest[] {
    const where = path.join(this.clone.dist, this.folder, file);
    return fs.existsSync(where) && !file.endsWith('.jsonnet') ? parseFile(fs.readFileSync(where), where) : [];
  }

  /** Why Argo CD, which is at this commit, does not have the content. Nothing if it does. */
  async whyNotAt(commit: string | undefined): Promise<Verdict | undefined> {
    const { clone, application } = this;
    const differences = await this.differencesAt(commit);
    if (differences?.length === 0) return undefined;
    if (await clone.isUncommitted(path.posix.join(this.folder, this.only ?? ''))) {
      const message = `${path.join(clone.dist, this.folder, this.only ?? '')} has changes that are not committed`;
      return { state: 'uncommitted', message, fix: 'commit and push them', patienceMs: 0 };
    }
    if (!commit) return { state: 'not-seen', message: 'Argo CD has not read git yet' };
    if (!differences) return unknownRevision(commit);

    const { targetRevision: branch, path: inGit } = application.spec.source;
    const which = `${differences[0]}${differences.length > 1 ? ` and ${differences.length - 1} more differ` : ' differs'}`;
    const relation = await clone.relationOf(commit);
    if (relation === 'same') {
      const fix = `check that git does not ignore these files, and that argoCd.path is right: Argo CD reads ${inGit}`;
      return { state: 'uncommitted', message: `Argo CD has this commit, but ${which} in it`, fix, patienceMs: 0 };
    }
    if (relation === 'newer') {
      const message = `Argo CD is at the later commit ${short(commit)}, in which ${which}`;
      return { state: 'overtaken', message, fix: 'pull, and run status again', patienceMs: 0 };
    }
    const message = `Argo CD has not seen this checkout: it is at ${short(commit)}, in which ${which}`;
    const fix =
      relation === 'apart' || (await clone.isUnpushed(branch))
        ? `push or merge this commit to ${branch}, which Argo CD follows`
        : `if this commit is on ${branch}, wait: Argo CD polls git about every three minutes, or at once with "argocd app get ${application.metadata.name} --refresh"`;
    return { state: 'not-seen', message, fix };
  }
}

export function unknownRevision(commit: string): Verdict {
  const message = `Argo CD names the commit ${short(commit)}, which this clone lacks and cannot fetch`;
  return { state: 'unknown-revision', message, fix: 'run "git fetch", or in a pipeline check out the whole history' };
}
