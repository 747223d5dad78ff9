import { WAITS_FOR, isSyncSupport, partOf } from '../../assembly/annotations';
import { addTo } from '../../base/data';
import { annotationOf, titleOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { selectorOf } from '../../kinds/core';
import { type Rule, blockerOf, mayAdmit, mayReachApiServer, mayReachDns, mayReachOthers } from '../../model/network';
import type { IndexedWorkload } from '../../model/object-index';
import type { StageModel } from '../../model/stage-model';
import { addressOf } from '../../model/waits';
import type { BuiltInCheck } from '../check';
import { likewise } from '../wording';

const HOOK_PODS = 'pods that have the label cdk8s-stages/hook';

/**
 * Finds a NetworkPolicy that cuts off one of our hooks. The first sync may pass, since the policy can come after the
 * hook. It does not know the cluster's addresses, so it accepts any `ipBlock` rule. It is silent in a stage that has
 * Cilium's or Calico's own policies, or an AdminNetworkPolicy.
 */
export const blockedHook: BuiltInCheck = {
  id: 'blocked-hook',
  severity: 'warning',
  stage({ model, report }) {
    const blocked = new Map<Manifest, { hook: Manifest; goal: string; fix: string }[]>();
    for (const hook of model.workloads.filter(({ manifest }) => isSyncSupport(manifest))) {
      const found = egressProblem(hook, model) ?? ingressProblem(hook, model);
      if (found) addTo(blocked, found.policy, { ...found, hook: hook.manifest });
    }
    for (const [policy, [first, ...others]] of blocked) {
      const { hook, goal, fix } = first!;
      const problem = `keeps the hook ${titleOf(hook)} from reaching ${goal}${likewise(others.map((other) => other.hook))}`;
      report(policy, `${problem}, so syncs time out; add a NetworkPolicy that allows ${fix}`);
    }
  },
};

interface Blocked {
  readonly policy: Manifest;
  readonly goal: string;
  readonly fix: string;
}

function egressProblem({ manifest, pods }: IndexedWorkload, model: StageModel): Blocked | undefined {
  const address = addressOf(manifest);
  const asksServer = pods.spec.automountServiceAccountToken;
  // A build's hook that has no account asks only a registry.
  const host = address?.host ?? (partOf(manifest) === 'build' && !asksServer && 'its registry');
  const usesNames = (host && /^(?!\[).*[a-z]/i.test(host)) || String(partOf(manifest)) === 'crd-wait';
  const goals: [string | false | undefined, (rule: Rule) => boolean][] = [
    [asksServer && 'the API server', mayReachApiServer],
    [host, mayReachOthers],
    [usesNames && 'DNS', mayReachDns],
  ];
  for (const [goal, allows] of goals) {
    const policy = goal && blockerOf(manifest, 'egress', allows, model);
    if (policy) return { policy, goal, fix: `egress from ${HOOK_PODS}` };
  }
  return undefined;
}

/** Whether none of the pods behind the Service that a Wait connects to lets the hook in. */
function ingressProblem(hook: IndexedWorkload, model: StageModel): Blocked | undefined {
  const [type, namespace, name] = annotationOf(hook.manifest, WAITS_FOR)?.split('/') ?? [];
  const service = type === 'Service' && addressOf(hook.manifest) && model.find(type, namespace, name);
  const policies = (service ? model.select(namespace, selectorOf(service)) : []).map((server) =>
    blockerOf(server, 'ingress', (rule) => mayAdmit(rule, namespace, hook), model),
  );
  const [policy] = policies;
  return policy && policies.every(Boolean)
    ? { policy, goal: `Service ${name}`, fix: `ingress from ${HOOK_PODS}` }
    : undefined;
}
