import * as fs from 'node:fs';
import * as path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { UserError, codeOf, messageOf } from '../base/errors';
import { GENERATED_BY, INDEX_FILE, applicationFile, bootstrapFile, refuseNewerFormat } from './assembly';
import { affectsSync, parseGenerated, useOf } from './directory';
import { MARKER } from './files';
import { type JournalEntry, applyEdits, distOf, realPath, undoAll, writeJournal } from './journal';
import { isLive, recover, withLock } from './lock';

/** The text of each file, by its path within dist/. */
export type Files = ReadonlyMap<string, string>;

/** How a folder differs from the files that it should hold. */
export interface Changes {
  readonly added: string[];
  readonly changed: string[];
  readonly removed: string[];
  /** Files of the user's in folders that Argo CD syncs. */
  readonly strays: string[];
}

/** Sees the changes before they are made, and throws to refuse them. */
type Vet = (changes: Changes) => void;

const AS_TEXT = { encoding: 'utf8' } as const;
const FOLDERS = ['manifests', 'applications', 'bootstrap'];

/** What publishing would do. It throws where that would overwrite a file that we did not write. */
export function compare(dist: string, files: Files, vet: Vet): Changes {
  const changes = explainingFailures(dist, () => {
    recover(dist);
    return findChanges(dist, files);
  });
  vet(changes);
  return changes;
}

/**
 * Makes the folder hold these files, or leaves it as it is. At no moment does the folder
 * lack an object that it had before and has after.
 */
export function publish(
  dist: string,
  files: Files,
  vet: Vet,
  claims?: readonly string[],
): Changes & { journal: JournalEntry[] } {
  return whileLocked(dist, claims, (own, shared) => {
    const changes = findChanges(dist, files);
    vet(changes);
    const root = realPath(dist);
    const edits = new Map<string, string | Buffer | undefined>();
    for (const file of [...changes.added, ...changes.changed, ...changes.removed]) {
      edits.set(path.join(root, file), files.get(file));
    }
    return { ...changes, journal: applyEdits(shared ?? own, edits) };
  });
}

/** Takes back what these calls of `publish` did. */
export function unpublish(dist: string, journals: readonly (readonly JournalEntry[])[]): void {
  for (const journal of [...journals].reverse()) {
    whileLocked(dist, undefined, (own) => {
      writeJournal(own, journal);
      undoAll(own);
    });
  }
}

export function commandEnded(dist: string): UserError {
  return new UserError(`the command that started this synth has ended, so ${dist} is not written`);
}

function whileLocked<T>(
  dist: string,
  claims: readonly string[] | undefined,
  work: (own: string, shared?: string) => T,
): T {
  return explainingFailures(dist, () => {
    // A command that was killed has written its pins, so dist/ still follows them.
    const shared = claims?.find((claim) => distOf(claim) === realPath(dist) && fs.existsSync(claim) && isLive(claim));
    return withLock(dist, (own) => work(own, shared), shared);
  });
}

function findChanges(dist: string, files: Files): Changes {
  const changes: Changes = { added: [], changed: [], removed: [], strays: [] };
  const present = new Set<string>();
  const inTheWay: string[] = [];

  const visit = (file: string, entry: fs.Dirent): void => {
    const wanted = files.get(file);
    if (!entry.isFile()) {
      if (wanted !== undefined) inTheWay.push(file);
      else if (entry.isDirectory()) list(file).forEach((child) => visit(`${file}/${child.name}`, child));
      else if (isAbove(file, files)) inTheWay.push(file);
    } else if (wanted !== undefined) {
      present.add(file);
      const text = fs.readFileSync(`${dist}/${file}`, AS_TEXT);
      // Git may have checked the file out with CRLF.
      if (text === wanted || text.replaceAll('\r\n', '\n') === wanted) return;
      if (file === INDEX_FILE && isSameJson(text, wanted)) return;
      (isOurs(dist, file, text) ? changes.changed : inTheWay).push(file);
    } else if (file.endsWith('.yaml') && isOurs(dist, file, fs.readFileSync(`${dist}/${file}`, AS_TEXT))) {
      changes.removed.push(file);
    } else if (isSynced(dist, file, files)) changes.strays.push(file);
  };
  const list = (folder: string): fs.Dirent[] => fs.readdirSync(`${dist}/${folder}`, { withFileTypes: true });

  for (const entry of fs.existsSync(dist) ? list('.') : []) {
    if (entry.name === INDEX_FILE || FOLDERS.includes(entry.name)) visit(entry.name, entry);
  }
  if (inTheWay.length > 0) {
    const names = inTheWay.map((file) => path.join(dist, file)).join(', ');
    throw new UserError(`synth would overwrite what it did not write: ${names}; move that away`);
  }
  for (const file of files.keys()) if (!present.has(file)) changes.added.push(file);
  return changes;
}

/** Whether a file of the user's takes part in the sync of a stack's Application, or of a stage's app of apps. */
function isSynced(dist: string, file: string, files: Files): boolean {
  const [folder, stage = '', ...below] = file.split('/');
  const stack = folder === 'manifests' ? below.shift() : undefined;
  if (folder === 'bootstrap' || below.length === 0) return false;
  const owner = stack ? applicationFile(stage, stack) : bootstrapFile(stage);
  const text = files.get(owner);
  const application = text === undefined ? undefined : parseGenerated(text, owner);
  const name = below.join('/');
  // A file that Argo CD does not open may be large, or not ours to read.
  return useOf(name, application) !== undefined && affectsSync(name, fs.readFileSync(`${dist}/${file}`), application);
}

// A formatter such as Prettier lays the file out in its own way.
function isSameJson(text: string, wanted: string): boolean {
  try {
    return isDeepStrictEqual(JSON.parse(text), JSON.parse(wanted));
  } catch {
    return false;
  }
}

function isAbove(link: string, files: Files): boolean {
  return [...files.keys()].some((file) => file.startsWith(`${link}/`));
}

function isOurs(dist: string, file: string, text: string): boolean {
  // A merge conflict may stand before the mark.
  const start = text.slice(0, 200);
  if (file !== INDEX_FILE) return start.includes(MARKER);
  refuseNewerFormat(Number(/"formatVersion": *(\d+)/.exec(start)?.[1]), path.join(dist, file));
  return start.includes(`"${GENERATED_BY}"`);
}

/** Turns a failure of the file system into an error for the user. */
export function explainingFailures<T>(dist: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!codeOf(error)) throw error;
    throw new UserError(
      `${path.relative('.', dist) || '.'} cannot be updated (${messageOf(error)}); fix that and try again`,
    );
  }
}
