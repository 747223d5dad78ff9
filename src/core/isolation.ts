// The NetworkPolicies of workloads with `isolate`. Any policy isolates the pods that it selects, so others get none.
// Argo CD prunes a policy at the same moment as the workload that needed it, and while replaced pods still drain. So:
// - A server admits each client by a policy that names it, which serves pods from before `use`, and also by a label.
// - All egress of a pod is in one policy, which is never pruned. Each version selects only its own pods.
import { keepOnPrune } from '../argocd/sync-options';
import { CONNECTION, EGRESS, HOOK_LABEL, ISOLATED, partOf } from '../assembly/annotations';
import { canonicalJson, hashOf, mapsIn } from '../base/data';
import { NAMESPACE_LABEL, fitName, slugOf } from '../k8s/names';
import { accountNameOf, containersOf } from '../k8s/pods';
import type { Manifest } from '../k8s/types';
import { podsOf } from '../kinds/pods';
import { servicesAt } from '../model/calls';
import { type PodPort, openingsIn, portsBehind } from '../model/openings';
import { addressOf } from '../model/waits';
import { type Peer, accessOf, passOf } from './access';
import { Drafter, type StackDraft } from './draft';
import { addPlumbing } from './plumbing';

/** OpenShift's DNS pods listen on 5353. */
const DNS = [53, 5353].flatMap((port) => ['UDP', 'TCP'].map((protocol) => ({ port, protocol })));
const API_SERVER = [443, 6443].map((port) => ({ port, protocol: 'TCP' }));

/** The far end of a connection, and the ports of its server. */
interface Link {
  readonly name: string;
  readonly peer: Peer;
  readonly ports: readonly PodPort[];
}

/** Adds to each stack the policies of its own pods. */
export function isolateWorkloads(drafts: readonly StackDraft[], drafter: Drafter): void {
  const index = drafts[0]?.stageIndex;
  const labelsOf = (workload: Manifest): Record<string, string> => podsOf(workload, index!)?.metadata?.labels ?? {};
  if (!index?.workloads.some(({ manifest }) => labelsOf(manifest)[ISOLATED])) return;
  const owners = new Map(drafts.flatMap((draft) => draft.manifests.map((manifest) => [manifest, draft] as const)));
  const made = new Map<string, string>();

  const addPolicy = (
    workload: Manifest,
    suffix: string,
    words: readonly string[],
    rules: { ingress: object[] } | { egress: object[] },
  ): Manifest | undefined => {
    const { [ISOLATED]: label, [EGRESS]: version } = labelsOf(workload);
    const { namespace } = workload.metadata;
    const matchLabels = { [ISOLATED]: label, ...('egress' in rules && { [EGRESS]: version }) };
    const spec = { podSelector: { matchLabels }, policyTypes: ['egress' in rules ? 'Egress' : 'Ingress'], ...rules };
    const [plain, content] = [fitName(slugOf(`${label}-${suffix}`)), canonicalJson(spec)];
    const name =
      (made.get(`${namespace}/${plain}`) ?? content) === content ? plain : fitName(`${plain}-${hashOf(spec, 6)}`);
    if (made.has(`${namespace}/${name}`)) return undefined;
    made.set(`${namespace}/${name}`, content);
    const metadata = { name, namespace, annotations: { [CONNECTION]: [...new Set(words)].join('\n') } };
    const manifest = { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata, spec };
    const policy = addPlumbing(owners.get(workload)!, manifest, drafter);
    if (policy) drafter.sources.set(policy, drafter.sources.get(workload)!);
    return policy;
  };

  const admit = (server: Manifest, link: Link): void => {
    const own = labelsOf(server)[ISOLATED];
    if (!own) return;
    const { other, where, numbers } = wordsOf(link, server);
    addPolicy(server, `from-${other}-${numbers.join('-')}`, [`${where} to ${own}, on port ${numbers.join(' and ')}`], {
      ingress: [ruleOf('from', link)],
    });
  };

  const isolate = (workload: Manifest, self: Link, links: readonly Link[]): void => {
    const { [ISOLATED]: own, [EGRESS]: version } = labelsOf(workload);
    if (!own) return;
    const holders = containersOf(podsOf(workload, index)!.spec)
      .flatMap(({ ports }) => mapsIn(ports))
      .map(({ containerPort: port, protocol = 'TCP' }) => ({
        from: [{ podSelector: { matchLabels: passOf({ ...self, port, protocol }) } }],
        ports: [{ port, protocol }],
      }));
    addPolicy(workload, 'isolation', [], { ingress: [ruleOf('from', self), ...holders] });
    const words = links.map((link) => {
      const { where, numbers } = wordsOf(link, workload);
      return `${own} to ${where}, on port ${numbers.join(' and ')}`;
    });
    const egress = [ruleOf('to', self), { ports: DNS }, ...links.map((link) => ruleOf('to', link))];
    const policy = addPolicy(workload, `egress-${version}`, words, { egress });
    // A prune would leave open the pods that still run. Left behind, it selects none once they have ended.
    if (policy) keepOnPrune(policy);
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
      const self = { name, peer: { namespace, labels }, ports: [] };
      const links = access.connections.map(({ peer, port, protocol, ...server }) => ({
        name: server.name,
        peer: { ...peer, namespace: peer.namespace ?? namespace },
        ports: [{ port, protocol }],
      }));
      const api = granted.has(accountOf(client)) ? [{ name: 'api-server', peer: {}, ports: API_SERVER }] : [];
      isolate(client, self, [...api, ...links]);
      for (const { peer, ports } of links)
        for (const server of index.select(peer.namespace, peer.labels)) admit(server, { ...self, ports });
    }
    const address = partOf(client) === 'wait' ? addressOf(client) : undefined;
    const name = labelsOf(client)[HOOK_LABEL] ?? '';
    for (const service of address ? servicesAt([address.host], namespace, index) : []) {
      for (const port of portsBehind(service, address!.port, index))
        admit(port.workload, { name, peer: { namespace, labels: { [HOOK_LABEL]: name } }, ports: [port] });
    }
  }
  for (const opening of openingsIn(index)) admit(opening.workload, { name: opening.by, peer: {}, ports: [opening] });
}

function wordsOf({ name, peer, ports }: Link, near: Manifest): { other: string; where: string; numbers: string[] } {
  const other = peer.labels && peer.namespace !== near.metadata.namespace ? `${name}.${peer.namespace}` : name;
  return {
    other,
    where: peer.labels ? other : `${other} (${peer.cidrs?.join(', ') ?? 'any address'})`,
    numbers: ports.map(({ port, protocol }) => (protocol === 'TCP' ? `${port}` : `${port}/${protocol}`)),
  };
}

function ruleOf(way: 'to' | 'from', { peer: { namespace, labels, cidrs }, ports }: Link): object {
  const pods = {
    namespaceSelector: { matchLabels: { [NAMESPACE_LABEL]: namespace } },
    podSelector: { matchLabels: labels },
  };
  return {
    [way]: labels ? [pods] : cidrs?.map((cidr) => ({ ipBlock: { cidr } })),
    ports: ports.length > 0 ? ports.map(({ port, protocol }) => ({ port, protocol })) : undefined,
  };
}
