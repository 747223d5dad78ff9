import * as fs from 'node:fs';
import * as path from 'node:path';
import { applyEdits, digestOf, distOf, realPath, undoAll } from '../assembly/journal';
import { lock, unlock, waitUntilAlone } from '../assembly/lock';
import { explainingFailures } from '../assembly/publish';
import type { SynthAnswer, Transaction } from '../assembly/request';
import { runApp } from './run-app';

/** New content for files that the app reads, such as those of pins/. */
export interface Proposal {
  readonly files: ReadonlyMap<string, string | Buffer>;
  /** Writes the files even if the synth fails. */
  readonly keepOnFailure?: boolean;
  /** The one stage whose pins these are. */
  readonly pinned?: string;
}

/**
 * Changes some files and the dist/ of every App together, or not at all. `propose` runs once no other command can
 * change them, so it must read what it builds on itself. `ok` is whether the synth passed.
 */
export async function changeWithDist<T extends Proposal>(
  apps: readonly SynthAnswer[],
  propose: () => T,
): Promise<T & { ok: boolean }> {
  const claims: string[] = [];
  try {
    // In one order, so that two commands never wait for each other.
    for (const dist of [...new Set(apps.map(({ outdir }) => realPath(outdir)))].sort()) {
      claims.push(explainingFailures(dist, () => lock(dist)));
    }
    const proposal = propose();
    const files = new Map([...proposal.files].map(([file, content]) => [realPath(file), content]));
    const drafts = [...files].map(([target, content], number) => {
      const source = path.join(claims[0]!, `draft-${number}`);
      explainingFailures(distOf(claims[0]!), () => fs.writeFileSync(source, content));
      return { target, source, replaces: digestOf(target) };
    });
    const ok = await synthOrUndo({ claims, drafts }, proposal.pinned);
    if (!ok && proposal.keepOnFailure) applyEdits(claims[0]!, files);
    return { ...proposal, ok };
  } finally {
    claims.forEach(unlock);
  }
}

async function synthOrUndo(transaction: Transaction, pinned: string | undefined): Promise<boolean> {
  const request = { mode: 'publish', transaction, pinned } as const;
  let ok = false;
  try {
    // The app writes the files itself, right after dist/, so that killing this process cannot come between the two.
    if (!(await runApp(request)).ok) return false;
    // A program that opens such a file by itself saw the old one in that run.
    const again = transaction.drafts.length > 0 ? await runApp(request, { quiet: true }) : undefined;
    if (again?.ok === false) process.stderr.write(again.held);
    ok = again?.ok ?? true;
    return ok;
  } finally {
    transaction.claims.forEach(waitUntilAlone);
    if (!ok) transaction.claims.forEach(undoAll);
  }
}
