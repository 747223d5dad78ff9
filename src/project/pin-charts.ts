// The charts' part of `pin`: which chart a name means, and its archive.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { archiveDigest, archiveFile, archivesIn, chartNameOf } from '../assembly/archives';
import { digestOf, unlessAbsent } from '../assembly/journal';
import { type ChartPin, isChartVersion, readPins } from '../assembly/pins';
import { getKey } from '../base/data';
import { UserError } from '../base/errors';
import { askGit, runGit } from '../base/git';
import { versionIn } from '../helm/chart';
import { pullChart } from '../helm/pull';
import type { PinnedStage } from './stages';

export interface Archive {
  readonly key: string;
  readonly pin: ChartPin;
  readonly file: string;
  readonly bytes: Buffer;
}

export function chartKeysOf({ charts = [] }: PinnedStage): string[] {
  return [...new Set(charts.map(({ key }) => key))];
}

/** The key of the stage's chart with this address or name. */
export function chartNamed(stage: PinnedStage, name: string): string | undefined {
  const [key, ...others] = chartKeysOf(stage).filter((key) => key === name || chartNameOf(key) === name);
  if (others.length === 0) return key;
  throw new UserError(`stage ${stage.name} has several charts named ${name}; write ${[key, ...others].join(' or ')}`);
}

/**
 * One version of a chart: from the repository or its history if some stage has pinned it, and else downloaded. A
 * version that is pinned must never get other content.
 */
export function archiveOf(
  stages: readonly PinnedStage[],
  { pinsDir }: PinnedStage,
  key: string,
  version: string,
): Archive {
  if (!isChartVersion(version)) {
    throw new UserError(`"${version}" is not one version of chart ${key}; write all of it, like 1.4.2`);
  }
  const pinned = stages.flatMap((stage) => {
    const pin = stage.pinsDir === pinsDir ? getKey(readPins(pinsDir, stage.name).charts, key) : undefined;
    if (pin?.version !== version || isEditedByHand(pinsDir, key, pin)) return [];
    const bytes = storedArchive(archiveFile(pinsDir, key, pin), pin);
    // A stored archive that is no chart, such as a sign-in page, does not bind the version.
    return bytes && !versionIn(bytes) ? [] : { stage: stage.name, pin, bytes };
  });
  const bytes = pinned.find(({ bytes }) => bytes)?.bytes ?? download(key, version, pinned.length > 0);
  const pin = { version, digest: archiveDigest(bytes) };
  const other = pinned.find((earlier) => earlier.pin.digest !== pin.digest);
  if (other) {
    throw new UserError(
      `chart ${key} ${version} is now ${pin.digest}, and stage ${other.stage} pinned it as ${other.pin.digest}; ` +
        'restore its archive or, if you trust the new content, remove the pin and pin it again',
    );
  }
  return { key, pin, file: archiveFile(pinsDir, key, pin), bytes };
}

/** A merge loses an archive if one branch pins it while another removes it, so git's history is asked too. */
function storedArchive(file: string, { digest }: ChartPin): Buffer | undefined {
  const present = unlessAbsent(() => fs.readFileSync(file));
  if (present && archiveDigest(present) === digest) return present;
  const name = `./${path.relative('.', file).replaceAll(path.sep, '/')}`;
  const commits = askGit('.', 'log', '--all', '--full-history', '--diff-filter=AM', '--format=%H', '--', name);
  return (commits?.match(/\w+/g) ?? [])
    .map((commit) => runGit('.', ['cat-file', '--filters', `${commit}:${name}`]).stdout)
    .find((bytes) => archiveDigest(bytes) === digest);
}

/** A version that is pinned has a digest, which says more than its Chart.yaml. */
function download(key: string, version: string, isPinned: boolean): Buffer {
  const bytes = pullChart(key, version);
  const actual = versionIn(bytes);
  if (!actual) {
    const fix = 'see whether the server or a proxy answers with a sign-in page, and try again';
    throw new UserError(`the download of chart ${key} ${version} is no chart's archive; ${fix}`);
  }
  if (isPinned || actual.replace(/^v/, '') === version.replace(/^v/, '')) return bytes;
  throw new UserError(
    `chart ${key} has no version ${version}, and its server gave ${actual}; if you want that, write ${chartNameOf(key)}=${actual}`,
  );
}

/** Whether the pin's digest is that of another version's archive, as after an edit to `version` alone. */
function isEditedByHand(pinsDir: string, key: string, pin: ChartPin): boolean {
  const own = archiveFile(pinsDir, key, pin);
  const hash = own.slice(own.lastIndexOf('-'));
  return !fs.existsSync(own) && archivesIn(pinsDir).some((file) => file.endsWith(hash));
}

/** The archives that are not on disk as they should be. */
export function absentFiles(archives: readonly Archive[]): [file: string, bytes: Buffer][] {
  return archives.flatMap(({ file, pin, bytes }) => (`sha256:${digestOf(file)}` === pin.digest ? [] : [[file, bytes]]));
}

/** The archives that git would leave out. Many a .gitignore has `*.tgz`. */
export function ignoredByGit(archives: readonly Archive[]): string[] {
  return archives
    .map(({ file }) => path.relative('.', file))
    .filter((file) => askGit('.', 'check-ignore', '-q', '--', file) !== undefined);
}
