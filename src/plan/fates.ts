// What Argo CD does with an object that its Application no longer lists. It reads the live object, so the old one decides.
import { idOf, listOf, nameOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { COMPARE_OPTIONS, automationOf, cascades, hasSyncOption } from '../model/applications';
import { clusterIdOf } from '../model/cluster';
import { countsAsLeftover, fateOf } from '../model/fate';
import { isHook } from '../model/hooks';
import type { Pair, StackState, StageState } from './states';

export interface Removal {
  readonly action: 'prune' | 'delete' | 'keep' | 'orphan';
  readonly reason?: string;
  /** Whether the object's leaving is enough to start a sync. */
  readonly startsSync?: boolean;
}

/** What becomes of whoever managed a stack's objects: it goes on with a stack, or it ends. */
export interface Owner {
  readonly next?: StackState;
  removalOf(manifest: Manifest): Removal;
}

export const deletes = ({ action }: Removal): boolean => action === 'prune' || action === 'delete';

export function clusterOf({ application, stage }: StackState): string {
  return clusterIdOf(application?.spec?.destination ?? stage.entry?.cluster ?? {});
}

/** The fate of an Application, or of anything else that a stage's app of apps manages. */
export function declaredRemovalOf(manifest: Manifest, { before, after }: Pair<StageState>): Removal {
  if (!after.hasApplications) {
    return { action: 'orphan', reason: 'the app of apps prunes nothing once its folder is gone' };
  }
  const bootstraps = [before.bootstrap, after.bootstrap].filter((bootstrap) => bootstrap !== undefined);
  return pruneRemovalOf(manifest, bootstraps, 'the app of apps');
}

/** `heir` is the stack that has the same Application after the change, if any has. */
export function ownerOf({ before, after }: Pair<StackState>, heir: StackState | undefined): Owner {
  const { application } = before;
  const orphans = (reason: string): Owner => ({ removalOf: () => ({ action: 'orphan', reason }) });
  const next = heir ?? after;
  if (!application) {
    if (!after.stage.entry) return orphans('deploy cannot reach a stage that is gone; destroy it first');
    if (after.stage.hasApplications) return orphans('Argo CD does not know what was applied without it');
    if (clusterOf(before) !== clusterOf(after)) return orphans('the stage goes to another cluster now');
    return { next, removalOf: (manifest) => pruneRemovalOf(manifest, [], 'deploy') };
  }

  const ends = !heir && deletes(declaredRemovalOf(application, { before: before.stage, after: after.stage }));
  if (ends && cascades(application))
    return { removalOf: (manifest) => cascadeRemovalOf(manifest, nameOf(application)) };
  if (!next.hasFolder) {
    if (ends) return orphans('its Application is deleted, and leaves it running');
    return orphans('Argo CD prunes nothing once the folder is gone, and shows an error');
  }

  // The Application and its objects are synced apart, in no set order, so the old settings count as well as the new.
  const settings = [application, heir?.application ?? application];
  const leaves = heir && clusterOf(before) !== clusterOf(heir);
  const listed = new Set(leaves ? next.manifests.map(idOf) : []);
  const emptied = next.manifests.every(isHook) && next.stubs.length === 0;
  const stubs = new Set(next.stubs.map(idOf));
  const guarded = settings.map(automationOf).every((automation) => automation && !automation.allowEmpty);
  return {
    next,
    removalOf(manifest) {
      if (listed.has(idOf(manifest))) return { action: 'orphan', reason: 'its Application goes to another cluster' };
      if (stubs.has(idOf(manifest))) return { action: 'keep', reason: 'its stack has a stub of it' };
      const fate = pruneRemovalOf(manifest, settings, 'its Application');
      if (!deletes(fate)) return fate;
      if (emptied && guarded) return { action: 'keep', reason: 'an automated sync does not empty an Application' };
      return ends || leaves ? { ...fate, reason: 'if its old Application syncs once more, else orphaned' } : fate;
    },
  };
}

function pruneRemovalOf(manifest: Manifest, applications: Manifest[], who: string): Removal {
  const automations = applications.map(automationOf);
  const manual = automations.includes(undefined);
  const pruning = automations.length === 0 || automations.some((automation) => automation?.prune);
  const fate = fateOf(manifest, 'prune', applications.length === 0 ? 'deploy' : 'argocd');
  if (fate.action === 'keep') {
    // Argo CD goes on comparing what an annotation keeps, unless another tells it not to.
    const drifts =
      applications.length > 0 &&
      countsAsLeftover(manifest) &&
      !listOf(manifest, COMPARE_OPTIONS).includes('IgnoreExtraneous');
    return drifts ? { action: 'keep', reason: `${fate.reason}; ${who} stays OutOfSync`, startsSync: pruning } : fate;
  }
  if (!pruning && !manual) return { action: 'keep', reason: `${who} does not prune, and stays OutOfSync` };
  const confirmed = hasSyncOption(manifest, 'Prune=confirm') ? 'once someone confirms it' : undefined;
  return { action: 'prune', reason: pruning ? confirmed : `once someone syncs ${who} with pruning`, startsSync: true };
}

function cascadeRemovalOf(manifest: Manifest, application: string): Removal {
  return { reason: `with its Application ${application}`, ...fateOf(manifest, 'delete', 'argocd') };
}
