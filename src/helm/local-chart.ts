// A chart in the user's own repository.
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../base/errors';
import { matchesGlob } from '../base/glob';
import { statOf, withFileErrors } from '../k8s/read/file';
import {
  type Chart,
  type ChartFiles,
  type Entry,
  archivedChart,
  dependenciesOf,
  withSubchart,
  writeFiles,
  yamlOf,
} from './chart';
import { inScratch, runHelm } from './run';

/** The chart in a folder or an archive. */
export function localChart(location: string): Chart {
  const stat = statOf(location);
  if (!stat) {
    const fix = "give a folder or an archive, an address like 'oci://…', or a name with repo";
    throw new UserError(`${location} does not exist (looked for ${path.resolve(location)}); ${fix}`);
  }
  if (!stat.isDirectory()) return archivedChart(read(location));
  if (!statOf(path.join(location, 'Chart.yaml'))) {
    throw new UserError(
      `${location} has no Chart.yaml; give the chart's own folder, or use Include for plain manifests`,
    );
  }
  return folderChart(location, []);
}

const read = (file: string): Buffer => withFileErrors(file, () => fs.readFileSync(file));

/** `parents` are the real paths of the charts that this is a subchart of. */
function folderChart(folder: string, parents: readonly string[]): Chart {
  const real = fs.realpathSync(folder);
  if (parents.includes(real)) throw new UserError(`${folder} is a subchart of itself; remove that dependency`);
  const own = new Map(filesUnder(folder, '', [], ignoreRulesOf(folder)));
  const subcharts = new Map(
    sourcesOfArchives(folder, own).map(([archive, source]) => [archive, folderChart(source, [...parents, real])]),
  );
  const hash = createHash('sha256');
  for (const [name, bytes] of own) hash.update(`${name}\0${bytes.length}\0`).update(bytes);
  for (const { digest } of subcharts.values()) hash.update(digest);

  let packed: Entry[] | undefined;
  let all: ChartFiles | undefined;
  const entries = (): Entry[] =>
    (packed ??= [...own].map(([name, bytes]) => [name, subcharts.has(name) ? pack(subcharts.get(name)!) : bytes]));
  return {
    digest: hash.digest('hex'),
    // Not the folder itself: a file that is saved meanwhile would be cached under the old digest.
    pathIn: (scratch) => writeFiles(scratch, entries()),
    files: () => (all ??= new Map(entries().flatMap(withSubchart))),
  };
}

/** The folder of each `file://` subchart, by the archive that `helm dependency build` once made of it. */
function sourcesOfArchives(folder: string, files: ChartFiles): [archive: string, source: string][] {
  const archives = [...files.keys()].filter((name) => /^(?:charts\/[^/]+\/)*charts\/[^/]+\.tgz$/.test(name));
  const prefixes = new Set(archives.map((name) => name.slice(0, name.lastIndexOf('charts/'))));
  return [...prefixes].flatMap((prefix) =>
    dependenciesOf(files, prefix).flatMap(({ repository }): [string, string][] => {
      const address = /^file:\/\/(.*)/.exec(String(repository))?.[1];
      const source = address && path.resolve(folder, prefix, address);
      // A chart that was copied from elsewhere has only the archive.
      if (!source || !statOf(path.join(source, 'Chart.yaml'))) return [];
      const { name, version } = yamlOf(new Map([['', read(path.join(source, 'Chart.yaml'))]]), '');
      const start = `${prefix}charts/${name}-`;
      if (files.has(`${start}${version}.tgz`)) return [[`${start}${version}.tgz`, source]];
      const old = archives.find((file) => file.startsWith(start) && /^v?\d+\./.test(file.slice(start.length)));
      if (!old) return [];
      const fault = `${path.relative('.', source)} has the version ${version}, and ${path.join(folder, old)} another`;
      throw new UserError(`${fault}; run "helm dependency update ${path.join(folder, prefix)}"`);
    }),
  );
}

function pack(chart: Chart): Buffer {
  return inScratch((destination) => {
    inScratch((scratch) => runHelm(['package', chart.pathIn(scratch), `--destination=${destination}`]));
    return fs.readFileSync(path.join(destination, fs.readdirSync(destination)[0]!));
  });
}

/**
 * The lines of `.helmignore` whose matches Helm is sure to leave out. To read more than Helm does only costs time, so
 * this passes over rare syntax, and over lines that a later `!` may take back.
 */
function ignoreRulesOf(folder: string): string[] {
  const file = path.join(folder, '.helmignore');
  const lines = statOf(file) ? String(read(file)).split('\n') : [];
  const rules = lines.map((line) => line.trim());
  const lastNegation = rules.map((rule) => rule[0]).lastIndexOf('!');
  return rules.slice(lastNegation + 1).filter((rule) => /^[^#[{\\][^[{\\]*$/.test(rule));
}

function isIgnored(name: string, isFolder: boolean, rules: readonly string[]): boolean {
  if (name === '.helmignore') return false;
  return rules.some((rule) => {
    if (rule.endsWith('/') && !isFolder) return false;
    const glob = rule.replace(/\/$/, '');
    return matchesGlob(glob.replace(/^\//, ''), glob.includes('/') ? name : path.posix.basename(name), 'path');
  });
}

/** Helm follows links, so this does too. */
function filesUnder(folder: string, prefix: string, above: readonly string[], rules: readonly string[]): Entry[] {
  const real = withFileErrors(folder, () => fs.realpathSync(folder));
  if (above.includes(real)) throw new UserError(`${folder} is a link to a folder above it; remove it`);
  const names = withFileErrors(folder, () => fs.readdirSync(folder)).sort();
  return names.flatMap((name): Entry[] => {
    const file = path.join(folder, name);
    const stat = name === '.git' ? undefined : statOf(file);
    if (!stat || isIgnored(prefix + name, stat.isDirectory(), rules)) return [];
    if (stat.isDirectory()) return filesUnder(file, `${prefix}${name}/`, [...above, real], rules);
    return stat.isFile() ? [[prefix + name, read(file)]] : [];
  });
}
