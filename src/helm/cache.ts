// What Helm gave for an input. The cache only saves time: an entry that cannot be read or written is made again.
import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { REQUEST_VARIABLE } from '../assembly/request';
import { hashOf } from '../base/data';
import { readImport } from '../k8s/schema';

const CIPHER = 'aes-256-gcm';
const [IV_BYTES, TAG_BYTES] = [12, 16];
const KEPT_MS = 30 * 24 * 3600 * 1000;
export const MOST_BYTES = 64 * 2 ** 20;
/** What a sweep leaves free, so that most writes need none. */
const SPARE_BYTES = MOST_BYTES / 8;
const BLOCK_BYTES = 4096;

/** Other code may read the same output in another way, even under one version, as two commits from a git URL have. */
let build: string | undefined;
/** The files that this process wrote. */
const written = new Set<string>();
/** By folder, what may be written before the next sweep. */
const room = new Map<string, number>();

/** In the nearest node_modules, which git ignores and `npm ci` empties. */
function cacheFolder(from = process.cwd()): string | undefined {
  if (fs.existsSync(path.join(from, 'node_modules'))) return path.join(from, 'node_modules/.cache/cdk8s-stages');
  return path.dirname(from) === from ? undefined : cacheFolder(path.dirname(from));
}

/** A render may hold a Secret, and CI often saves the cache. So an entry opens only for whoever has its input. */
function entryFor(key: unknown): { file: string; secret: Buffer } | undefined {
  const folder = cacheFolder();
  build ??= readImport<string>('build.json');
  const secret = hashOf([build, key], 64);
  return folder ? { file: path.join(folder, hashOf(secret, 32)), secret: Buffer.from(secret, 'hex') } : undefined;
}

/** Entries hold findings, even the objects with their marks of varying values. So a check reads only its own. */
function isTrusted(file: string): boolean {
  return written.has(file) || JSON.parse(process.env[REQUEST_VARIABLE] || '{}').mode !== 'check';
}

export function recall<T>(key: unknown): T | undefined {
  const entry = entryFor(key);
  if (!entry || !isTrusted(entry.file)) return undefined;
  try {
    const bytes = fs.readFileSync(entry.file);
    markUsed(entry.file);
    const cipher = createDecipheriv(CIPHER, entry.secret, bytes.subarray(0, IV_BYTES));
    cipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    const text = cipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)).toString();
    cipher.final();
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function store<T>(key: unknown, value: T): T {
  storeJson(key, JSON.stringify(value));
  return value;
}

/** A key always stands for the same value, so a process writes it once. */
export function storeJson(key: unknown, json: string): void {
  const { file, secret } = entryFor(key) ?? {};
  if (!file || !secret || (written.has(file) && markUsed(file))) return;
  const folder = path.dirname(file);
  try {
    fs.mkdirSync(folder, { recursive: true });
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv(CIPHER, secret, iv);
    const bytes = Buffer.concat([iv, cipher.update(json), cipher.final(), cipher.getAuthTag()]);
    const draft = `${file}.${iv.toString('hex')}`;
    fs.writeFileSync(draft, bytes, { mode: 0o600 });
    fs.renameSync(draft, file);
    written.add(file);
    const left = (room.get(folder) ?? 0) - onDisk(bytes.length);
    room.set(folder, left < 0 ? sweep(folder) : left);
  } catch {
    // The next synth starts Helm again.
  }
}

/** False if the file is gone or read-only. */
function markUsed(file: string): boolean {
  try {
    fs.utimesSync(file, new Date(), new Date());
    return true;
  } catch {
    return false;
  }
}

const onDisk = (bytes: number): number => Math.ceil(bytes / BLOCK_BYTES) * BLOCK_BYTES;

/** Keeps the entries that were used last, as many as fit. Returns the room that is left. */
function sweep(folder: string): number {
  const entries = fs
    .readdirSync(folder)
    .filter((name) => /^[\da-f]{32}\b/.test(name))
    .map((name) => path.join(folder, name))
    .flatMap((file) => {
      const stat = fs.statSync(file, { throwIfNoEntry: false });
      return stat ? { file, bytes: onDisk(stat.size), used: stat.mtimeMs } : [];
    });
  let left = MOST_BYTES;
  for (const { file, bytes, used } of entries.sort((a, b) => b.used - a.used)) {
    if (left - bytes < SPARE_BYTES || used < Date.now() - KEPT_MS) fs.rmSync(file, { force: true });
    else left -= bytes;
  }
  return left;
}
