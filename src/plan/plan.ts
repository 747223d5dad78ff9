import * as path from 'node:path';
import { INDEX_FILE, bootstrapFile } from '../assembly/assembly';
import { canonicalJson } from '../k8s/data';
import { nameOf } from '../k8s/manifest';
import { compareStacks } from './compare';
import { changesSince } from './git';
import type { Plan } from './report';
import { type Pair, type StageState, readChanged } from './states';

/** What syncing `dist` would do to a cluster that runs `dist` as it is at a git revision. */
export function makePlan(dist: string, revision: string): Plan {
  const { commit, files, warnings: gitWarnings } = changesSince(revision, dist);
  const { stages, stacks, warnings } = readChanged(dist, files);
  const { dangers, stacks: plans } = compareStacks(stacks);
  const notes = [...gitWarnings, ...warnings, ...stages.flatMap((stage) => bootstrapNote(stage, dist) ?? [])];
  if (commit && files.has(INDEX_FILE) && !files.get(INDEX_FILE)) {
    notes.unshift(
      `${revision} has no ${path.join(dist, INDEX_FILE)}, so what it lacks counts as new, even if it is live`,
    );
  }
  return { formatVersion: 1, base: { revision, commit }, dangers, stacks: plans, notes };
}

/** No Application syncs an app of apps, so a change to one is left to a person. */
function bootstrapNote({ before, after }: Pair<StageState>, dist: string): string | undefined {
  if (canonicalJson(before.bootstrap) === canonicalJson(after.bootstrap)) return undefined;
  const apply = `run "kubectl apply -f ${path.join(dist, bootstrapFile(after.name))}"`;
  if (!before.bootstrap) return `stage ${after.name} has a new app of apps: ${apply} once`;
  const old = nameOf(before.bootstrap);
  if (!after.bootstrap) return `stage ${after.name} loses its app of apps: ${old} stays until you delete it`;
  const renamed = old === nameOf(after.bootstrap) ? '' : `, and delete ${old}`;
  return `the app of apps of stage ${after.name} changes, and nothing syncs it: ${apply}${renamed}`;
}
