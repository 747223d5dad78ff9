// A folder of plain manifests, as Argo CD reads it.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../../base/errors';
import { matchesGlob } from '../../base/glob';
import { statOf, textOf, withFileErrors } from '../../k8s/read/file';
import { type Reading, parseManifests } from '../../k8s/read/parse';
import type { ApplicationSource } from '../../k8s/types';
import { type Checkouts, isWithin } from './checkouts';
import { Unknowable } from './unknowable';

const NOTHING: Reading = { objects: [], warnings: [] };

export function readDirectory(source: ApplicationSource, dir: string, checkouts: Checkouts): Reading {
  const { recurse, include, exclude } = source.directory ?? {};
  const isRead = (file: string): boolean => {
    const name = path.relative(dir, file).replaceAll(path.sep, '/');
    if (!isWithin(dir, file) || (!recurse && name.includes('/')) || !/\.(ya?ml|json|jsonnet)$/.test(name)) return false;
    return !(exclude && matchesGlob(exclude, name)) && (!include || matchesGlob(include, name));
  };
  const files = filesIn(dir, recurse).filter(isRead);
  const readings = new Map(files.map((file) => [path.resolve(file), readFile(file)]));
  checkouts.requireCurrent(source, (file) => isRead(file) && readings.get(file) !== NOTHING);
  return joined([...readings.values()]);
}

export function joined(readings: readonly Reading[]): Reading {
  return {
    objects: readings.flatMap(({ objects }) => objects),
    warnings: readings.flatMap(({ warnings }) => warnings),
  };
}

/** Argo CD follows a link to a file, and none to a folder. */
function filesIn(dir: string, recurse = false): string[] {
  const names = withFileErrors(dir, () => fs.readdirSync(dir)).sort();
  return names.flatMap((name) => {
    const entry = path.join(dir, name);
    if (!fs.lstatSync(entry).isDirectory()) return statOf(entry)?.isFile() ? entry : [];
    return recurse && name !== '.git' && name !== 'node_modules' ? filesIn(entry, true) : [];
  });
}

function readFile(file: string): Reading {
  if (file.endsWith('.jsonnet')) throw new Unknowable(`${file} is Jsonnet, which convert does not run`);
  const bytes = withFileErrors(file, () => fs.readFileSync(file));
  const text = textOf(bytes, file);
  if (text.includes('+argocd:skip-file-rendering')) return NOTHING;
  try {
    return parseManifests(text, file);
  } catch (error) {
    // Argo CD passes over a file that it cannot read, unless that looks like a manifest.
    const looksLikeOne = [/apiVersion"?:/, /kind"?:/, /metadata"?:/].every((field) => field.test(text));
    if (looksLikeOne || !(error instanceof UserError)) throw error;
    return NOTHING;
  }
}
