// What Helm gave for an input. The cache only saves time: an entry that cannot be read or written is made again.
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { hashOf } from '../base/data';

const KEPT_MS = 30 * 24 * 3600 * 1000;

/** In the nearest node_modules, which git ignores and `npm ci` empties. */
function cacheFolder(from = process.cwd()): string | undefined {
  if (fs.existsSync(path.join(from, 'node_modules'))) return path.join(from, 'node_modules/.cache/cdk8s-stages');
  return path.dirname(from) === from ? undefined : cacheFolder(path.dirname(from));
}

function fileFor(key: unknown): string | undefined {
  const folder = cacheFolder();
  // Another release may read the same output in another way.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { version } = require('cdk8s-stages/package.json');
  return folder && path.join(folder, `${hashOf([version, key], 32)}.json`);
}

export function recall<T>(key: unknown): T | undefined {
  try {
    return JSON.parse(fs.readFileSync(fileFor(key) ?? '', 'utf8'));
  } catch {
    return undefined;
  }
}

export function store<T>(key: unknown, value: T): T {
  const file = fileFor(key);
  if (!file) return value;
  const folder = path.dirname(file);
  try {
    fs.mkdirSync(folder, { recursive: true });
    const draft = `${file}.${randomBytes(4).toString('hex')}`;
    fs.writeFileSync(draft, JSON.stringify(value));
    fs.renameSync(draft, file);
    for (const entry of fs.readdirSync(folder).map((name) => path.join(folder, name))) {
      if (fs.statSync(entry).mtimeMs < Date.now() - KEPT_MS) fs.rmSync(entry);
    }
  } catch {
    // The next synth starts Helm again.
  }
  return value;
}
