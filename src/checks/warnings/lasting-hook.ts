import { titleOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { holdsData } from '../../kinds/kind';
import { isBatch, runsOnce } from '../../kinds/pods';
import { isFromChart } from '../../model/helm';
import { SYNC_PHASES, deletePoliciesOf, isHook, isOrdinary, phasesOf } from '../../model/hooks';
import { isRequired } from '../../model/object-index';
import type { BuiltInCheck } from '../check';

const fixFor = (hook: Manifest): string =>
  isFromChart(hook)
    ? "remove its hook annotation, with the chart's values or a patch"
    : 'remove its hook annotation, and use dependsOn if it must come first';

/**
 * Finds a hook that must outlive the sync: a Deployment, its ServiceAccount, or its ConfigMap if deleted on success.
 * Helm runs an install hook once. Argo CD runs every hook at every sync, and deletes it before or afterwards.
 */
export const lastingHook: BuiltInCheck = {
  id: 'lasting-hook',
  severity: 'warning',
  stage({ model, report }) {
    const seen = new Set<Manifest>();
    for (const { manifest } of model.workloads) {
      if (runsOnce(manifest)) continue;
      // A server that is deleted once it has succeeded is meant to last only for the sync.
      if (!isBatch(manifest) && runsInSync(manifest) && !isTemporary(manifest)) {
        report(
          manifest,
          `is a hook, so every sync deletes it and makes it anew, which is an outage each time; ${fixFor(manifest)}`,
        );
      }
      if (!isOrdinary(manifest)) continue;
      for (const need of model.needsOf(manifest).filter(isRequired)) {
        const hook = model.find(need.type, need.namespace, need.name);
        // `data-loss` reports a claim.
        if (!hook || seen.has(hook) || !runsInSync(hook) || holdsData(hook, model.kindOf(hook))) continue;
        const result = isTemporary(hook)
          ? `is deleted after each sync, and new pods of ${titleOf(manifest)} then cannot start`
          : need.use === 'account' && `every sync makes anew, which voids the tokens of ${titleOf(manifest)}'s pods`;
        if (!result) continue;
        seen.add(hook);
        report(hook, `is a hook that ${result}; ${fixFor(hook)}`);
      }
    }
  },
};

const runsInSync = (manifest: Manifest): boolean =>
  isHook(manifest) && SYNC_PHASES.some((phase) => phasesOf(manifest).includes(phase));

const isTemporary = (hook: Manifest): boolean => deletePoliciesOf(hook).includes('HookSucceeded');
