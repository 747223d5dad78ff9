import { isForAccess } from '../../assembly/annotations';
import { mapsIn } from '../../base/data';
import { nameOf, titleOf } from '../../k8s/manifest';
import { containersOf } from '../../k8s/pods';
import { matches } from '../../k8s/selectors';
import type { LabelSelector, Manifest, ServicePort } from '../../k8s/types';
import { selectorOf } from '../../kinds/core';
import { NETWORK_POLICY } from '../../kinds/networking';
import { podsOf, portsOf } from '../../kinds/pods';
import type { Rule } from '../../model/network';
import type { StageModel } from '../../model/stage-model';
import type { BuiltInCheck } from '../check';

/**
 * Finds a NetworkPolicy that opens the Service's port instead of the pods' port, or a name that they lack. A policy
 * sees traffic only once that has the port of the pod.
 */
export const policyPort: BuiltInCheck = {
  id: 'policy-port',
  severity: 'warning',
  types: [NETWORK_POLICY],
  object(policy, { model, report }) {
    if (isForAccess(policy)) return;
    const vet = (rules: Rule[], selector: LabelSelector | undefined): void => {
      const opened = rules
        .flatMap(({ ports }) => mapsIn(ports))
        .flatMap(({ port, endPort }) => (!endPort && port) || []);
      const workloads = opened.length === 0 ? [] : model.workloadsIn(policy.metadata.namespace);
      const pods = workloads.flatMap((own) => (matches(selector, own.pods.metadata?.labels) ? own.manifest : []));
      for (const port of new Set(opened)) {
        if (pods.length === 0 || pods.some((workload) => portsOf(workload, model).has(port))) continue;
        const problem = portProblem(port, opened, pods, model);
        const lacks =
          typeof port === 'string' && /\D/.test(port) && !model.maySelectOthers(policy, selector?.matchLabels ?? {});
        if (problem || lacks) report(policy, problem ?? unknownName(port, pods, model));
      }
    };
    vet(mapsIn<Rule>(policy.spec?.ingress), policy.spec?.podSelector);
    for (const rule of mapsIn<Rule>(policy.spec?.egress)) {
      const [peer, ...others] = mapsIn(rule.to);
      if (peer?.podSelector && !peer.namespaceSelector && others.length === 0) vet([rule], peer.podSelector);
    }
  },
};

function unknownName(name: unknown, pods: Manifest[], model: StageModel): string {
  const known = [...new Set(pods.flatMap((workload) => [...portsOf(workload, model)]))];
  const fix = known.length > 0 ? `write one of ${known.join(', ')}` : 'write its number';
  return `opens the port "${name}", but ${titleOf(pods[0]!)} has none of that name, so nothing gets through; ${fix}`;
}

/** A pod need not declare its numbers, so a number is wrong only where a Service turns it into another. */
function portProblem(
  wanted: string | number,
  opened: unknown[],
  pods: Manifest[],
  model: StageModel,
): string | undefined {
  const { namespace } = pods[0]!.metadata;
  const served = model.ofTypeIn('Service', namespace).flatMap((service) => {
    const workload = model.select(namespace, selectorOf(service)).find((other) => pods.includes(other));
    return workload ? mapsIn<ServicePort>(service.spec?.ports).map((port) => ({ ...port, service, workload })) : [];
  });
  if (served.some(({ port, targetPort }) => (targetPort || port) === wanted)) return undefined;
  const meant = served.find(({ name, port }) => port === wanted || name === wanted);
  if (!meant) return undefined;
  const target = meant.targetPort || meant.port;
  const spellings = spellingsOf(meant.workload, target, model);
  if (spellings.some((port) => opened.includes(port))) return undefined;
  const fix = spellings.map((port) => (typeof port === 'string' ? `'${port}'` : port)).join(' or ');
  return (
    `opens port ${wanted} of Service ${nameOf(meant.service)}, but a policy goes by the port of the pods, ` +
    `so traffic to ${titleOf(meant.workload)} is dropped; write ${fix}`
  );
}

/** A pod's port by its number and by its name. */
function spellingsOf(workload: Manifest, target: string | number, model: StageModel): (string | number)[] {
  const declared = containersOf(podsOf(workload, model)!.spec)
    .flatMap(({ ports }) => mapsIn(ports))
    .find(({ name, containerPort }) => name === target || containerPort === target);
  return declared ? [declared.containerPort, ...(declared.name ? [declared.name] : [])] : [target];
}
