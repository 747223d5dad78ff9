import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../../base/errors';
import { readAtMost, statOf, textOf, withFileErrors } from './file';
import { KUSTOMIZATION_FILES, buildKustomization } from './kustomize';
import { LIMITS, aliasBudget } from './limits';
import { type Reading, parseManifests, renderAdvice } from './parse';

/** The objects in a YAML or JSON file, in a folder with its subfolders, or in a kustomization. */
export function readManifests(location: string): Reading {
  if (/^\w+:\/\//.test(location)) throw new UserError(`${location} is a URL; download it, and give the file`);
  const isFolder = withFileErrors(location, () => fs.statSync(location)).isDirectory();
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
    const bytes = readAtMost(file, room);
    if (!bytes)
      throw new UserError(`${location} is over ${LIMITS.bytes / 2 ** 20} MiB, which is the limit; split it up`);
    room -= bytes.length;
    return bytes;
  });
  const budget = aliasBudget();
  const readings = files.map((file, index) => parseManifests(textOf(contents[index]!, file), file, budget));
  return {
    objects: readings.flatMap(({ objects }) => objects),
    warnings: readings.flatMap(({ warnings }) => warnings),
  };
}

function filesUnder(dir: string, seen: Set<string>): string[] {
  const real = withFileErrors(dir, () => fs.realpathSync(dir));
  if (seen.has(real)) return [];
  seen.add(real);
  const names = withFileErrors(dir, () => fs.readdirSync(dir)).sort();
  if (names.includes('Chart.yaml')) throw chartError(dir);
  // A kustomization's files include patches, which must not be read as whole objects.
  if (isKustomization(dir)) throw new UserError(`${dir} is a kustomization inside a plain folder; give its own path`);
  return names
    .filter((name) => !name.startsWith('.') && name !== 'node_modules')
    .flatMap((name) => {
      const entry = path.join(dir, name);
      if (statOf(entry)?.isDirectory()) return filesUnder(entry, seen);
      return /\.(ya?ml|json)$/i.test(name) ? [entry] : [];
    });
}

function isKustomization(dir: string): boolean {
  withFileErrors(dir, () => fs.accessSync(dir, fs.constants.X_OK));
  return KUSTOMIZATION_FILES.some((name) => statOf(path.join(dir, name))?.isFile());
}

function chartError(dir: string): UserError {
  return new UserError(`${dir} is a Helm chart; ${renderAdvice(dir)}`);
}
