// What a change to an AppProject does to its Applications. The two are synced apart, in no set order.
import { canonicalJson } from '../base/data';
import { nameOf, titleOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { isAppProject, literalOf, objectNeedsOf, projectFixFor, projectsOf } from '../model/projects';
import type { Hazard } from './hazard';
import type { Placed } from './renames';
import type { StackState, StageState } from './states';

/** Argo CD no longer sees a live object that its project forbids, and so neither prunes nor deletes it. */
export function forbiddenRemoval({ manifest, stack }: Placed, after: StackState): Hazard | undefined {
  const { application } = stack;
  const entry = after.stage.entry ?? stack.stage.entry;
  if (!application || !entry) return undefined;
  const fixIn = ({ everywhere }: StageState, member: Manifest): string | undefined => {
    const project = projectsOf(member, entry, everywhere.projects())[0]?.manifest;
    const fixes = project && objectNeedsOf(manifest, application).map((need) => projectFixFor(project, need, member));
    return fixes?.filter(Boolean).join(', and ');
  };
  const fix = fixIn(after.stage, after.application ?? application);
  // What the project forbade before was never applied.
  if (!fix || fixIn(stack.stage, application)) return undefined;
  return {
    type: 'orphaned',
    message:
      'its project stops allowing it in the same commit, so if the project syncs first, Argo CD never removes it',
    fix: `${fix}; take that out again in a later commit, once the object is gone`,
  };
}

/** A project's finalizer holds it, and with it the sync that prunes it, for as long as an Application names it. */
export function prunedInUse({ manifest, stack }: Placed, after: StageState): Hazard | undefined {
  const { entry } = stack.stage;
  if (!entry || !isAppProject(manifest)) return undefined;
  const users = after.everywhere
    .applications()
    .filter(({ stage, application }) => projectsOf(application, stage, [{ stage: entry, manifest }]).length > 0);
  if (users.length === 0) return undefined;
  const more = users.length > 1 ? ` and ${users.length - 1} more` : '';
  return {
    type: 'stalled',
    message: `it is pruned, and cannot go while ${titleOf(users[0]!.application)}${more} ${more ? 'are' : 'is'} in it`,
    fix:
      'move those to another project or, to hand the project to another stage or owner, first merge a change that ' +
      'gives it the annotation argocd.argoproj.io/sync-options: Prune=false',
  };
}

/** A rule may have been kept for an object that an earlier commit removed, which no plan of this one can see. */
export function narrowingNotes(before: Manifest, after: Manifest): string[] {
  if (!isAppProject(after)) return [];
  const lost = ['destinations', 'clusterResourceWhitelist'].flatMap((list) => {
    const entriesOf = ({ spec }: Manifest): object[] => [spec?.[list] ?? []].flat();
    const kept = new Set(entriesOf(after).map(canonicalJson));
    return entriesOf(before).filter((entry) => entry && !kept.has(canonicalJson(entry)));
  });
  if (lost.length === 0) return [];
  return [
    `project ${nameOf(after)} no longer lists ${lost.map(literalOf).join(', ')}; ` +
      'if an earlier commit removed objects of these, merge this only once they are pruned',
  ];
}
