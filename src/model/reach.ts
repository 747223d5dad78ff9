import { isForAccess } from '../assembly/annotations';
import { addTo, cached, mapsIn } from '../base/data';
import { NAMESPACE_LABEL } from '../k8s/names';
import { matches } from '../k8s/selectors';
import type { LabelSelector, Manifest } from '../k8s/types';
import { NETWORK_POLICY } from '../kinds/networking';
import { podsOf } from '../kinds/pods';
import { backendsOf, hostsNamedBy, servicesAt } from './calls';
import { isOrdinary } from './hooks';
import { type PolicyPeer, type Rule, hasPluginPolicies, isolates } from './network';
import { ObjectIndex } from './object-index';
import type { PodPort } from './openings';

// Whether NetworkPolicies let one workload reach another. Where only the cluster could tell, a rule counts as allowing.

type Direction = 'ingress' | 'egress';
type Labels = Record<string, string> | undefined;

/** Items that each apply to pods with certain labels, found by one of those, so that no pod is compared with all. */
class ByLabel<T> {
  readonly #items = new Map<string, T[]>();

  add(selector: LabelSelector | undefined, item: T): void {
    const [first] = Object.entries(selector?.matchLabels ?? {});
    addTo(this.#items, first ? first.join('=') : '', item);
  }

  /** All that apply, and maybe more. */
  near(labels: Labels): T[] {
    return ['', ...Object.entries(labels ?? {}).map((pair) => pair.join('='))].flatMap(
      (key) => this.#items.get(key) ?? [],
    );
  }
}

interface Allowance {
  readonly peer?: PolicyPeer;
  readonly ports: Rule['ports'];
}

/** The policies of some objects. */
export class Policies {
  readonly #byNamespace = new Map<string | undefined, ByLabel<Manifest>>();
  readonly #sides = { ingress: new Map<Manifest, Side>(), egress: new Map<Manifest, Side>() };

  constructor(private readonly index: ObjectIndex) {
    for (const policy of hasPluginPolicies(index) ? [] : index.ofType(NETWORK_POLICY).filter(isOrdinary)) {
      cached(this.#byNamespace, policy.metadata.namespace, () => new ByLabel<Manifest>()).add(
        policy.spec?.podSelector,
        policy,
      );
    }
  }

  get isEmpty(): boolean {
    return this.#byNamespace.size === 0;
  }

  /** A policy that isolates a workload's pods in one direction, if none lets them talk with the other's on the server's port. */
  blockerOf(workload: Manifest, direction: Direction, other: Manifest, port: PodPort): Manifest | undefined {
    const { first, allowances } = cached(this.#sides[direction], workload, () => this.#sideOf(workload, direction));
    if (!first) return undefined;
    const labels = this.#labelsOf(other);
    const isPort = ({ port: own, endPort, protocol = 'TCP' }: NonNullable<Rule['ports']>[number]): boolean =>
      protocol === port.protocol && (typeof own !== 'number' || (port.port >= own && port.port <= (endPort ?? own)));
    const isAllowed = allowances
      .near(labels)
      .some(
        ({ peer, ports }) =>
          (!ports?.length || mapsIn(ports).some(isPort)) && (!peer || this.#selects(peer, workload, other)),
      );
    return isAllowed ? undefined : first;
  }

  #labelsOf(workload: Manifest): Labels {
    return podsOf(workload, this.index)?.metadata?.labels;
  }

  #sideOf(workload: Manifest, direction: Direction): Side {
    const labels = this.#labelsOf(workload);
    const policies = (this.#byNamespace.get(workload.metadata.namespace)?.near(labels) ?? []).filter(
      ({ spec }) => isolates(spec, direction) && matches(spec?.podSelector, labels),
    );
    const allowances = new ByLabel<Allowance>();
    for (const rule of policies.flatMap(({ spec }) => mapsIn<Rule>(spec?.[direction]))) {
      const peers = mapsIn(direction === 'ingress' ? rule.from : rule.to);
      for (const peer of peers.length > 0 ? peers : [undefined])
        allowances.add(peer?.podSelector, { peer, ports: rule.ports });
    }
    return { first: policies.find(isForAccess) ?? policies[0], allowances };
  }

  #selects({ ipBlock, namespaceSelector, podSelector }: PolicyPeer, owner: Manifest, other: Manifest): boolean {
    const { namespace = '' } = other.metadata;
    if (ipBlock) return true;
    if (!matches(podSelector, this.#labelsOf(other))) return false;
    if (!namespaceSelector) return namespace === owner.metadata.namespace;
    // Others may label a namespace too, so only its name is sure.
    return (namespaceSelector.matchLabels?.[NAMESPACE_LABEL] ?? namespace) === namespace;
  }
}

interface Side {
  readonly first: Manifest | undefined;
  readonly allowances: ByLabel<Allowance>;
}

/** The Services that a workload's pods name, apart from its own. */
export function servicesCalledBy(workload: Manifest, index: ObjectIndex): Manifest[] {
  return [...servicesAt(hostsNamedBy(workload, index), workload.metadata.namespace, index)].filter(
    (service) => !backendsOf(service, index).includes(workload),
  );
}
