import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError, codeOf, messageOf } from '../k8s/user-error';
import { GENERATED_BY, INDEX_FILE, refuseNewerFormat } from './assembly';
import { MARKER } from './files';
import { removeIfEmpty, withLock } from './lock';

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
  const changes = explainingFailures(dist, () => findChanges(dist, files));
  vet(changes);
  return changes;
}

/** Makes the folder hold these files. At no moment does it lack an object that it had before and has after. */
export function publish(dist: string, files: Files, vet: Vet): Changes {
  return explainingFailures(dist, () =>
    withLock(dist, (scratch) => {
      const changes = compare(dist, files, vet);
      const writes = [...changes.added, ...changes.changed];
      // All is written before anything is replaced, so that a full disk changes nothing.
      writes.forEach((file, number) => fs.writeFileSync(`${scratch}/${number}`, files.get(file)!));
      for (const folder of new Set(writes.map(path.dirname))) {
        fs.mkdirSync(path.join(dist, folder), { recursive: true });
        fs.accessSync(path.join(dist, folder), fs.constants.W_OK);
      }
      writes.forEach((file, number) => fs.renameSync(`${scratch}/${number}`, `${dist}/${file}`));
      for (const file of changes.removed) fs.unlinkSync(`${dist}/${file}`);
      for (let folder of new Set(changes.removed.map(path.dirname))) {
        while (folder !== '.' && removeIfEmpty(path.join(dist, folder))) folder = path.dirname(folder);
      }
      return changes;
    }),
  );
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
      (isOurs(dist, file, text) ? changes.changed : inTheWay).push(file);
    } else if (/\.(?:ya?ml|json|jsonnet)$/.test(file)) {
      const ours = file.endsWith('.yaml') && isOurs(dist, file, fs.readFileSync(`${dist}/${file}`, 'utf8'));
      if (ours) changes.removed.push(file);
      else if (/^(?:manifests\/[^/]+|applications)\/[^/]+\/[^/]+$/.test(file)) changes.strays.push(file);
    }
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

function explainingFailures<T>(dist: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!codeOf(error)) throw error;
    throw new UserError(`${dist} cannot be used (${messageOf(error)}); mend that and run synth again`);
  }
}
