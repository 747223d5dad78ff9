import { applyEdits, realPath, undoAll } from '../assembly/journal';
import { lock, unlock, waitUntilAlone } from '../assembly/lock';
import { explainingFailures } from '../assembly/publish';
import { type SynthAnswer, fitsGuess } from '../assembly/request';
import { WrongGuess, isGuess } from './guess';
import { type AppRun, runApp } from './run-app';

/** New content for files that the app reads, such as those of pins/. */
export interface Proposal {
  readonly files: ReadonlyMap<string, string | Buffer>;
  /** Whether to keep the files although the synth of these Apps has failed. */
  readonly keepOnFailure: (apps: readonly SynthAnswer[]) => boolean;
  /** The one stage whose pins these are. */
  readonly pinned?: string;
}

/**
 * Changes some files and the dist/ of every App together, or not at all. `propose` runs once no other command can
 * change them, so it must read what it builds on itself. `ok` is whether the synth passed.
 *
 * The files are written first, since a program may open one by itself. If the command and the app are both killed
 * outright, the files may be new and dist/ old, as after an edit by hand.
 */
export async function changeWithDist<T extends Proposal>(
  apps: readonly SynthAnswer[],
  propose: () => T,
): Promise<T & { ok: boolean; isKept: boolean }> {
  const claims: string[] = [];
  try {
    // In one order, so that two commands never wait for each other.
    for (const dist of [...new Set(apps.map(({ outdir }) => realPath(outdir)))].sort()) {
      claims.push(explainingFailures(dist, () => lock(dist)));
    }
    const proposal = propose();
    const files = new Map([...proposal.files].map(([file, content]) => [realPath(file), content]));
    const write = (): unknown => explainingFailures(apps[0]!.pinsDir, () => applyEdits(claims[0]!, files));
    const { ok, answers } = await synthOrUndo(write, { claims, pinned: proposal.pinned, guess: apps.find(isGuess) });
    const isKept = ok || proposal.keepOnFailure(apps.some(isGuess) ? answers : apps);
    if (!ok && isKept) write();
    return { ...proposal, ok, isKept };
  } finally {
    claims.forEach(unlock);
  }
}

async function synthOrUndo(
  write: () => unknown,
  request: { claims: readonly string[]; pinned?: string; guess?: SynthAnswer },
): Promise<AppRun> {
  const { claims, guess } = request;
  let isDone = false;
  try {
    write();
    const run = await runApp({ mode: 'publish', ...request });
    if (guess && !run.answers.every((app) => fitsGuess(app, guess))) throw new WrongGuess();
    isDone = run.ok;
    return run;
  } finally {
    claims.forEach(waitUntilAlone);
    if (!isDone) claims.forEach(undoAll);
  }
}
