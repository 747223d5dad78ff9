import * as path from 'node:path';
import { INDEX_FILE } from '../assembly/assembly';
import { refuseHalfWritten } from '../assembly/lock';
import { type Allowed, withoutAllowed } from './allowed';
import { compareStacks } from './compare';
import { changesSince } from './git';
import { derivedHashes } from './hashes';
import { bootstrapNote, moveNotes, nameNote, unsynthesizedNote } from './notes';
import { endingNotes } from './removed-stage';
import type { Plan } from './report';
import { narrowed } from './scopes';
import { staleWaits } from './stale-waits';
import { readChanged } from './states';

export interface PlanOptions extends Allowed {
  /** The stages and stacks to show, if not all. All are compared, since an object may move between them. */
  readonly only?: readonly string[];
}

/** What syncing `dist` would do to a cluster that runs `dist` as it is at a git revision. */
export function makePlan(dist: string, revision: string, options: PlanOptions = {}): Plan {
  const { only = [] } = options;
  refuseHalfWritten(dist);
  const { commit, files, warnings: gitWarnings } = changesSince(revision, dist);
  const { stages, stacks, linked, entries, warnings } = readChanged(dist, files);
  const { dangers, stacks: plans } = compareStacks(stacks);
  const isShown = ({ name }: { name: string }): boolean =>
    only.length === 0 || only.some((scope) => scope.split('/')[0] === name);
  const notes = [
    ...gitWarnings,
    ...warnings,
    ...(files.size === 0 ? unsynthesizedNote(dist) : []),
    ...stages
      .filter(({ after }) => isShown(after))
      .flatMap((stage) =>
        [endingNotes(stage, stacks, plans) ?? bootstrapNote(stage, dist) ?? [], nameNote(stage) ?? []].flat(),
      ),
    ...moveNotes({ ...entries, after: entries.after.filter(isShown) }),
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
    hashes: derivedHashes(stacks),
  };
  const known = [...entries.before, ...entries.after];
  return narrowed(withoutAllowed(plan, options, known), only, known);
}
