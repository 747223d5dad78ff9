// Enforces NetworkPolicies on the test cluster's one node, in place of a network plugin. It follows the API's
// specification, and shares no code with the package. IPv4 only; what the node itself sends always passes.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';

const PATHS = {
  pods: '/api/v1/pods',
  namespaces: '/api/v1/namespaces',
  policies: '/apis/networking.k8s.io/v1/networkpolicies',
};
const objects = { pods: new Map(), namespaces: new Map(), policies: new Map() };

function selects({ matchLabels = {}, matchExpressions = [] }, labels = {}) {
  const holds = ({ key, operator, values = [] }) =>
    ({
      In: values.includes(labels[key]),
      NotIn: !values.includes(labels[key]),
      Exists: key in labels,
      DoesNotExist: !(key in labels),
    })[operator];
  return Object.entries(matchLabels).every(([key, value]) => labels[key] === value) && matchExpressions.every(holds);
}

const portNamed = (pod, name, protocol) =>
  pod?.spec.containers
    .flatMap(({ ports = [] }) => ports)
    .find((port) => port.name === name && port.protocol === protocol)?.containerPort;

/** The far ends of a rule: each is a match on its address, with its pod if it is one. */
function endsOf(peers, field, policy, pods) {
  if (!peers?.length)
    return [
      { match: '' },
      ...(field === 'daddr' ? pods.map((pod) => ({ match: `ip daddr ${pod.status.podIP}`, pod })) : []),
    ];
  return peers.flatMap(({ ipBlock, namespaceSelector, podSelector = {} }) => {
    if (ipBlock?.cidr.includes(':')) return [];
    if (ipBlock)
      return {
        match: [`ip ${field} ${ipBlock.cidr}`, ...(ipBlock.except ?? []).map((cidr) => `ip ${field} != ${cidr}`)].join(
          ' ',
        ),
      };
    const isIn = (namespace) =>
      namespaceSelector
        ? selects(namespaceSelector, objects.namespaces.get(`/${namespace}`)?.metadata.labels)
        : namespace === policy.metadata.namespace;
    return pods
      .filter(({ metadata }) => isIn(metadata.namespace) && selects(podSelector, metadata.labels))
      .map((pod) => ({ match: `ip ${field} ${pod.status.podIP}`, pod }));
  });
}

/** A named port is that of the pod which gets the packet. */
function portsOf(ports, receiver) {
  if (!ports?.length) return [''];
  return ports.flatMap(({ protocol, port, endPort }) => {
    const [name, number] = [
      protocol.toLowerCase(),
      typeof port === 'string' ? portNamed(receiver, port, protocol) : port,
    ];
    if (port === undefined) return `meta l4proto ${name}`;
    return number === undefined ? [] : `${name} dport ${number}${endPort ? `-${endPort}` : ''}`;
  });
}

/** The chains of one direction. Each returns for a packet that is allowed. */
function chainsOf(type, pods) {
  const [list, peers, own, far] =
    type === 'Ingress' ? ['ingress', 'from', 'daddr', 'saddr'] : ['egress', 'to', 'saddr', 'daddr'];
  const [jumps, chains] = [[], []];
  for (const pod of pods) {
    const policies = [...objects.policies.values()].filter(
      ({ metadata, spec }) =>
        metadata.namespace === pod.metadata.namespace &&
        spec.policyTypes.includes(type) &&
        selects(spec.podSelector ?? {}, pod.metadata.labels),
    );
    if (policies.length === 0) continue;
    const allowed = policies.flatMap((policy) =>
      (policy.spec[list] ?? []).flatMap((rule) => {
        const byName = rule.ports?.some(({ port }) => typeof port === 'string');
        return endsOf(rule[peers], far, policy, rule[peers]?.length || byName ? pods : []).flatMap((end) =>
          portsOf(rule.ports, type === 'Ingress' ? pod : end.pod).map((port) => `${end.match} ${port} return`),
        );
      }),
    );
    const name = `${list}_${chains.length}`;
    jumps.push(`ip ${own} ${pod.status.podIP} jump ${name}`);
    chains.push(
      `chain ${name} {`.concat('\n', [...allowed, 'meta l4proto tcp reject with tcp reset', 'reject', '}'].join('\n')),
    );
  }
  return [...chains, `chain ${list} {\n${jumps.join('\n')}\n}`].join('\n');
}

let applied;
let due;
function apply() {
  due = undefined;
  const isRunning = ({ spec, status }) =>
    status.podIP && !spec.hostNetwork && !['Succeeded', 'Failed'].includes(status.phase);
  const pods = objects.policies.size === 0 ? [] : [...objects.pods.values()].filter(isRunning);
  // These hooks come after kube-proxy's translation, so they see the address and port of a Service's pod.
  const hook = (name, ...chains) =>
    `chain ${name} {\ntype filter hook ${name} priority 10\nct state established,related accept\n${chains.map((chain) => `jump ${chain}\n`).join('')}}`;
  const table = [
    chainsOf('Egress', pods),
    chainsOf('Ingress', pods),
    hook('forward', 'egress', 'ingress'),
    hook('input', 'egress'),
  ];
  const script = `add table ip policies\ndelete table ip policies\ntable ip policies {\n${table.join('\n')}\n}\n`;
  if (script !== applied) execFileSync('nft', ['-f', '-'], { input: (applied = script) });
}

const idOf = ({ metadata }) => `${metadata.namespace ?? ''}/${metadata.name}`;

/** The server ends a watch after a while. The old objects hold until a whole new list is there, or calls would be refused. */
async function watch(kind) {
  try {
    const { stdout } = await promisify(execFile)('kubectl', ['get', '--raw', PATHS[kind]], { maxBuffer: Infinity });
    const { items, metadata } = JSON.parse(stdout);
    objects[kind] = new Map(items.map((object) => [idOf(object), object]));
    due ??= setTimeout(apply, 10);
    const url = `${PATHS[kind]}?watch=true&resourceVersion=${metadata.resourceVersion}`;
    const kubectl = spawn('kubectl', ['get', '--raw', url], { stdio: ['ignore', 'pipe', 'inherit'] });
    for await (const line of createInterface(kubectl.stdout)) {
      const { type, object } = JSON.parse(line);
      if (type === 'DELETED') objects[kind].delete(idOf(object));
      else if (type !== 'ERROR') objects[kind].set(idOf(object), object);
      due ??= setTimeout(apply, 10);
    }
  } catch (error) {
    console.error(`${kind}: ${error.message}`);
  }
  setTimeout(watch, 100, kind);
}

Object.keys(PATHS).forEach(watch);
