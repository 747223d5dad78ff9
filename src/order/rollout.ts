// Make before break: migrations, then each callee before its callers, then the routes to them.
import { isSyncSupport } from '../assembly/annotations';
import { addTo } from '../base/data';
import { groupBy } from '../base/group-by';
import type { Manifest } from '../k8s/types';
import { keepsRunning, runsOnce } from '../kinds/pods';
import { backendsOf, hostsNamedBy, mainImageOf, servicesAt, servicesBehind } from '../model/calls';
import { isFromChart } from '../model/helm';
import { isHook, isOrdinary, isSyncTask, waveOf, writtenWaveOf } from '../model/hooks';
import { ObjectIndex, isRequired } from '../model/object-index';
import { awaitedAmong } from './awaited';
import type { Edge, Guess } from './edge';
import { ringsOf } from './sort';

export interface Rollout {
  readonly edges: Edge[];
  /** The workloads that go in the last wave, unless something follows them. */
  readonly late: Set<Manifest>;
}

const guessed = (guess: Guess, reason: string, from: Manifest[], to: Manifest[]): Edge => ({
  from,
  to,
  kind: 'ready',
  reason,
  weak: true,
  guess,
});

/** The order that follows from what a stack's pods run and name. `known` are its other edges. */
export function rolloutOf(index: ObjectIndex, known: readonly Edge[], production: boolean): Rollout {
  const all = index.workloads.map(({ manifest }) => manifest);
  const [apps, tasks] = [
    all.filter((manifest) => keepsRunning(manifest, index) && isOrdinary(manifest)),
    all.filter(isSyncTask),
  ];
  const routes = index.having('addresses').filter(isOrdinary);
  const behind = new Map(
    routes.map((route) => [route, servicesBehind(route, index).flatMap((service) => backendsOf(service, index))]),
  );
  const hosts = new Map((all.length > 1 ? [...apps, ...tasks] : []).map((pod) => [pod, hostsNamedBy(pod, index)]));
  const callees = new Map([...hosts].map(([pod, named]) => [pod, calleesOf(pod, named, index)]));

  const migrations = imageEdges(apps, tasks, known, callees, index);
  // No wave waits behind what may never get an address. So what needs that goes last with it, and so do its callers.
  const late = new Set([
    ...apps.filter(routeNeedTest(behind, hosts, index)),
    ...(production ? [] : behindBalancers(index, [...known, ...migrations])),
  ]);
  const callers = new Map<Manifest, Manifest[]>();
  for (const app of late.size > 0 ? apps : []) for (const callee of callees.get(app) ?? []) addTo(callers, callee, app);
  for (const app of late) for (const caller of callers.get(app) ?? []) late.add(caller);

  // An operator's rollout, such as a canary, may pause until someone promotes it.
  const awaitable = (by: Manifest, workloads: readonly Manifest[]): Manifest[] =>
    awaitedAmong(workloads, index.kinds).filter(
      (app) => isOrdinary(app) && (isSyncTask(by) || !late.has(app)) && !index.kindOf(app).operated,
    );
  const rings = apps.length < 2 ? [] : ringsOf(new Map(apps.map((app) => [app, callees.get(app) ?? []])));
  const ringOf = new Map(rings.flatMap((ring) => ring.map((app) => [app, ring] as const)));
  const calls = [...callees].flatMap(([pod, own]) =>
    awaitable(pod, own)
      .filter((callee) => !ringOf.has(pod) || ringOf.get(pod) !== ringOf.get(callee))
      .filter((callee) => mayFollow(pod, callee))
      .map((callee) => guessed(isSyncTask(pod) ? 'task-call' : 'call', 'calls', [pod], [callee])),
  );
  const switches = [...behind].map(([route, backends]) =>
    guessed('switch', 'leads to', [route], awaitable(route, [...new Set(backends)])),
  );
  const edges = [
    ...migrations,
    ...calls,
    ...switches,
    ...rings.flatMap((ring) => peerEdges(ring, [...known, ...migrations, ...calls])),
  ];

  // Pods may call a store by an address that no manifest shows, and a first sync would never get to it in the last wave.
  const stores = (): Manifest[] =>
    index
      .having('selects')
      .flatMap((service) => (service.spec?.ports ? backendsOf(service, index) : []))
      .filter(({ spec }) => spec?.serviceName);
  const endless = apps.filter((app) => index.kindOf(app).hasNoDeadline && !isFromChart(app) && !ringOf.has(app));
  const early = new Set(endless.length > 0 ? stores() : []);
  for (const app of endless) if (!early.has(app)) late.add(app);
  return { edges, late };
}

/** Helm installs a chart's workloads at once, so one of them may count on another in ways that no manifest shows. */
function calleesOf(pod: Manifest, hosts: ReadonlySet<string>, index: ObjectIndex): Manifest[] {
  const backends = [...servicesAt(hosts, pod.metadata.namespace, index)].flatMap((service) =>
    backendsOf(service, index),
  );
  return [...new Set(backends)].filter((callee) => callee !== pod && !(isFromChart(pod) && isFromChart(callee)));
}

/** Tells whether a workload reads a certificate that a route asks for, or names a host that others serve. */
function routeNeedTest(
  behind: ReadonlyMap<Manifest, readonly Manifest[]>,
  hosts: ReadonlyMap<Manifest, ReadonlySet<string>>,
  index: ObjectIndex,
): (app: Manifest) => boolean {
  const servers = new Map<string, Manifest[]>();
  for (const [route, backends] of hosts.size > 0 ? behind : []) {
    for (const { host } of index.kindOf(route).addresses!(route))
      servers.set(host, [...(servers.get(host) ?? []), ...backends]);
  }
  return (app) =>
    behind.size > 0 &&
    ([...(hosts.get(app) ?? [])].some((host) => servers.get(host)?.includes(app) === false) ||
      index
        .needsOf(app)
        .some((need) => isRequired(need) && index.productsAt(need).some(({ maker }) => behind.has(maker))));
}

/** A load balancer's Service goes with its pods. One that comes no later than a Job stays there, since that may call it. */
function behindBalancers(index: ObjectIndex, edges: readonly Edge[]): Manifest[] {
  const balancers = index.having('selects').filter((service) => index.kindOf(service).needsAddOn?.(service));
  const backends = balancers.flatMap((service) => backendsOf(service, index));
  if (!index.workloads.some(({ manifest }) => runsOnce(manifest) && !isSyncSupport(manifest) && isHook(manifest)))
    return backends;
  return backends.filter((app) =>
    edges.some(({ kind, from, to }) => kind === 'ready' && from.includes(app) && to.some(runsOnce)),
  );
}

/** A workload with claims may be a database, whose image a Task runs for its client. */
function hasClaims(app: Manifest, index: ObjectIndex): boolean {
  return (
    Boolean(app.spec?.volumeClaimTemplates?.length) ||
    index.needsOf(app).some(({ type }) => index.kinds.of(type).bindsOnUse)
  );
}

function imageEdges(
  apps: readonly Manifest[],
  tasks: readonly Manifest[],
  known: readonly Edge[],
  callees: ReadonlyMap<Manifest, readonly Manifest[]>,
  index: ObjectIndex,
): Edge[] {
  if (tasks.length === 0) return [];
  const byImage = groupBy(apps, (app) => mainImageOf(app, index));
  const awaited = new Map<Manifest, Manifest[][]>();
  for (const { kind, from, to } of known)
    for (const manifest of kind === 'ready' ? from : []) addTo(awaited, manifest, to);
  return tasks.filter(isHook).map((task) => {
    // A Task that waits for an app needs all that the app calls too.
    const needed = new Set(awaited.get(task)?.flat());
    for (const manifest of needed) {
      const calls = keepsRunning(manifest, index) ? (callees.get(manifest) ?? []) : [];
      for (const other of [...(awaited.get(manifest)?.flat() ?? []), ...calls]) needed.add(other);
    }
    const followers = (byImage.get(mainImageOf(task, index)) ?? []).filter(
      (app) => !needed.has(app) && mayFollow(app, task) && !hasClaims(app, index),
    );
    return guessed('image', 'runs the image of', followers, [task]);
  });
}

/** Whether a guess that one object follows another leaves the order of written waves as it is. */
function mayFollow(later: Manifest, earlier: Manifest): boolean {
  const wave = writtenWaveOf(later);
  return wave === undefined ? waveOf(earlier) <= 0 : wave > waveOf(earlier);
}

/** Workloads that call each other may each be ready only with the other. So each waits for all that any of them does. */
function peerEdges(ring: Manifest[], edges: readonly Edge[]): Edge[] {
  const members = new Set(ring);
  const awaited = edges.flatMap(({ kind, from, to }) =>
    kind === 'ready' && from.some((app) => members.has(app)) ? to : [],
  );
  return [...new Set(awaited)]
    .filter((target) => !members.has(target))
    .map((target) =>
      guessed(
        'peer',
        'shares a wave with what follows',
        ring.filter((app) => mayFollow(app, target)),
        [target],
      ),
    );
}
