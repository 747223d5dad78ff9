// The charts' part of `pin`: which chart a name means, and its archive.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { archiveDigest, archiveFile, archivesIn, chartNameOf } from '../assembly/archives';
import { unlessAbsent } from '../assembly/journal';
import { type ChartPin, isChartVersion, readPins } from '../assembly/pins';
import { getKey } from '../base/data';
import { UserError } from '../base/errors';
import { askGit } from '../base/git';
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
 * One version of a chart: from the repository if some stage has pinned it, and else downloaded. A version that is
 * pinned must never get other content.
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
    return pin?.version === version && !isEditedByHand(pinsDir, key, pin) ? { stage: stage.name, pin } : [];
  });
  const kept = pinned.map(({ pin }) => {
    const bytes = unlessAbsent(() => fs.readFileSync(archiveFile(pinsDir, key, pin)));
    return bytes && archiveDigest(bytes) === pin.digest ? bytes : undefined;
  });
  const bytes = kept.find(Boolean) ?? pullChart(key, version);
  const pin = { version, digest: archiveDigest(bytes) };
  const other = pinned.find((earlier) => earlier.pin.digest !== pin.digest);
  if (other) {
    throw new UserError(
      `chart ${key} ${version} is now ${pin.digest}, and stage ${other.stage} pinned it as ${other.pin.digest}; ` +
        'restore its archive from git or, if you trust the new content, remove the pin and pin it again',
    );
  }
  return { key, pin, file: archiveFile(pinsDir, key, pin), bytes };
}

/** Whether the pin's digest is that of another version's archive, as after an edit to `version` alone. */
function isEditedByHand(pinsDir: string, key: string, pin: ChartPin): boolean {
  const own = archiveFile(pinsDir, key, pin);
  const hash = own.slice(own.lastIndexOf('-'));
  return !fs.existsSync(own) && archivesIn(pinsDir).some((file) => file.endsWith(hash));
}

/** The archives that git would leave out. Many a .gitignore has `*.tgz`. */
export function ignoredByGit(archives: readonly Archive[]): string[] {
  return archives
    .map(({ file }) => path.relative('.', file))
    .filter((file) => askGit('.', 'check-ignore', '-q', '--', file) !== undefined);
}
