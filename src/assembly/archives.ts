// The archives of pinned charts, which lie beside the pins in `charts/`.
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../base/errors';
import { unlessAbsent } from './journal';
import { withLock } from './lock';
import { type ChartPin, readPins } from './pins';

const OUR_NAME = /-v?\d+\.\d+\.\d+.*-[0-9a-f]{16}\.tgz$/;

export function archiveDigest(bytes: Buffer): string {
  return `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
}

/** The last part of a chart's address. */
export function chartNameOf(key: string): string {
  return key.slice(key.lastIndexOf('/') + 1);
}

/** Where a pin's archive is. Stages with the same pin share it. */
export function archiveFile(pinsDir: string, key: string, { version, digest }: ChartPin): string {
  const hash = digest.slice('sha256:'.length).slice(0, 16);
  return path.join(pinsDir, 'charts', `${chartNameOf(key)}-${version}-${hash}.tgz`);
}

/** The charts' pins of every stage that has a file in the folder, whichever App defines it. */
export function chartPinsIn(pinsDir: string): [key: string, pin: ChartPin][] {
  const files = unlessAbsent(() => fs.readdirSync(pinsDir)) ?? [];
  return files
    .filter((file) => file.endsWith('.json'))
    .flatMap((file) => Object.entries(readPins(pinsDir, path.basename(file, '.json')).charts));
}

/** The archives that `pin` has written. */
export function archivesIn(pinsDir: string): string[] {
  const folder = path.join(pinsDir, 'charts');
  const names = unlessAbsent(() => fs.readdirSync(folder)) ?? [];
  return names.filter((name) => OUR_NAME.test(name)).map((name) => path.join(folder, name));
}

/** Removes the archives that no stage pins any more. It waits for other commands, which may yet take a change back. */
export function dropUnusedArchives({ pinsDir, outdir }: { pinsDir: string; outdir: string }): void {
  if (archivesIn(pinsDir).length === 0) return;
  withLock(outdir, () => {
    try {
      const used = new Set(chartPinsIn(pinsDir).map(([key, pin]) => archiveFile(pinsDir, key, pin)));
      for (const file of archivesIn(pinsDir)) if (!used.has(file)) fs.rmSync(file);
    } catch (error) {
      // A file that cannot be read may pin any of them.
      if (!(error instanceof UserError)) throw error;
    }
  });
}
