// Make before break: migrations, then each callee before its callers, then the routes to them.
import { partOf } from '../assembly/annotations';
import { addTo, mapsIn } from '../base/data';
import { groupBy } from '../base/group-by';
import type { Manifest } from '../k8s/types';
import { keepsRunning, podsOf, runsOnce } from '../kinds/pods';
import { backendsOf, hostsNamedBy, servicesAt, servicesBehind } from '../model/calls';
import { isFromChart } from '../model/helm';
import { isHook, isOrdinary, phasesOf } from '../model/hooks';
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

const isTask = (manifest: Manifest): boolean => partOf(manifest) === 'task' && phasesOf(manifest).includes('Sync');

/** The order that follows from what a stack's pods run and name. `known` are its other edges. */
export function rolloutOf(index: ObjectIndex, known: readonly Edge[]): Rollout {
  const all = index.workloads.map(({ manifest }) => manifest);
  const [apps, tasks] = [all.filter((manifest) => keepsRunning(manifest) && isOrdinary(manifest)), all.filter(isTask)];
  const routes = index.having('addresses').filter(isOrdinary);
  const behind = new Map(
    routes.map((route) => [route, servicesBehind(route, index).flatMap((service) => backendsOf(service, index))]),
  );
  const hosts = new Map((all.length > 1 ? [...apps, ...tasks] : []).map((pod) => [pod, hostsNamedBy(pod, index)]));
  const callees = new Map([...hosts].map(([pod, named]) => [pod, calleesOf(pod, named, index)]));

  // No wave waits behind a route, which may never get an address. So what needs one goes last with it, and so do its callers.
  const late = new Set(apps.filter(routeNeedTest(behind, hosts, index)));
  const callers = new Map<Manifest, Manifest[]>();
  for (const app of late.size > 0 ? apps : []) for (const callee of callees.get(app) ?? []) addTo(callers, callee, app);
  for (const app of late) for (const caller of callers.get(app) ?? []) late.add(caller);

  // An operator's rollout, such as a canary, may pause until someone promotes it.
  const awaitable = (workloads: readonly Manifest[]): Manifest[] =>
    awaitedAmong(workloads, index.kinds).filter(
      (app) => isOrdinary(app) && !late.has(app) && !index.kindOf(app).operated,
    );
  const migrations = imageEdges(apps, tasks, known, index);
  const rings = ringsOf(new Map(apps.map((app) => [app, callees.get(app) ?? []])));
  const ringOf = new Map(rings.flatMap((ring) => ring.map((app) => [app, ring] as const)));
  const calls = [...callees].flatMap(([pod, own]) =>
    awaitable(own)
      .filter((callee) => !ringOf.has(pod) || ringOf.get(pod) !== ringOf.get(callee))
      .filter((callee) => !(isTask(pod) && followsForImage(callee, pod, index)))
      .map((callee) => guessed(isTask(pod) ? 'task-call' : 'call', 'calls', [pod], [callee])),
  );
  const switches = [...behind].map(([route, backends]) =>
    guessed('switch', 'leads to', [route], awaitable([...new Set(backends)])),
  );
  const edges = [
    ...migrations,
    ...calls,
    ...switches,
    ...rings.flatMap((ring) => peerEdges(ring, [...known, ...migrations, ...calls])),
  ];

  const endless = apps.filter((app) => index.kindOf(app).hasNoDeadline && !isFromChart(app) && !ringOf.has(app));
  const hidden = endless.length > 0 ? calledUnseen(all, index) : undefined;
  for (const app of endless) if (!hidden!.has(app)) late.add(app);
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

const imageOf = (workload: Manifest): unknown => mapsIn(podsOf(workload)!.spec.containers)[0]?.image;

/** A workload with claims may be a database, whose image a Task runs for its client. */
function followsForImage(app: Manifest, task: Manifest, index: ObjectIndex): boolean {
  if (!isHook(task) || imageOf(app) !== imageOf(task)) return false;
  return (
    !app.spec.volumeClaimTemplates?.length && !index.needsOf(app).some(({ type }) => index.kinds.of(type).bindsOnUse)
  );
}

function imageEdges(
  apps: readonly Manifest[],
  tasks: readonly Manifest[],
  known: readonly Edge[],
  index: ObjectIndex,
): Edge[] {
  if (tasks.length === 0) return [];
  const byImage = groupBy(apps, imageOf);
  const waiting = new Set(known.flatMap(({ kind, from }) => (kind === 'ready' ? from : [])));
  return tasks.flatMap((task) => {
    const followers = (byImage.get(imageOf(task)) ?? []).filter((app) => followsForImage(app, task, index));
    // If the Task waits for one of them, only that one's edge must give way.
    const groups = waiting.has(task) ? followers.map((app) => [app]) : [followers];
    return groups.map((group) => guessed('image', 'runs the image of', group, [task]));
  });
}

/** Workloads that call each other may each be ready only with the other. So each waits for all that any of them does. */
function peerEdges(ring: Manifest[], edges: readonly Edge[]): Edge[] {
  const members = new Set(ring);
  const awaited = edges.flatMap(({ kind, from, to }) =>
    kind === 'ready' && from.some((app) => members.has(app)) ? to : [],
  );
  return [...new Set(awaited)]
    .filter((target) => !members.has(target))
    .map((target) => guessed('peer', 'shares a wave with what follows', ring, [target]));
}

/**
 * The workloads behind Services that others may call although no manifest shows it: the address may be in a Secret that
 * is not in git, or in a migration's code. In the last wave, they would keep a first sync from ever getting there.
 */
function calledUnseen(workloads: readonly Manifest[], index: ObjectIndex): Set<Manifest> {
  const readsUnseen = (workload: Manifest): boolean =>
    index
      .needsOf(workload)
      .some(
        ({ use, type, namespace, name }) => (use === 'env' || use === 'volume') && !index.find(type, namespace, name),
      );
  const suspects = workloads.filter(
    (workload) => runsOnce(workload) || (keepsRunning(workload) && readsUnseen(workload)),
  );
  const served = index.having('selects').flatMap((service) => backendsOf(service, index));
  return new Set(served.filter((app) => suspects.some((suspect) => suspect !== app)));
}
