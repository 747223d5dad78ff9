import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import type * as Tar from 'tar';
import { archiveDigest } from '../assembly/archives';
import { UserError } from '../base/errors';
import { statOf, withFileErrors } from '../k8s/read/file';

/** By path within the chart, with forward slashes. */
export type ChartFiles = ReadonlyMap<string, Buffer>;

export interface Chart {
  /** Changes whenever any of its files does. */
  readonly digest: string;
  /** What Helm reads: an absolute path, or an archive's bytes. */
  readonly source: string | Buffer;
  /** Its files, with those of packed subcharts. They are unpacked at the first call, which a cached render never makes. */
  files(): ChartFiles;
}

/** The chart in a folder or an archive. */
export function localChart(location: string): Chart {
  const stat = statOf(location);
  if (!stat) {
    const fix = "give a folder or an archive, an address like 'oci://…', or a name with repo";
    throw new UserError(`${location} does not exist (looked for ${path.resolve(location)}); ${fix}`);
  }
  if (!stat.isDirectory()) return archivedChart(withFileErrors(location, () => fs.readFileSync(location)));
  if (!statOf(path.join(location, 'Chart.yaml'))) {
    throw new UserError(
      `${location} has no Chart.yaml; give the chart's own folder, or use Include for plain manifests`,
    );
  }
  const files = filesUnder(location, '', []);
  const hash = createHash('sha256');
  for (const [name, bytes] of files) hash.update(`${name}\0${bytes.length}\0`).update(bytes);
  let all: ChartFiles | undefined;
  return {
    digest: hash.digest('hex'),
    source: path.resolve(location),
    files: () => (all ??= new Map(files.flatMap(withSubchart))),
  };
}

export function archivedChart(bytes: Buffer): Chart {
  let all: ChartFiles | undefined;
  return { digest: archiveDigest(bytes), source: bytes, files: () => (all ??= new Map(unpack(bytes))) };
}

/** The text of each template, without the notes that Helm prints after an install. */
export function templatesOf(files: ChartFiles): [name: string, text: string][] {
  return [...files]
    .filter(([name]) => /^(?:charts\/[^/]+\/)*templates\//.test(name) && !name.endsWith('NOTES.txt'))
    .map(([name, bytes]) => [name, bytes.toString()]);
}

type Entry = [name: string, bytes: Buffer];

/** Helm follows links, so this does too. */
function filesUnder(folder: string, prefix: string, above: readonly string[]): Entry[] {
  const real = withFileErrors(folder, () => fs.realpathSync(folder));
  if (above.includes(real)) throw new UserError(`${folder} is a link to a folder above it; remove it`);
  const names = withFileErrors(folder, () => fs.readdirSync(folder)).sort();
  return names.flatMap((name): Entry[] => {
    const file = path.join(folder, name);
    const stat = name === '.git' ? undefined : statOf(file);
    if (stat?.isDirectory()) return filesUnder(file, `${prefix}${name}/`, [...above, real]);
    return stat?.isFile() ? [[prefix + name, withFileErrors(file, () => fs.readFileSync(file))]] : [];
  });
}

/** What is no archive has no files here. Helm says what is wrong with it. */
function unpack(archive: Buffer): Entry[] {
  // Loaded at first use, so that a synth without a chart does not pay for it.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { Parser } = require('tar') as typeof Tar;
  const entries: Entry[] = [];
  const onReadEntry = (entry: Tar.ReadEntry): void => {
    const pieces: Buffer[] = [];
    const [, ...parts] = path.posix.normalize(entry.path.replaceAll('\\', '/')).split('/');
    entry.on('data', (piece) => pieces.push(piece));
    if (entry.type !== 'File' || parts.includes('..')) return;
    entry.on('end', () => entries.push([parts.join('/'), Buffer.concat(pieces)]));
  };
  new Parser({ onReadEntry }).on('error', () => {}).end(archive);
  return entries.flatMap(withSubchart);
}

function withSubchart([name, bytes]: Entry): Entry[] {
  const folder = /^((?:charts\/[^/]+\/)*charts\/[^/]+)\.tgz$/.exec(name)?.[1];
  return folder ? unpack(bytes).map(([inner, content]) => [`${folder}/${inner}`, content]) : [[name, bytes]];
}
