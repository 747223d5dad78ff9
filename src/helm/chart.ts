import * as fs from 'node:fs';
import * as path from 'node:path';
import { gunzipSync } from 'node:zlib';
import type * as Tar from 'tar';
import { archiveDigest } from '../assembly/archives';
import { isPlainMap, mapsIn } from '../base/data';

/** By path within the chart, with forward slashes. */
export type ChartFiles = ReadonlyMap<string, Buffer>;

export interface Chart {
  /** Changes whenever any of its files does. */
  readonly digest: string;
  /** Writes the chart to an empty folder, and returns the path that Helm reads. */
  pathIn(scratch: string): string;
  /** Its files, with those of packed subcharts. They are unpacked at the first call, which a cached render never makes. */
  files(): ChartFiles;
}

export type Entry = readonly [name: string, bytes: Buffer];

export function archivedChart(bytes: Buffer): Chart {
  let all: ChartFiles | undefined;
  return {
    digest: archiveDigest(bytes),
    pathIn: (scratch) => path.join(writeFiles(scratch, [['chart.tgz', bytes]]), 'chart.tgz'),
    files: () => (all ??= new Map(unpack(bytes))),
  };
}

/** The version of the chart in these bytes. None unless they are a whole archive of a chart. */
export function versionIn(bytes: Buffer): string | undefined {
  try {
    const { version } = yamlOf(new Map(unpack(gunzipSync(bytes))), 'Chart.yaml');
    return version === undefined ? undefined : String(version);
  } catch {
    return undefined;
  }
}

/** Returns the folder. */
export function writeFiles(folder: string, files: Iterable<Entry>): string {
  const placed = [...files].map(([name, bytes]): Entry => [path.join(folder, name), bytes]);
  for (const parent of new Set(placed.map(([file]) => path.dirname(file)))) fs.mkdirSync(parent, { recursive: true });
  for (const [file, bytes] of placed) fs.writeFileSync(file, bytes);
  return folder;
}

/** The text of each template, without the notes that Helm prints after an install. */
export function templatesOf(files: ChartFiles): [name: string, text: string][] {
  return [...files]
    .filter(([name]) => /^(?:charts\/[^/]+\/)*templates\//.test(name) && !name.endsWith('NOTES.txt'))
    .map(([name, bytes]) => [name, bytes.toString()]);
}

/** A file that we cannot read tells us nothing. Helm says what is wrong with it. */
export function yamlOf(files: ChartFiles, name: string): Record<string, unknown> {
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { loadAll } = require('js-yaml') as typeof import('js-yaml');
  try {
    const documents = loadAll(files.get(name)?.toString() ?? '', undefined, { json: true });
    return Object.assign({}, ...documents.filter(isPlainMap));
  } catch {
    return {};
  }
}

/** The subcharts that the chart declares. `prefix` leads to a subchart's own. */
export function dependenciesOf(files: ChartFiles, prefix = ''): Record<string, string | undefined>[] {
  return ['Chart.yaml', 'requirements.yaml'].flatMap((name) =>
    mapsIn(yamlOf(files, prefix + name).dependencies as Record<string, string>[]),
  );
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

/** The files in a packed subchart, or else the file itself. */
export function withSubchart([name, bytes]: Entry): Entry[] {
  const folder = /^((?:charts\/[^/]+\/)*charts\/[^/]+)\.tgz$/.exec(name)?.[1];
  return folder ? unpack(bytes).map(([inner, content]) => [`${folder}/${inner}`, content]) : [[name, bytes]];
}
