import { type JournalEntry, realPath } from '../assembly/journal';
import { type Files, explainingFailures, unpublish } from '../assembly/publish';
import { UserError } from '../base/errors';
import type { App } from './app';

interface Publication {
  readonly app: App;
  readonly stages: readonly string[];
  readonly files: readonly string[];
  /** What each synth of this program changed in the folder. */
  readonly journals: readonly (readonly JournalEntry[])[];
}

const publications = new Map<string, Publication>();

/**
 * Runs `publish`, unless it would erase what another App of this program has put in the folder. Then it takes that
 * App's changes back too, since they erased this one's files.
 */
export function asOnlyApp<T extends { readonly journal: readonly JournalEntry[] }>(
  { app, dist, stages, files }: { app: App; dist: string; stages: readonly string[]; files: Files },
  publish: () => T,
): T {
  const folder = explainingFailures(dist, () => realPath(dist));
  const earlier = publications.get(folder);
  // With no command, the process may be a test that tries one version of an App after another.
  const underCommand = Boolean(app._request || process.env.CDK8S_OUTDIR);
  if (earlier && earlier.app !== app) {
    const erases = underCommand
      ? earlier.files.some((file) => !files.has(file))
      : !earlier.stages.some((stage) => stages.includes(stage));
    if (erases) {
      publications.delete(folder);
      // In a transaction, the command takes everything back.
      if (!app._request?.claims) unpublish(dist, earlier.journals);
      throw new UserError(
        `two Apps write to ${dist}, and the one with ${stages.join(', ')} would erase the one with ` +
          `${earlier.stages.join(', ')}; put all stages in one App, or give each App its own outdir`,
      );
    }
  }
  const result = publish();
  const journals = [...(earlier?.journals ?? []), ...(result.journal.length > 0 ? [result.journal] : [])];
  publications.set(folder, { app, stages, files: [...files.keys()], journals });
  if (!underCommand) queueMicrotask(() => publications.delete(folder));
  return result;
}
