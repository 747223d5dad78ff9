import { mapsIn } from '../../base/data';
import { matches } from '../../k8s/selectors';
import type { PodAffinityTerm } from '../../k8s/types';
import { STOP_FIRST, mustSurge } from '../../model/rollout';
import type { BuiltInCheck } from '../check';

/**
 * Finds required anti-affinity that you wrote, with a rollout that needs room for one more pod. Pods must keep apart,
 * and a rollout needs a place for one more before it frees any.
 */
export const spreadSurge: BuiltInCheck = {
  id: 'spread-surge',
  severity: 'warning',
  workload(manifest, { metadata, spec }, { model, report }) {
    const terms = spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
    const term = terms && mapsIn(terms).find((candidate) => repelsOwnPods(candidate, metadata?.labels));
    if (!term) return;
    const { min, max } = model.replicasOf(manifest);
    if (!mustSurge(manifest, min)) return;
    const pods = mustSurge(manifest, max) ? max : min;
    const place = /zone$/.test(term.topologyKey) ? 'zone' : /hostname$/.test(term.topologyKey) ? 'node' : 'domain';
    report(
      manifest,
      `needs a ${place} for each pod and starts a new pod before it stops an old one, so a rollout hangs with ` +
        `fewer than ${pods + 1} ${place}s; use ${STOP_FIRST}, or a preferred spread`,
    );
  },
};

function repelsOwnPods(term: PodAffinityTerm, labels: Record<string, string> | undefined): boolean {
  const { labelSelector, matchLabelKeys } = term;
  // With this key, only the pods of one revision keep apart.
  if (!labelSelector || [matchLabelKeys].flat().includes('pod-template-hash')) return false;
  return matches(labelSelector, labels);
}
