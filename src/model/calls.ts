// Which hosts a workload's pods name, in their variables, their commands and the configuration that they read.
import { USES } from '../assembly/annotations';
import { addTo, cached, fieldOfEach, mapsIn } from '../base/data';
import { listOf } from '../k8s/manifest';
import { containersOf } from '../k8s/pods';
import type { Manifest } from '../k8s/types';
import type { Kinds } from '../kinds/kind';
import { keepsRunning, podsOf } from '../kinds/pods';
import { ObjectIndex } from './object-index';

/** A word is a host where it has a dot or a port, or follows `//`, `@`, `-h` or a key such as `host:`. */
const HOST =
  /(?<![\w.-])(?=[a-z\d])(?:(?<=\/\/|@| -h |(?:[Hh]ost|HOST|hostname|server|upstream)["']?[:= ] ?["']?)[a-z\d.-]+|[a-z\d-]+(?:\.[a-z\d.-]+|(?=:\d)))/g;
/** Under such a key, a plain word is a host too. */
const HOST_KEY = /host|addr|server|endpoint|broker|ur[il]/i;

const hostsBySource = new WeakMap<Manifest, Map<string, string[]>>();

function hostsIn(text: unknown, key = ''): string[] {
  if (typeof text !== 'string') return [];
  const words = HOST_KEY.test(key) && /^[a-z\d,-]+$/.test(text) ? text.split(',') : [];
  return [...words, ...(text.match(HOST) ?? []).map((host) => (host.endsWith('.') ? host.slice(0, -1) : host))];
}

/** By key. Many pods may read one large ConfigMap. */
function hostsOf(source: Manifest): Map<string, string[]> {
  return cached(hostsBySource, source, () => {
    const decode = (value: unknown): unknown =>
      source.kind === 'Secret' ? Buffer.from(String(value), 'base64').toString() : value;
    const encoded = Object.entries(source.data ?? {}).map(([key, value]) => [key, decode(value)] as const);
    const entries = [...encoded, ...Object.entries(source.stringData ?? {})];
    return new Map(entries.map(([key, value]) => [key, [...new Set(hostsIn(value, key))]]));
  });
}

/** Those of `use` and of the pod template itself, which unlike a shared Config were written for these pods. */
export function hostsWrittenIn(workload: Manifest, kinds: Kinds): string[] {
  const written = containersOf(podsOf(workload, kinds)!.spec).flatMap(({ env, command, args }) => [
    ...mapsIn(env).flatMap(({ name, value }) => hostsIn(value, name)),
    ...hostsIn([command, args].flat().join(' ')),
  ]);
  return written.concat(listOf(workload, USES));
}

/** The ports that the pod template gives with each host, as in `db:5432` or `https://api/`. */
export function portsWrittenIn(workload: Manifest, kinds: Kinds): Map<string, number[]> {
  const ports = new Map<string, number[]>();
  for (const { env, command, args } of containersOf(podsOf(workload, kinds)!.spec)) {
    const text = [fieldOfEach(env, 'value'), command, args].flat().join(' ');
    for (const [, scheme, host, port] of text.matchAll(/(?<![\w.-])(?:(https?):\/\/)?([a-z][a-z\d.-]*)(?::(\d+))?/g)) {
      if (port || scheme) addTo(ports, host!, Number(port ?? (scheme === 'https' ? 443 : 80)));
    }
  }
  return ports;
}

export function hostsNamedBy(workload: Manifest, index: ObjectIndex): Set<string> {
  const read = index.needsOf(workload).flatMap(({ type, namespace, name, use, keys }) => {
    const source = use === 'env' || use === 'volume' ? index.find(type, namespace, name) : undefined;
    const hosts = source && hostsOf(source);
    return hosts ? (keys ?? [...hosts.keys()]).flatMap((key) => hosts.get(key) ?? []) : [];
  });
  return new Set([...hostsWrittenIn(workload, index), ...read]);
}

/** The Service that a host stands for in a namespace's pods, if it has the form of one's name or of one of its pods'. */
export function serviceAt(
  host: string,
  home: string | undefined,
): { namespace: string | undefined; name: string } | undefined {
  const labels = host.toLowerCase().split('.');
  const svc = labels.indexOf('svc', 2);
  if (svc < 0 && labels.length > 2) return undefined;
  const [name = '', namespace = home] = svc < 0 ? labels : labels.slice(svc - 2, svc);
  return { namespace, name };
}

/** The Services among some objects to which hosts lead. */
export function servicesAt(hosts: Iterable<string>, home: string | undefined, index: ObjectIndex): Set<Manifest> {
  const find = (host: string): Manifest | undefined => {
    const target = serviceAt(host, home);
    return target && index.find('Service', target.namespace, target.name);
  };
  // A StatefulSet's pod is at `db-0.db`.
  return new Set([...hosts].flatMap((host) => find(host) ?? find(host.replace(/^[^.]+-\d+\./, '')) ?? []));
}

/** The workloads that answer for a Service. */
export function backendsOf(service: Manifest, index: ObjectIndex): Manifest[] {
  return index
    .select(service.metadata.namespace, index.kindOf(service).selects?.(service))
    .filter((workload) => keepsRunning(workload, index));
}

/** The Services to which an Ingress or a route leads. */
export function servicesBehind(route: Manifest, index: ObjectIndex): Manifest[] {
  return index
    .needsOf(route)
    .flatMap(({ use, type, namespace, name }) => (use === 'backend' && index.find(type, namespace, name)) || []);
}

export const mainImageOf = (workload: Manifest, kinds: Kinds): unknown =>
  mapsIn(podsOf(workload, kinds)!.spec.containers)[0]?.image;
