// What Helm gave for an input. The cache only saves time: an entry that cannot be read or written is made again.
import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { hashOf } from '../base/data';

const CIPHER = 'aes-256-gcm';
const [IV_BYTES, TAG_BYTES] = [12, 16];
const KEPT_MS = 30 * 24 * 3600 * 1000;

/** In the nearest node_modules, which git ignores and `npm ci` empties. */
function cacheFolder(from = process.cwd()): string | undefined {
  if (fs.existsSync(path.join(from, 'node_modules'))) return path.join(from, 'node_modules/.cache/cdk8s-stages');
  return path.dirname(from) === from ? undefined : cacheFolder(path.dirname(from));
}

/** A render may hold a Secret, and CI often saves the cache. So an entry opens only for whoever has its input. */
function entryFor(key: unknown): { file: string; secret: Buffer } | undefined {
  const folder = cacheFolder();
  // Another release may read the same output in another way.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { version } = require('cdk8s-stages/package.json');
  const secret = hashOf([version, key], 64);
  return folder ? { file: path.join(folder, hashOf(secret, 32)), secret: Buffer.from(secret, 'hex') } : undefined;
}

export function recall<T>(key: unknown): T | undefined {
  const entry = entryFor(key);
  if (!entry) return undefined;
  try {
    const bytes = fs.readFileSync(entry.file);
    const cipher = createDecipheriv(CIPHER, entry.secret, bytes.subarray(0, IV_BYTES));
    cipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    return JSON.parse(Buffer.concat([cipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), cipher.final()]).toString());
  } catch {
    return undefined;
  }
}

export function store<T>(key: unknown, value: T): T {
  const { file, secret } = entryFor(key) ?? {};
  if (!file || !secret) return value;
  const folder = path.dirname(file);
  try {
    fs.mkdirSync(folder, { recursive: true });
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv(CIPHER, secret, iv);
    const bytes = Buffer.concat([iv, cipher.update(JSON.stringify(value)), cipher.final(), cipher.getAuthTag()]);
    const draft = `${file}.${iv.toString('hex')}`;
    fs.writeFileSync(draft, bytes, { mode: 0o600 });
    fs.renameSync(draft, file);
    for (const entry of fs.readdirSync(folder).map((name) => path.join(folder, name))) {
      if (fs.statSync(entry).mtimeMs < Date.now() - KEPT_MS) fs.rmSync(entry);
    }
  } catch {
    // The next synth starts Helm again.
  }
  return value;
}
