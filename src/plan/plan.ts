import * as path from 'node:path';
import { INDEX_FILE, bootstrapFile } from '../assembly/assembly';
import { refuseHalfWritten } from '../assembly/lock';
import { canonicalJson } from '../base/data';
import { nameOf } from '../k8s/manifest';
import { allowDeletions } from './allow-delete';
import { compareStacks } from './compare';
import { changesSince } from './git';
import type { Plan } from './report';
import { staleWaits } from './stale-waits';
import { type Pair, type StageState, readChanged } from './states';

/** What syncing `dist` would do to a cluster that runs `dist` as it is at a git revision. */
export function makePlan(dist: string, revision: string, allowDelete: readonly string[] = []): Plan {
  refuseHalfWritten(dist);
  const { commit, files, warnings: gitWarnings } = changesSince(revision, dist);
  const { stages, stacks, linked, entries, warnings } = readChanged(dist, files);
  const { dangers, stacks: plans } = compareStacks(stacks);
  const notes = [
    ...gitWarnings,
    ...warnings,
    ...stages.flatMap((stage) => [bootstrapNote(stage, dist) ?? [], nameNote(stage) ?? []].flat()),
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
  return allowDeletions(plan, allowDelete, entries);
}

/** No Application syncs an app of apps, so a change to one is left to a person. */
function bootstrapNote({ before, after }: Pair<StageState>, dist: string): string | undefined {
  if (canonicalJson(before.bootstrap) === canonicalJson(after.bootstrap)) return undefined;
  const apply = `run "kubectl apply -f ${path.join(dist, bootstrapFile(after.name))}"`;
  if (!before.bootstrap) return `stage ${after.name} has a new app of apps: ${apply} once`;
  const old = nameOf(before.bootstrap);
  if (!after.bootstrap) return `stage ${after.name} loses its app of apps: ${old} stays until you delete it`;
  if (old === nameOf(after.bootstrap)) {
    return `the app of apps of stage ${after.name} changes, and nothing syncs it: ${apply}`;
  }
  // Another repository may have the old name too. Argo CD's own delete would take every Application along.
  const remove = `kubectl delete applications.argoproj.io ${old} -n ${before.bootstrap.metadata.namespace}`;
  return (
    `the app of apps of stage ${after.name} is now ${nameOf(after.bootstrap)}, and nothing syncs it: ` +
    `if ${old} has this repository's URL and no finalizer, let it sync this commit and run "${remove}" ` +
    `(a delete in Argo CD's UI or CLI would delete its Applications too); then ${apply}`
  );
}

/** `deploy` knows its objects by the App's name, once that has one. */
function nameNote({ before, after }: Pair<StageState>): string | undefined {
  const old = before.entry?.appName;
  if (old === undefined || !after.entry || old === after.entry.appName) return undefined;
  return `the App is no longer named ${old}: if "deploy" applies stage ${after.name}, pass --take-over once, and change nothing else in this commit`;
}
