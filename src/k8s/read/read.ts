import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError, codeOf, messageOf } from '../user-error';
import { KUSTOMIZATION_FILES, buildKustomization } from './kustomize';
import { LIMITS, aliasBudget } from './limits';
import { type Reading, parseManifests, shellWord } from './parse';
import { decodeText } from './text';

/** The objects in a YAML or JSON file, in a folder with its subfolders, or in a kustomization. */
export function readManifests(location: string): Reading {
  const isFolder = statOf(location).isDirectory();
  const name = path.basename(location);
  if (!isFolder && name === 'Chart.yaml') throw chartError(path.dirname(location));
  if (isFolder ? isKustomization(location) : KUSTOMIZATION_FILES.includes(name)) {
    const dir = isFolder ? location : path.dirname(location);
    return parseManifests(textOf(buildKustomization(dir), dir), `${dir} (as built)`);
  }

  const files = isFolder ? filesUnder(location, new Set()) : [location];
  if (files.length === 0) throw new UserError(`${location} holds no .yaml, .yml or .json file`);
  let room: number = LIMITS.bytes;
  const contents = files.map((file) => {
    const bytes = readAtMost(file, room + 1);
    if ((room -= bytes.length) >= 0) return bytes;
    throw new UserError(`${location} is over ${LIMITS.bytes / 2 ** 20} MiB, which is the limit; split it up`);
  });
  const budget = aliasBudget();
  const readings = files.map((file, index) => parseManifests(textOf(contents[index]!, file), file, budget));
  return {
    objects: readings.flatMap(({ objects }) => objects),
    warnings: readings.flatMap(({ warnings }) => warnings),
  };
}

function filesUnder(dir: string, seen: Set<string>): string[] {
  const real = fs.realpathSync(dir);
  if (seen.has(real)) return [];
  seen.add(real);
  const names = attempt(dir, () => fs.readdirSync(dir)).sort();
  if (names.includes('Chart.yaml')) throw chartError(dir);
  // Its files are patches and bases, which mean something else when read alone.
  if (isKustomization(dir)) throw new UserError(`${dir} is a kustomization inside a plain folder; give its own path`);
  return names
    .filter((name) => !name.startsWith('.') && name !== 'node_modules')
    .flatMap((name) => {
      const entry = path.join(dir, name);
      if (fs.statSync(entry, { throwIfNoEntry: false })?.isDirectory()) return filesUnder(entry, seen);
      return /\.(ya?ml|json)$/i.test(name) ? [entry] : [];
    });
}

function isKustomization(dir: string): boolean {
  return KUSTOMIZATION_FILES.some((name) => fs.statSync(path.join(dir, name), { throwIfNoEntry: false })?.isFile());
}

function chartError(dir: string): UserError {
  return new UserError(
    `${dir} is a Helm chart; render it first: helm template RELEASE ${shellWord(dir)} > rendered.yaml`,
  );
}

/** Reads in pieces, since a pipe has no size to ask for. */
function readAtMost(file: string, limit: number): Buffer {
  return attempt(file, () => {
    const descriptor = fs.openSync(file, 'r');
    try {
      const pieces: Buffer[] = [];
      const buffer = Buffer.allocUnsafe(1 << 16);
      for (let total = 0, count; total < limit && (count = fs.readSync(descriptor, buffer)) > 0; total += count) {
        pieces.push(Buffer.from(buffer.subarray(0, count)));
      }
      return Buffer.concat(pieces);
    } finally {
      fs.closeSync(descriptor);
    }
  });
}

function textOf(bytes: Buffer, file: string): string {
  try {
    return decodeText(bytes);
  } catch (error) {
    throw new UserError(`${file} ${messageOf(error)}`);
  }
}

function statOf(location: string): fs.Stats {
  if (/^\w+:\/\//.test(location)) throw new UserError(`${location} is a URL; download it, and give the file`);
  return attempt(location, () => fs.statSync(location));
}

function attempt<T>(file: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (codeOf(error) === 'ENOENT') throw new UserError(`${file} does not exist (looked for ${path.resolve(file)})`);
    throw new UserError(`${file} cannot be read: ${messageOf(error)}`);
  }
}
