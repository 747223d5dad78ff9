// The lock on a dist/. Each process makes a claim of its own, a folder in dist/.synth, and proceeds only if it sees no
// other live one, so clearing a dead one races nobody.
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import * as os from 'node:os';
import * as path from 'node:path';
import { hashOf } from '../base/data';
import { UserError, codeOf } from '../base/errors';
import { closeClaim, distOf, isHalfWritten, realPath, removeIfEmpty, unlessAbsent } from './journal';

const LOCK_FOLDER = '.synth';
const NOTICE_MS = 5_000;
// A synth takes seconds. An older claim is a dead one whose process id was reused, or that is on another machine.
const ABANDONED_MS = 600_000;

/** Runs `work` while no other process writes to the folder. `shared` is the claim of the command that runs this app. */
export function withLock<T>(dist: string, work: (claim: string) => T, shared?: string): T {
  const claim = lock(dist, shared);
  try {
    return work(claim);
  } finally {
    unlock(claim);
  }
}

/** Waits for the lock, takes back what a killed process left half written, and returns the new claim. */
export function lock(dist: string, shared?: string): string {
  const name = `${hostId()}-${process.pid}-${randomBytes(4).toString('hex')}`;
  const own = path.join(realPath(dist), LOCK_FOLDER, name);
  const rivals = (): string[] => claimsOn(dist).filter((claim) => claim !== own && claim !== shared);
  let noticeAt = Date.now() + NOTICE_MS;
  try {
    for (;;) {
      const others = makeClaim(own) ? rivals() : undefined;
      if (others && !others.some(isLive)) {
        // What a killed synth leaves behind stays out of git.
        fs.writeFileSync(path.join(own, '.gitignore'), '*\n');
        others.forEach(closeClaim);
        return own;
      }
      fs.rmSync(own, { recursive: true, force: true });
      if (Date.now() > noticeAt) {
        noticeAt = Infinity;
        const folder = path.relative('.', path.dirname(own));
        process.stderr.write(`Waiting for another synth, pin or promote. If none is running, remove ${folder}.\n`);
      }
      pause();
    }
  } catch (error) {
    unlock(own);
    throw error;
  }
}

export function unlock(claim: string): void {
  closeClaim(claim);
  removeIfEmpty(path.dirname(claim));
}

/** Waits until the app with which a claim was shared has stopped writing, and clears its claim if it was killed. */
export function waitUntilAlone(claim: string): void {
  for (;;) {
    const others = claimsOn(distOf(claim)).filter((other) => other !== claim);
    if (!others.some(isLive)) return others.forEach(closeClaim);
    pause();
  }
}

/** Takes back what a killed process left half written. If there is nothing, it writes nothing. */
export function recover(dist: string): void {
  if (claimsOn(dist).some(isHalfWritten)) withLock(dist, () => {});
}

/** For the commands that only read dist/. */
export function refuseHalfWritten(dist: string): void {
  if (!claimsOn(dist).some(isHalfWritten)) return;
  throw new UserError(`${dist} is half written, by a synth that is running or was killed; run "cdk8s-stages synth"`);
}

export function isLive(claim: string): boolean {
  const [, host, pid] = /^(\w+)-(\d+)-/.exec(path.basename(claim)) ?? [];
  const stat = fs.statSync(claim, { throwIfNoEntry: false });
  // A claim that has just gone may be made again, so it is not ours to clear.
  if (!stat) return true;
  if (!pid || Date.now() - stat.mtimeMs > ABANDONED_MS) return false;
  return host !== hostId() || isRunning(Number(pid));
}

function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // In a container with no init process, a killed orphan stays a zombie for ever.
    return !/\) Z [^)]*$/.test(unlessAbsent(() => fs.readFileSync(`/proc/${pid}/stat`, 'utf8')) ?? '');
  } catch (error) {
    return codeOf(error) !== 'ESRCH';
  }
}

function makeClaim(own: string): boolean {
  try {
    fs.mkdirSync(own, { recursive: true });
    return true;
  } catch (error) {
    // The process before us removed the folder of claims just now.
    if (codeOf(error) === 'ENOENT' && fs.existsSync(distOf(own))) return false;
    throw error;
  }
}

function claimsOn(dist: string): string[] {
  const folder = unlessAbsent(() => path.join(realPath(dist), LOCK_FOLDER));
  return folder ? (unlessAbsent(() => fs.readdirSync(folder)) ?? []).map((name) => path.join(folder, name)) : [];
}

function hostId(): string {
  return hashOf(os.hostname(), 8);
}

function pause(): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20 + Math.random() * 100);
}
