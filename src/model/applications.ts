// How Argo CD reads an Application, and the options of its objects.
import { listOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { holdsOthers } from '../kinds/extensions';

export const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';

export const COMPARE_OPTIONS = 'argocd.argoproj.io/compare-options';

/** On a live object: the Application that manages it. */
export const TRACKING_ID = 'argocd.argoproj.io/tracking-id';

export const MANAGED_BY_LABEL = 'argocd.argoproj.io/managed-by';

export const SKIP_DRY_RUN = 'SkipDryRunOnMissingResource=true';
export const PRUNE_LAST = 'PruneLast=true';
export const CASCADE_FINALIZER = 'resources-finalizer.argocd.argoproj.io';

export const hasSyncOption = (manifest: Manifest, option: string): boolean =>
  listOf(manifest, SYNC_OPTIONS).includes(option);

export function applicationHasOption(application: Manifest | undefined, option: string): boolean {
  return [application?.spec?.syncPolicy?.syncOptions].flat().includes(option);
}

/**
 * How a sync writes an object. An object cannot turn off what its Application turns on, but for server-side apply;
 * `Force` counts on an object only; and `Replace` and `Force` still count while the live object has them.
 */
export function applyModeOf(
  manifest: Manifest,
  application: Manifest | undefined,
  live: Manifest = manifest,
): { replace: boolean; force: boolean; serverSide: boolean } {
  const onObject = (option: string): boolean => hasSyncOption(manifest, option) || hasSyncOption(live, option);
  const serverSide =
    hasSyncOption(manifest, 'ServerSideApply=true') || applicationHasOption(application, 'ServerSideApply=true');
  return {
    replace: (onObject('Replace=true') || applicationHasOption(application, 'Replace=true')) && !holdsOthers(manifest),
    force: onObject('Force=true'),
    serverSide: serverSide && !hasSyncOption(manifest, 'ServerSideApply=false'),
  };
}

/** Whether a sync goes on although the cluster does not yet know the object's kind. */
export function skipsDryRun(manifest: Manifest, application: Manifest | undefined): boolean {
  return hasSyncOption(manifest, SKIP_DRY_RUN) || applicationHasOption(application, SKIP_DRY_RUN);
}

/** The settings of automated sync, unless it is off. */
export function automationOf(application: Manifest | undefined): { prune?: boolean; allowEmpty?: boolean } | undefined {
  const automated = application?.spec?.syncPolicy?.automated;
  return automated && automated.enabled !== false ? automated : undefined;
}

/** Whether deleting the Application deletes its objects. */
export function cascades({ metadata }: Manifest): boolean {
  return [metadata.finalizers].flat().some((name) => String(name).startsWith(CASCADE_FINALIZER));
}
