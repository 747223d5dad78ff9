// Several files cannot be replaced in one step. So a journal records what they held before the first is touched, and
// whoever finds it half carried out puts them back.
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { codeOf } from '../base/errors';

/** The new content of each file, by its real, absolute path. `undefined` removes the file. */
export type Edits = ReadonlyMap<string, string | Buffer | undefined>;

/** One edit. A missing field means that the file is absent. */
export interface JournalEntry {
  /** Relative to dist/, since the project may have moved by the time that it is read. */
  readonly file: string;
  /** The old content, in base64. */
  readonly before?: string;
  /** The hash of the new content. */
  readonly after?: string;
}

/** The journals that this process has carried out to the end, and need not read back. */
const completed = new Set<string>();

/** Makes the edits in their order, or none of them. `claim` is a claim on the lock of dist/, and gets the journal. */
export function applyEdits(claim: string, edits: Edits): JournalEntry[] {
  if (edits.size === 0) return [];
  const dist = distOf(claim);
  const entries = [...edits].map(([file, content]) => ({
    file: path.relative(dist, file),
    before: contentOf(file)?.toString('base64'),
    after: digest(content),
  }));
  const journal = writeJournal(claim, entries);
  try {
    // All is written before anything is replaced, so that a full disk leaves nothing to put back.
    const steps = [...edits].map(([file, content], number) => prepare(claim, file, content, number));
    for (const step of steps) step();
  } catch (error) {
    undo(journal);
    throw error;
  }
  completed.add(journal);
  return entries;
}

/** Keeps a record of edits in the claim, and returns its path. */
export function writeJournal(claim: string, entries: readonly JournalEntry[]): string {
  const journal = path.join(claim, `journal-${String(journalsIn(claim).length).padStart(6, '0')}.json`);
  fs.writeFileSync(`${journal}.tmp`, JSON.stringify(entries));
  fs.renameSync(`${journal}.tmp`, journal);
  return journal;
}

/** Takes back every edit that the claim records. */
export function undoAll(claim: string): void {
  for (const journal of journalsIn(claim).reverse()) undo(journal);
}

/** Whether the claim's last edits are made in part. Once someone has edited one of the files since, they are theirs. */
export function isHalfWritten(claim: string): boolean {
  const journal = journalsIn(claim).at(-1);
  const states = (journal ? readJournal(journal) : []).map((entry) => stateOf(claim, entry));
  return states.includes('before') && states.includes('after') && !states.includes('other');
}

/** Removes a claim. Edits that were made in part are taken back. Complete ones stay: they may be in git by now. */
export function closeClaim(claim: string): void {
  const last = journalsIn(claim).at(-1);
  if (last && !completed.delete(last)) {
    if (isHalfWritten(claim)) undo(last);
    else removeDrafts(claim, readJournal(last));
  }
  // Oldest first: left alone, an older journal could look half carried out.
  for (const journal of journalsIn(claim)) fs.rmSync(journal);
  fs.rmSync(claim, { recursive: true, force: true });
}

/** The hash of a file's content; none if it is absent. */
export function digestOf(file: string): string | undefined {
  return digest(contentOf(file));
}

/** The path with its links resolved, so that an edit replaces a link's target and not the link. It need not exist. */
export function realPath(file: string): string {
  try {
    return fs.realpathSync(file);
  } catch (error) {
    const above = path.dirname(path.resolve(file));
    if (codeOf(error) !== 'ENOENT' || above === file) throw error;
    const folder = realPath(above);
    const isLink = fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink();
    return isLink ? realPath(path.resolve(folder, fs.readlinkSync(file))) : path.join(folder, path.basename(file));
  }
}

/** Returns whether the folder was removed. */
export function removeIfEmpty(folder: string): boolean {
  try {
    fs.rmdirSync(folder);
    return true;
  } catch {
    return false;
  }
}

function undo(journal: string): void {
  completed.delete(journal);
  const claim = path.dirname(journal);
  const entries = readJournal(journal);
  removeDrafts(claim, entries);
  for (const entry of entries.reverse()) {
    const file = path.resolve(distOf(claim), entry.file);
    if (stateOf(claim, entry) === 'after') prepare(claim, file, oldContent(entry), 'old')();
    else if (entry.before === undefined) removeEmptyFolders(file);
  }
  fs.rmSync(journal);
}

/** Does all of an edit that needs space, and returns the rest, which is one step for the file system. */
function prepare(claim: string, file: string, content: string | Buffer | undefined, id: number | string): () => void {
  if (content === undefined) {
    return () => {
      fs.unlinkSync(file);
      removeEmptyFolders(file);
    };
  }
  const inDist = file.startsWith(distOf(claim) + path.sep);
  const draft = inDist ? path.join(claim, `new-${id}`) : draftBeside(file);
  if (!inDist) fs.mkdirSync(path.dirname(file), { recursive: true });
  const mode = inDist ? undefined : fs.statSync(file, { throwIfNoEntry: false })?.mode;
  fs.writeFileSync(draft, content, { mode });
  return () => {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.renameSync(draft, file);
  };
}

// A file outside dist/ may be on another file system, which a rename cannot cross.
function draftBeside(file: string): string {
  return `${file}.cdk8s-stages.tmp`;
}

function removeDrafts(claim: string, entries: readonly JournalEntry[]): void {
  for (const { file } of entries) {
    const draft = draftBeside(path.resolve(distOf(claim), file));
    if (fs.existsSync(draft)) fs.rmSync(draft);
  }
}

function removeEmptyFolders(file: string): void {
  for (let folder = path.dirname(file); removeIfEmpty(folder);) folder = path.dirname(folder);
}

function stateOf(claim: string, entry: JournalEntry): 'before' | 'after' | 'other' {
  const now = digestOf(path.resolve(distOf(claim), entry.file));
  if (now === entry.after) return 'after';
  return now === digest(oldContent(entry)) ? 'before' : 'other';
}

function oldContent({ before }: JournalEntry): Buffer | undefined {
  return before === undefined ? undefined : Buffer.from(before, 'base64');
}

/** The folder whose lock is claimed. */
export function distOf(claim: string): string {
  return path.resolve(claim, '../..');
}

function journalsIn(claim: string): string[] {
  const names = unlessAbsent(() => fs.readdirSync(claim)) ?? [];
  return names.flatMap((name) => (/^journal-\d+\.json$/.test(name) ? path.join(claim, name) : [])).sort();
}

function readJournal(journal: string): JournalEntry[] {
  return JSON.parse(contentOf(journal)?.toString() ?? '[]');
}

function contentOf(file: string): Buffer | undefined {
  return unlessAbsent(() => fs.readFileSync(file));
}

/** What `read` gives, or nothing if its file is not there. */
export function unlessAbsent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

function digest(content: string | Buffer | undefined): string | undefined {
  return content === undefined ? undefined : createHash('sha256').update(content).digest('hex');
}
