// What Argo CD does with an object that its Application no longer lists. It reads the live object, so the old one decides.
import { COMPARE_OPTIONS, SYNC_OPTIONS, hookPhasesOf, isKeptByHelm, listOf, survives } from '../assembly/annotations';
import { mapsIn } from '../k8s/data';
import { idOf, nameOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import type { Pair, StackState, StageState } from './states';

export interface Fate {
  readonly action: 'prune' | 'delete' | 'keep' | 'orphan';
  readonly reason?: string;
  /** Whether the object's leaving is enough to start a sync. */
  readonly startsSync?: boolean;
}

/** What becomes of whoever managed a stack's objects: it goes on with a stack, or it ends. */
export interface Owner {
  readonly next?: StackState;
  fateOf(manifest: Manifest): Fate;
}

export const deletes = ({ action }: Fate): boolean => action === 'prune' || action === 'delete';

/** Whether Argo CD runs the object as a hook. `Skip` is written like a phase, but makes no hook. */
export const runsAsHook = (manifest: Manifest): boolean => hookPhasesOf(manifest).some((phase) => phase !== 'Skip');

export const isSkipped = (manifest: Manifest): boolean => !runsAsHook(manifest) && hookPhasesOf(manifest).length > 0;

/** The settings of automated sync, unless it is off. */
export function automationOf(application: Manifest | undefined): { prune?: boolean; allowEmpty?: boolean } | undefined {
  const automated = application?.spec?.syncPolicy?.automated;
  return automated && automated.enabled !== false ? automated : undefined;
}

export function cascades(application: Manifest): boolean {
  const { finalizers } = application.metadata;
  return (
    Array.isArray(finalizers) && finalizers.some((name) => /^resources-finalizer\.argocd\.argoproj\.io/.test(name))
  );
}

/** The cluster that a stack goes to; empty for the one that Argo CD runs on. */
export function clusterOf({ application, stage }: StackState): string {
  const { name, server } = application?.spec?.destination ?? stage.entry?.cluster ?? {};
  const cluster = String(name ?? server ?? '').replace(/\/$/, '');
  return cluster === 'in-cluster' || cluster === 'https://kubernetes.default.svc' ? '' : cluster;
}

/** The fate of an Application, or of anything else that a stage's app of apps manages. */
export function declaredFateOf(manifest: Manifest, { before, after }: Pair<StageState>): Fate {
  if (!after.hasApplications) {
    return { action: 'orphan', reason: 'the app of apps prunes nothing once its folder is gone; delete this by hand' };
  }
  const bootstraps = [before.bootstrap, after.bootstrap].filter((bootstrap) => bootstrap !== undefined);
  return pruneFateOf(manifest, bootstraps, 'the app of apps');
}

/** `heir` is the stack that has the same Application after the change, if any has. */
export function ownerOf({ before, after }: Pair<StackState>, heir: StackState | undefined): Owner {
  const { application } = before;
  const orphans = (reason: string): Owner => ({ fateOf: () => ({ action: 'orphan', reason }) });
  const next = heir ?? after;
  if (!application) {
    if (!after.stage.entry) return orphans('deploy cannot reach a stage that is gone; destroy it first');
    if (after.stage.hasApplications) return orphans('Argo CD does not know what was applied without it');
    if (clusterOf(before) !== clusterOf(after)) return orphans('the stage goes to another cluster now');
    const kept: Fate = { action: 'keep', reason: "it has Helm's resource-policy keep" };
    return { next, fateOf: (manifest) => (isKeptByHelm(manifest) ? kept : pruneFateOf(manifest, [], 'deploy')) };
  }

  const ends = !heir && deletes(declaredFateOf(application, { before: before.stage, after: after.stage }));
  if (ends && cascades(application)) return { fateOf: (manifest) => cascadeFateOf(manifest, nameOf(application)) };
  if (!next.hasFolder) {
    if (ends) return orphans('its Application is deleted, and leaves it running');
    return orphans('Argo CD prunes nothing once the folder is gone, and shows an error');
  }

  // The Application and its objects are synced apart, in no set order, so the old settings count as well as the new.
  const settings = [application, heir?.application ?? application];
  const leaves = heir && clusterOf(before) !== clusterOf(heir);
  const listed = new Set(leaves ? next.manifests.map(idOf) : []);
  const emptied = next.manifests.every(runsAsHook);
  const guarded = settings.map(automationOf).every((automation) => automation && !automation.allowEmpty);
  return {
    next,
    fateOf(manifest) {
      if (listed.has(idOf(manifest))) return { action: 'orphan', reason: 'its Application goes to another cluster' };
      if (runsAsHook(manifest)) return { action: 'keep', reason: 'Argo CD prunes no hook; its last run may stay' };
      const fate = pruneFateOf(manifest, settings, 'its Application');
      if (!deletes(fate)) return fate;
      if (emptied && guarded) return { action: 'keep', reason: 'an automated sync does not empty an Application' };
      return ends || leaves ? { ...fate, reason: 'if its old Application syncs once more, else orphaned' } : fate;
    },
  };
}

function pruneFateOf(manifest: Manifest, applications: Manifest[], who: string): Fate {
  const automations = applications.map(automationOf);
  const manual = automations.includes(undefined);
  const pruning = automations.length === 0 || automations.some((automation) => automation?.prune);
  if (survives(manifest, 'Prune')) {
    if (applications.length === 0 || listOf(manifest, COMPARE_OPTIONS).includes('IgnoreExtraneous')) {
      return { action: 'keep', reason: 'it has Prune=false' };
    }
    return { action: 'keep', reason: `it has Prune=false; ${who} stays OutOfSync`, startsSync: pruning };
  }
  if (!pruning && !manual) return { action: 'keep', reason: `${who} does not prune, and stays OutOfSync` };
  const confirmed = listOf(manifest, SYNC_OPTIONS).includes('Prune=confirm') ? 'once someone confirms it' : undefined;
  return { action: 'prune', reason: pruning ? confirmed : `once someone syncs ${who} with pruning`, startsSync: true };
}

function cascadeFateOf(manifest: Manifest, application: string): Fate {
  if (survives(manifest, 'Delete')) return { action: 'keep', reason: 'it has Delete=false' };
  if (manifest.kind === 'CustomResourceDefinition' || isKeptByHelm(manifest)) {
    return { action: 'keep', reason: 'Argo CD spares it when it deletes an Application' };
  }
  return { action: 'delete', reason: `with its Application ${application}` };
}

/** What else goes when the object does, as words that follow its name. */
export function casualtiesOf(manifest: Manifest): string {
  if (manifest.kind === 'Namespace') return ', with everything in it';
  if (manifest.kind === 'CustomResourceDefinition') return ', with every object of its kind';
  if (manifest.kind === 'PersistentVolumeClaim') return ', with its data';
  if (manifest.kind === 'Application') return ', with all that it manages';
  const { persistentVolumeClaimRetentionPolicy: retention, volumeClaimTemplates: claims } = manifest.spec ?? {};
  return retention?.whenDeleted === 'Delete' && mapsIn(claims).length > 0 ? ', with its claims and their data' : '';
}
