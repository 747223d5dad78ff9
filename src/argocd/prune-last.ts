// Left alone, Argo CD prunes in the earliest wave of anything that leaves, which may be before a migration that then
// fails. `PruneLast` makes it wait until the whole stack is healthy. No choice of waves has that effect.
import { isSyncSupport } from '../assembly/annotations';
import { idOf } from '../k8s/manifest';
import { podsOf, runsOnce } from '../kinds/pods';
import { PRUNE_LAST } from '../model/applications';
import { blocksSuccessor, fateOf } from '../model/fate';
import { isOrdinary } from '../model/hooks';
import { ObjectIndex, idOfTarget } from '../model/object-index';
import { addSyncOption } from './sync-options';

/**
 * Whether a sync can be expected to end if it waits for every object of the stack. In production we take it that the
 * cluster has an ingress controller and load balancers.
 */
export function canAwaitLastWave(index: ObjectIndex, production: boolean): boolean {
  const claims = index.having('bindsOnUse');
  const users =
    claims.length === 0 ? [] : index.workloads.filter(({ manifest }) => index.kindOf(manifest).runs !== 'scheduled');
  const mounted = new Set(users.flatMap(({ manifest }) => index.needsOf(manifest).map(idOfTarget)));
  return index.manifests.every((manifest) => {
    const { stallsIf, needsAddOn, bindsOnUse, isSuspended } = index.kindOf(manifest);
    if (!isOrdinary(manifest)) return true;
    if (isSuspended?.(manifest)) return false;
    if (bindsOnUse) return mounted.has(idOf(manifest));
    return podsOf(manifest, index) ? !stallsIf?.(manifest) : production || !needsAddOn?.(manifest);
  });
}

/** Keeps what runs, and all that it may use, until whatever takes its place is ready. */
export function pruneLast(index: ObjectIndex): void {
  for (const manifest of index.manifests) {
    // A sync that replaces only a Job or our own objects need not wait. What is never pruned would make every sync wait.
    if (runsOnce(manifest) || isSyncSupport(manifest) || !isOrdinary(manifest)) continue;
    // The commit that reverts a bad quota or policy must not wait for the pods that it breaks.
    if (index.kindOf(manifest).forbids?.(manifest)) continue;
    if (fateOf(manifest, 'prune', 'argocd').action === 'delete' && !blocksSuccessor(manifest, index))
      addSyncOption(manifest, PRUNE_LAST);
  }
}
