import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

// An editor saves in several steps, and git changes many files at once.
const SETTLE_MS = 100;
const SKIPPED = new Set(['node_modules', '.git', '.cdk8s.out']);

/**
 * Calls `run` now, and again whenever a file in the current folder has other content, until the process ends.
 * `run` returns the folders that it writes to.
 */
export async function watch(run: () => Promise<readonly string[]>, onIdle: () => void): Promise<never> {
  const hashes = new Map<string, { stamp: string; hash: string }>();
  let outdirs: readonly string[] = [path.resolve('dist')];
  let seen: string | undefined;
  for (;;) {
    // Watching starts before the files are read, so that no change falls between the two.
    const watchers: fs.FSWatcher[] = [];
    let wake: () => void;
    const changed = new Promise<void>((resolve) => (wake = resolve));
    const read = (onFolder: (folder: string) => void): string =>
      scan(process.cwd(), outdirs, hashes, onFolder).join('\n');
    // A run may read an edit that is undone before it ends, so what was seen no longer holds once there has been one.
    const notice = (): void => {
      if (read(() => {}) !== seen) seen = undefined;
    };
    let settling: NodeJS.Timeout | undefined;
    const onChange = (): void => {
      wake();
      clearTimeout(settling);
      settling = setTimeout(notice, SETTLE_MS);
    };
    const state = read((folder) => watchers.push(fs.watch(folder, onChange).on('error', onChange)));
    // An app that writes the same files at each run must not set itself off.
    if (state !== seen) {
      seen = state;
      const written = await run();
      if (written.length > 0) outdirs = written;
      onIdle();
    }
    await changed;
    for (const watcher of watchers) watcher.close();
    clearTimeout(settling);
    await sleep(SETTLE_MS);
  }
}

/** A line for each file, with the hash of its content. Node's recursive watch would descend into node_modules. */
function scan(
  folder: string,
  outdirs: readonly string[],
  hashes: Map<string, { stamp: string; hash: string }>,
  onFolder: (folder: string) => void,
): string[] {
  onFolder(folder);
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(folder, entry.name);
    if (SKIPPED.has(entry.name) || outdirs.includes(file)) return [];
    try {
      if (entry.isDirectory()) return scan(file, outdirs, hashes, onFolder);
      const stat = fs.statSync(file);
      if (!stat.isFile()) return [];
      const stamp = `${stat.size} ${stat.ctimeMs}`;
      if (hashes.get(file)?.stamp !== stamp) {
        hashes.set(file, { stamp, hash: createHash('sha1').update(fs.readFileSync(file)).digest('hex') });
      }
      return `${file} ${hashes.get(file)?.hash}`;
    } catch {
      // It went, or was never readable. If the app needs it, the app will say so.
      return [];
    }
  });
}
