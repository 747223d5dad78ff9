import { CONNECTION, HOOK_LABEL, ISOLATED, partOf } from '../assembly/annotations';
import { canonicalJson, hashOf } from '../base/data';
import { NAMESPACE_LABEL, fitName, slugOf } from '../k8s/names';
import { accountNameOf } from '../k8s/pods';
import type { Manifest } from '../k8s/types';
import { podsOf } from '../kinds/pods';
import { servicesAt } from '../model/calls';
import { type PodPort, openingsIn, portsBehind } from '../model/openings';
import { addressOf } from '../model/waits';
import { type Peer, accessOf } from './access';
import { Drafter, type StackDraft } from './draft';
import { addPlumbing } from './plumbing';

// The NetworkPolicies of workloads with `isolate`. Any policy isolates the pods that it selects, so others get none.
// Each connection is an object of its own, so that a new one can go in the first wave and an old one be pruned last.

/** OpenShift's DNS pods listen on 5353. */
const DNS = [53, 5353].flatMap((port) => ['UDP', 'TCP'].map((protocol) => ({ port, protocol })));
const API_SERVER = [443, 6443].map((port) => ({ port, protocol: 'TCP' }));

/** Adds to each stack the policies of its own pods. */
export function isolateWorkloads(drafts: readonly StackDraft[], drafter: Drafter): void {
  const index = drafts[0]?.stageIndex;
  const labelOf = (workload: Manifest): string | undefined => podsOf(workload, index!)?.metadata?.labels?.[ISOLATED];
  if (!index?.workloads.some(({ manifest }) => labelOf(manifest))) return;
  const owners = new Map(drafts.flatMap((draft) => draft.manifests.map((manifest) => [manifest, draft] as const)));
  const made = new Map<string, string>();

  const addPolicy = (
    workload: Manifest,
    suffix: string,
    words: string,
    rules: { ingress?: object[]; egress?: object[] },
  ): void => {
    const [label, { namespace }, draft] = [labelOf(workload), workload.metadata, owners.get(workload)!];
    if (!label) return;
    const policyTypes = [rules.ingress && 'Ingress', rules.egress && 'Egress'].filter(Boolean);
    const spec = { podSelector: { matchLabels: { [ISOLATED]: label } }, policyTypes, ...rules };
    const [plain, content] = [fitName(slugOf(`${label}-${suffix}`)), canonicalJson(spec)];
    const name =
      (made.get(`${namespace}/${plain}`) ?? content) === content ? plain : fitName(`${plain}-${hashOf(spec, 6)}`);
    if (made.has(`${namespace}/${name}`)) return;
    made.set(`${namespace}/${name}`, content);
    const metadata = { name, namespace, annotations: { [CONNECTION]: words } };
    const policy = addPlumbing(
      draft,
      { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata, spec },
      drafter,
    );
    if (policy) drafter.sources.set(policy, drafter.sources.get(workload)!);
  };

  const allow = (workload: Manifest, way: 'to' | 'from', name: string, peer: Peer, ports: readonly PodPort[]): void => {
    const own = labelOf(workload);
    if (!own) return;
    const other = peer.labels && peer.namespace !== workload.metadata.namespace ? `${name}.${peer.namespace}` : name;
    const numbers = ports.map(({ port, protocol }) => (protocol === 'TCP' ? port : `${port}/${protocol}`));
    const where = peer.labels ? other : `${other} (${peer.cidrs?.join(', ') ?? 'any address'})`;
    const words = `${way === 'to' ? `${own} to ${where}` : `${where} to ${own}`}, on port ${numbers.join(' and ')}`;
    const rules = [{ [way]: peersOf(peer), ports: ports.map(({ port, protocol }) => ({ port, protocol })) }];
    addPolicy(
      workload,
      `${way}-${other}-${numbers.join('-')}`,
      words,
      way === 'to' ? { egress: rules } : { ingress: rules },
    );
  };

  const accountOf = (workload: Manifest): string =>
    `${workload.metadata.namespace}/${accountNameOf(podsOf(workload, index)!.spec)}`;
  const granted = new Set(
    index.workloads.flatMap(({ manifest }) =>
      accessOf(drafter.sources.get(manifest))?.grants.length ? accountOf(manifest) : [],
    ),
  );

  for (const { manifest: client } of index.workloads) {
    const [source, { namespace }] = [drafter.sources.get(client), client.metadata];
    const access = accessOf(source);
    if (access) {
      const { name, selector: labels } = source!.node.scope as unknown as { name: string; selector: Peer['labels'] };
      const self = { namespace, labels };
      const each = peersOf(self);
      const isolation = { ingress: [{ from: each }], egress: [{ to: each }, { ports: DNS }] };
      addPolicy(client, 'isolation', `${labelOf(client)} to DNS and to itself`, isolation);
      if (granted.has(accountOf(client))) allow(client, 'to', 'api-server', {}, API_SERVER);
      for (const { peer: given, ...connection } of access.connections) {
        const peer = { ...given, namespace: given.namespace ?? namespace };
        allow(client, 'to', connection.name, peer, [connection]);
        for (const server of index.select(peer.namespace, peer.labels)) allow(server, 'from', name, self, [connection]);
      }
    }
    const address = partOf(client) === 'wait' ? addressOf(client) : undefined;
    const hook = { namespace, labels: { [HOOK_LABEL]: podsOf(client, index)!.metadata?.labels?.[HOOK_LABEL] ?? '' } };
    for (const service of address ? servicesAt([address.host], namespace, index) : []) {
      for (const port of portsBehind(service, address!.port, index))
        allow(port.workload, 'from', hook.labels[HOOK_LABEL], hook, [port]);
    }
  }
  for (const opening of openingsIn(index)) allow(opening.workload, 'from', opening.by, {}, [opening]);
}

function peersOf({ namespace, labels, cidrs }: Peer): object[] | undefined {
  if (!labels) return cidrs?.map((cidr) => ({ ipBlock: { cidr } }));
  return [
    { namespaceSelector: { matchLabels: { [NAMESPACE_LABEL]: namespace } }, podSelector: { matchLabels: labels } },
  ];
}
