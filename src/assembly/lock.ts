import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import { hashOf } from '../k8s/data';
import { UserError, codeOf } from '../k8s/user-error';

const LOCK_FOLDER = '.synth';
const PATIENCE_MS = 60_000;
// Publishing takes seconds. An older claim is a dead one whose process id was reused, or that is on another machine.
const ABANDONED_MS = 600_000;

/**
 * Runs `work` while no other synth writes to the folder, and gives it a scratch folder on the same file system.
 * Each synth makes a claim of its own and proceeds only if it sees no other, so clearing a dead one races nobody.
 */
export function withLock<T>(dist: string, work: (scratch: string) => T): T {
  const claims = path.join(dist, LOCK_FOLDER);
  const host = hashOf(os.hostname(), 8);
  const own = path.join(claims, `${host}-${process.pid}-${randomBytes(4).toString('hex')}`);
  const deadline = Date.now() + PATIENCE_MS;
  try {
    while (!claim(own, host)) {
      fs.rmSync(own, { recursive: true, force: true });
      if (Date.now() > deadline) {
        throw new UserError(`another synth is writing to ${dist}; if none is running, remove ${claims}`);
      }
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20 + Math.random() * 100);
    }
    // What a killed synth leaves behind stays out of git.
    fs.writeFileSync(path.join(own, '.gitignore'), '*\n');
    return work(own);
  } finally {
    if (fs.existsSync(own)) fs.rmSync(own, { recursive: true, force: true });
    removeIfEmpty(claims);
  }
}

function claim(own: string, host: string): boolean {
  const claims = path.dirname(own);
  try {
    fs.mkdirSync(own, { recursive: true });
  } catch (error) {
    // The synth before us removed the folder of claims just now.
    if (codeOf(error) === 'ENOENT' && fs.existsSync(path.dirname(claims))) return false;
    throw error;
  }
  const others = fs.readdirSync(claims).filter((name) => name !== path.basename(own));
  const dead = others.filter((name) => !isLive(path.join(claims, name), host));
  for (const name of dead) fs.rmSync(path.join(claims, name), { recursive: true, force: true });
  return dead.length === others.length;
}

function isLive(claim: string, host: string): boolean {
  const [, claimHost, pid] = /^(\w+)-(\d+)-/.exec(path.basename(claim)) ?? [];
  const stat = fs.statSync(claim, { throwIfNoEntry: false });
  // A claim that has just gone may be made again, so it is not ours to clear.
  if (!stat) return true;
  if (!pid || Date.now() - stat.mtimeMs > ABANDONED_MS) return false;
  if (claimHost !== host) return true;
  try {
    return process.kill(Number(pid), 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** Returns whether the folder was removed. */
export function removeIfEmpty(folder: string): boolean {
  try {
    fs.rmdirSync(folder);
    return true;
  } catch {
    return false;
  }
}
