// What a stage's NetworkPolicies let through. Where only the cluster could tell, a rule counts as allowing.
import { mapsIn } from '../base/data';
import { matches } from '../k8s/selectors';
import type { LabelSelector, Manifest } from '../k8s/types';
import { NETWORK_POLICY } from '../kinds/networking';
import { podsOf } from '../kinds/pods';
import type { IndexedWorkload, ObjectIndex } from './object-index';

export interface PolicyPeer {
  readonly ipBlock?: object;
  readonly namespaceSelector?: LabelSelector;
  readonly podSelector?: LabelSelector;
}

/** An ingress or egress rule. No peers mean all, and so do no ports. */
export interface Rule {
  readonly from?: PolicyPeer[];
  readonly to?: PolicyPeer[];
  readonly ports?: { port?: string | number; endPort?: number; protocol?: string }[];
}

/** The policies of network plugins, which may allow what no NetworkPolicy does. */
const PLUGIN_POLICIES = [
  'CiliumNetworkPolicy.cilium.io',
  'CiliumClusterwideNetworkPolicy.cilium.io',
  'NetworkPolicy.projectcalico.org',
  'GlobalNetworkPolicy.projectcalico.org',
  'AdminNetworkPolicy.policy.networking.k8s.io',
];

export const hasPluginPolicies = (index: ObjectIndex): boolean =>
  PLUGIN_POLICIES.some((type) => index.ofType(type).length > 0);

/** A policy that isolates a workload's pods in one direction, if none of those that do has a rule that `allows`. */
export function blockerOf(
  workload: Manifest,
  direction: 'ingress' | 'egress',
  allows: (rule: Rule) => boolean,
  index: ObjectIndex,
): Manifest | undefined {
  const policies = index
    .ofTypeIn(NETWORK_POLICY, workload.metadata.namespace)
    .filter(
      ({ spec }) => isolates(spec, direction) && matches(spec?.podSelector, podsOf(workload, index)?.metadata?.labels),
    );
  const isAllowed =
    policies.some(({ spec }) => mapsIn<Rule>(spec?.[direction]).some(allows)) || hasPluginPolicies(index);
  return isAllowed ? undefined : policies[0];
}

/** Without `policyTypes`, a policy covers ingress, and egress if it has rules for that. */
export function isolates(spec: Manifest['spec'], direction: 'ingress' | 'egress'): boolean {
  if (spec?.policyTypes?.length)
    return [spec.policyTypes].flat().includes(direction === 'egress' ? 'Egress' : 'Ingress');
  return direction === 'ingress' || spec?.egress?.length > 0;
}

const anyOrNone = <T>(list: T[] | undefined, test: (item: T) => boolean): boolean =>
  mapsIn(list).length === 0 || mapsIn(list).some(test);

/** OpenShift's DNS pods listen on 5353. */
const isDnsPort = (port: unknown): boolean => port === 53 || port === 5353 || /^dns/.test(String(port));

export const mayReachDns = ({ ports }: Rule): boolean =>
  anyOrNone(ports, ({ port, endPort }) => port == null || endPort != null || isDnsPort(port));

/** Whether a rule lets out any TCP but DNS. */
export const mayReachOthers = ({ ports }: Rule): boolean =>
  anyOrNone(
    ports,
    ({ port, endPort, protocol }) => (protocol ?? 'TCP') === 'TCP' && (endPort != null || !isDnsPort(port)),
  );

/** The API server is on the host's network. Only OpenShift lets a namespace selector stand for it. */
export const mayReachApiServer = (rule: Rule): boolean =>
  mayReachOthers(rule) &&
  anyOrNone(rule.to, (peer) => Boolean(peer.ipBlock) || /apiserver|host-network/.test(JSON.stringify(peer)));

/** Whether an ingress rule of a namespace may let in a workload's pods, on some port. */
export function mayAdmit({ from }: Rule, namespace: string | undefined, { manifest, pods }: IndexedWorkload): boolean {
  return anyOrNone(
    from,
    ({ ipBlock, namespaceSelector, podSelector }) =>
      Boolean(ipBlock || namespaceSelector || manifest.metadata.namespace === namespace) &&
      matches(podSelector, pods.metadata?.labels),
  );
}
