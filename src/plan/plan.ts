import * as path from 'node:path';
import { INDEX_FILE } from '../assembly/assembly';
import { refuseHalfWritten } from '../assembly/lock';
import { type Allowed, withoutAllowed } from './allowed';
import { compareStacks } from './compare';
import { changesSince } from './git';
import { bootstrapNote, nameNote, moveNotes } from './notes';
import type { Plan } from './report';
import { staleWaits } from './stale-waits';
import { readChanged } from './states';

/** What syncing `dist` would do to a cluster that runs `dist` as it is at a git revision. */
export function makePlan(dist: string, revision: string, allowed: Allowed = {}): Plan {
  refuseHalfWritten(dist);
  const { commit, files, warnings: gitWarnings } = changesSince(revision, dist);
  const { stages, stacks, linked, entries, warnings } = readChanged(dist, files);
  const { dangers, stacks: plans } = compareStacks(stacks);
  const notes = [
    ...gitWarnings,
    ...warnings,
    ...stages.flatMap((stage) => [bootstrapNote(stage, dist) ?? [], nameNote(stage) ?? []].flat()),
    ...moveNotes(entries),
  ];
  if (commit && files.has(INDEX_FILE) && !files.get(INDEX_FILE)) {
    notes.unshift(
      `${revision} has no ${path.join(dist, INDEX_FILE)}, so what it lacks counts as new, even if it is live`,
    );
  }
  const plan: Plan = {
    formatVersion: 1,
    base: { revision, commit },
    dangers: [...linked.flatMap(staleWaits), ...dangers],
    stacks: plans,
    notes,
  };
  return withoutAllowed(plan, allowed, [...entries.before, ...entries.after]);
}
