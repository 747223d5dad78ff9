// The requests that a sync fails although it prunes nothing too early, and that no order of waves can save.
import { isDeepStrictEqual } from 'node:util';
import { CONNECTION } from '../assembly/annotations';
import { mapsIn } from '../base/data';
import { plural } from '../base/text';
import { annotationOf, nameOf, titleOf, typeOf } from '../k8s/manifest';
import { matches } from '../k8s/selectors';
import type { Manifest, ServicePort } from '../k8s/types';
import { keepsRunning, podsOf, portsOf } from '../kinds/pods';
import { PRUNE_LAST, hasSyncOption } from '../model/applications';
import { backendsOf, hostsNamedBy, hostsWrittenIn, servicesAt, servicesBehind } from '../model/calls';
import { isOrdinary, waveOf } from '../model/hooks';
import { ignoresReplicas } from '../model/ignore-rules';
import { ObjectIndex, type Reference } from '../model/object-index';
import { portsBehind } from '../model/openings';
import { Policies, servicesCalledBy } from '../model/reach';
import { stopsFirst } from '../model/rollout';
import { leadsTo } from '../model/stack-order';
import type { Outcome } from './effects';
import type { ObjectHazard } from './hazard';
import type { Leaving } from './outages';
import type { Placed } from './renames';
import type { Effect } from './report';
import type { Pair, StackState } from './states';

/** What a commit does to one stack. */
export interface StackChange extends Pair<StackState> {
  readonly outcomes: readonly Outcome[];
  readonly leaving: readonly Leaving[];
}

const outage = (manifest: Manifest, message: string, fix: string): ObjectHazard => ({
  manifest,
  type: 'outage',
  message,
  fix,
});

/** The stacks of one stage that a commit changes. */
export class StageChange {
  readonly #before: ObjectIndex;
  readonly #after: ObjectIndex;
  readonly #outcomes = new Map<Manifest, { change: StackChange; outcome: Outcome }>();
  readonly #pruned = new Map<Manifest, StackChange>();
  #policies?: Pair<Policies>;
  readonly #earlier: Map<string, readonly string[]>;

  constructor(changes: readonly StackChange[]) {
    const indexOf = (side: keyof Pair<unknown>): ObjectIndex => {
      const manifests = changes.flatMap((change) => change[side].manifests);
      return new ObjectIndex(manifests, changes[0]![side].stage.kinds);
    };
    [this.#before, this.#after] = [indexOf('before'), indexOf('after')];
    for (const change of changes) {
      for (const outcome of change.outcomes) this.#outcomes.set(outcome.manifest, { change, outcome });
      for (const { manifest, action } of change.leaving) if (action === 'prune') this.#pruned.set(manifest, change);
    }
    this.#earlier = new Map(changes[0]!.after.stage.entry?.stacks.map(({ name, dependsOn }) => [name, dependsOn]));
  }

  /** What serves a route's host after the commit, whatever its kind and its name. */
  heirOf(route: Manifest): Placed | undefined {
    const hosts = this.#hostsOf(route);
    const manifest =
      hosts.length === 0
        ? undefined
        : this.#after.having('addresses').find((other) => this.#hostsOf(other).some((host) => hosts.includes(host)));
    return manifest && { manifest, stack: this.#outcomes.get(manifest)!.change.after };
  }

  /** `pruneWaves` has the wave in which the stack's sync prunes each object. */
  hazardsOf(
    change: StackChange,
    effects: readonly Effect[],
    pruneWaves: ReadonlyMap<Manifest, number>,
  ): ObjectHazard[] {
    const restarted = new Set(
      effects.flatMap(({ type, kind, namespace, name }) => (type === 'restart' ? `${kind} ${namespace} ${name}` : [])),
    );
    const ofObjects = change.outcomes.flatMap((outcome) => {
      const { manifest, previous, result } = outcome;
      if (result === 'refused' || !isOrdinary(manifest)) return [];
      const { selects, addresses } = this.#after.kindOf(manifest);
      if (selects)
        return (
          (result === 'updated' &&
            (this.#emptiedService(manifest, previous!) ?? this.#lostPort(manifest, previous!))) ||
          []
        );
      if (addresses) return (result !== 'same' && this.#earlySwitch(manifest)) || [];
      if (!previous || !keepsRunning(manifest, this.#after) || !podsOf(previous, this.#before)) return [];
      const restarts =
        result === 'updated' && restarted.has(`${manifest.kind} ${manifest.metadata.namespace} ${nameOf(manifest)}`);
      return [
        restarts && previous.spec?.replicas !== 0 && this.#restartWithGap(manifest),
        result !== 'created' && this.#fallInReplicas(manifest, previous, change),
        this.#brokenCall(manifest, previous, change, pruneWaves) ??
          ((restarts || result === 'created') && this.#cutCall(manifest, previous, change)),
      ].flatMap((hazard) => hazard || []);
    });
    return [
      ...ofObjects,
      ...[...pruneWaves.keys()].flatMap(
        (old) => this.#lastRequests(old, pruneWaves) ?? this.#earlyClose(old, change, pruneWaves) ?? [],
      ),
    ];
  }

  /** A controller may prefer the older of two routes, and Argo CD deletes all of a wave at once. */
  #lastRequests(route: Manifest, pruneWaves: ReadonlyMap<Manifest, number>): ObjectHazard | undefined {
    const heir = this.heirOf(route);
    if (!heir || pruneWaves.get(route)! <= waveOf(heir.manifest)) return undefined;
    const [services, wave] = [servicesBehind(route, this.#before), pruneWaves.get(route)!];
    const workload = services
      .flatMap((old) => backendsOf(old, this.#before))
      .find((old) => pruneWaves.get(old)! < wave);
    const service = services.find((old) => pruneWaves.get(old) === wave);
    const loss = workload
      ? `${titleOf(workload)} goes before that, in wave ${pruneWaves.get(workload)}`
      : service && `${titleOf(service)} may go a moment earlier`;
    const message = loss && `it may have its host until it is pruned, and ${loss}`;
    return message
      ? outage(route, message, `keep its name, with name: '${nameOf(route)}' in expose, so that it is edited in place`)
      : undefined;
  }

  /** In a stack that does not prune last, a workload's policies may go one by one while its isolated pods still serve. */
  #earlyClose(
    policy: Manifest,
    { outcomes }: StackChange,
    pruneWaves: ReadonlyMap<Manifest, number>,
  ): ObjectHazard | undefined {
    if (!annotationOf(policy, CONNECTION) || hasSyncOption(policy, PRUNE_LAST)) return undefined;
    const wave = pruneWaves.get(policy)!;
    const isSelected = (workload: Manifest, index: ObjectIndex): boolean =>
      keepsRunning(workload, index) && matches(policy.spec.podSelector, podsOf(workload, index)?.metadata?.labels);
    const server = outcomes.find(
      ({ manifest, previous }) =>
        previous &&
        waveOf(manifest) >= wave &&
        isSelected(previous, this.#before) &&
        !isSelected(manifest, this.#after),
    );
    const message = `it may close the connection from ${annotationOf(policy, CONNECTION)} for a moment in wave ${wave}`;
    return server && outage(policy, message, 'first merge argoCd: { pruneLast: true }');
  }

  #hostsOf(manifest: Manifest): string[] {
    return (this.#after.kindOf(manifest).addresses?.(manifest) ?? []).map(({ host, path }) => `${host}${path ?? '/'}`);
  }

  #isNew(manifest: Manifest): boolean {
    return this.#outcomes.get(manifest)?.outcome.result === 'created';
  }

  #emptiedService(service: Manifest, previous: Manifest): ObjectHazard | undefined {
    const selector = this.#after.kindOf(service).selects!(service);
    if (!selector || backendsOf(previous, this.#before).length === 0 || backendsOf(service, this.#before).length > 0)
      return undefined;
    const backends = backendsOf(service, this.#after);
    if (backends.some((workload) => waveOf(workload) < waveOf(service))) return undefined;
    const until = backends[0] ? ` until ${titleOf(backends[0])} has rolled out` : '';
    return outage(
      service,
      `no running pod has the labels of its new selector, so it answers nothing${until}`,
      'start pods with those labels in one commit, and change the selector in the next',
    );
  }

  /** A Service changes before its pods, its callers and its routes do. */
  #lostPort(service: Manifest, previous: Manifest): ObjectHazard | undefined {
    const [was, now] = [previous, service].map(({ spec }) => mapsIn<ServicePort>(spec?.ports)) as [
      ServicePort[],
      ServicePort[],
    ];
    const hazard = (what: string): ObjectHazard =>
      outage(service, what, 'add the new port beside the old one in one commit, and remove the old one in the next');
    const backends = backendsOf(previous, this.#before);
    for (const old of was) {
      const kept = now.find(({ port }) => port === old.port);
      const gone = [old.port, old.name].filter(
        (key) => key !== undefined && !now.some(({ port, name }) => key === port || key === name),
      );
      const leadsThere = ({ type, name, port }: Reference): boolean =>
        type === typeOf(service) && name === nameOf(service) && gone.includes(port);
      const isRouted = (route: Manifest): boolean =>
        route.metadata.namespace === service.metadata.namespace &&
        this.#stays(route) &&
        this.#before.needsOf(route).some(leadsThere);
      const isCalled = (pod: Manifest): boolean =>
        keepsRunning(pod, this.#before) &&
        !backends.includes(pod) &&
        this.#stays(pod) &&
        servicesAt(hostsNamedBy(pod, this.#before), pod.metadata.namespace, this.#before).has(previous);
      const user =
        gone.length === 0
          ? undefined
          : (this.#before.having('addresses').find(isRouted) ??
            (!kept && old === was[0] ? this.#before.manifests.find(isCalled) : undefined));
      if (user) return hazard(`it loses its port ${gone.join(', named ')}, while ${titleOf(user)} still uses that`);
      const [from, to] = [old, kept ?? old].map(({ port, targetPort }) => targetPort || port) as [string, string];
      if (
        from !== to &&
        backends.some((pod) => portsOf(pod, this.#before).has(from) && !portsOf(pod, this.#before).has(to))
      )
        return hazard(`it sends its port ${old.port} to ${to}, which its running pods do not have`);
    }
    return undefined;
  }

  #stays(old: Manifest): boolean {
    return this.#after.find(typeOf(old), old.metadata.namespace, old.metadata.name) !== undefined;
  }

  #earlySwitch(route: Manifest): ObjectHazard | undefined {
    const backends = servicesBehind(route, this.#after).flatMap((service) => backendsOf(service, this.#after));
    const early = backends.find((workload) => this.#isNew(workload) && waveOf(workload) >= waveOf(route));
    if (!early || !backends.every((workload) => this.#isNew(workload))) return undefined;
    const hosts = this.#hostsOf(route);
    const host = this.#before
      .having('addresses')
      .flatMap((old) => this.#hostsOf(old))
      .find((live) => hosts.includes(live));
    return host
      ? outage(
          route,
          `it takes ${host} before ${titleOf(early)} is ready`,
          'add the workload in one commit, and move the host in the next',
        )
      : undefined;
  }

  #restartWithGap(workload: Manifest): ObjectHazard | undefined {
    if (!stopsFirst(workload, this.#after.replicasOf(workload).min)) return undefined;
    const service = this.#after.having('selects').find((other) => backendsOf(other, this.#after).includes(workload));
    return (
      service &&
      outage(
        workload,
        `it stops its last pod before a new one is ready, and ${titleOf(service)} answers nothing meanwhile`,
        'merge this when a pause does no harm, or run two pods that can be replaced in turn',
      )
    );
  }

  /** A number that the user lowers is no danger. One that falls with the coming or going of an autoscaler is. */
  #fallInReplicas(workload: Manifest, previous: Manifest, { before, after }: StackChange): ObjectHazard | undefined {
    const [was, now]: (number | undefined)[] = [previous.spec?.replicas, workload.spec?.replicas];
    const [wasScaled, isScaled] = [
      ignoresReplicas(before.application, previous),
      ignoresReplicas(after.application, workload),
    ];
    // Without Applications, `deploy` keeps what an autoscaler has set.
    if (now === 0 || (wasScaled && isScaled) || (!after.application && this.#after.scalerOf(workload)))
      return undefined;
    const fall = (from: unknown, fix: string): ObjectHazard =>
      outage(workload, `it can fall from ${from} to ${plural(now ?? 1, 'pod')}`, fix);
    if (isScaled && was === undefined && now !== undefined && this.#before.scalerOf(previous)) {
      return fall(
        'what its autoscaler has set',
        'first merge this with replicas: null, so that its Application ignores the count, and then remove that',
      );
    }
    const least = this.#before.scalerOf(previous) ? this.#before.replicasOf(previous).min : (was ?? 1);
    const isUnasked = now === undefined ? was !== undefined : wasScaled !== isScaled && (isScaled || now === 1);
    return isUnasked && (now ?? 1) < least
      ? fall(least, `write replicas: ${least}, and lower it in a later commit if that is meant`)
      : undefined;
  }

  #follows(stack: StackChange, other: StackChange): boolean {
    return stack !== other && leadsTo(this.#earlier, stack.after.name, other.after.name);
  }

  /**
   * The policy that lets a client in lies in its server's stack, and nothing orders two Applications. Only in its server's
   * namespace does a pod that runs outlast that policy.
   */
  #cutCall(workload: Manifest, previous: Manifest, change: StackChange): ObjectHazard | undefined {
    // A `use` that sets no variable changes only labels, and no call.
    const [was, is] = [podsOf(previous, this.#before)!, podsOf(workload, this.#after)!];
    const runsTheSame = isDeepStrictEqual([was.spec, was.metadata?.annotations], [is.spec, is.metadata?.annotations]);
    if (runsTheSame && !this.#isNew(workload)) return undefined;
    const policies = (this.#policies ??= { before: new Policies(this.#before), after: new Policies(this.#after) });
    const indexes = { before: this.#before, after: this.#after };
    for (const [side, other, client] of [
      ['after', 'before', workload],
      ['before', 'after', previous],
    ] as const) {
      for (const service of policies[other].isEmpty ? [] : servicesCalledBy(client, indexes[side])) {
        const [old, now] = [this.#before, this.#after].map((index) =>
          index.find(typeOf(service), service.metadata.namespace, nameOf(service)),
        );
        const owner = now && this.#outcomes.get(now)!.change;
        if (
          !old ||
          !owner ||
          (side === 'after' ? owner === change || this.#follows(change, owner) : this.#follows(owner, change))
        )
          continue;
        const isShut = (when: 'before' | 'after'): boolean =>
          portsBehind({ before: old, after: now }[when], undefined, indexes[when]).every((port) =>
            policies[when].blockerOf(port.workload, 'ingress', client, port),
          );
        if (isShut(side) || !isShut(other)) continue;
        const what = `${titleOf(service)} of stack ${owner.after.name}`;
        return side === 'after'
          ? outage(
              workload,
              `its new pods call ${what}, whose policy may not let them in yet`,
              'give use wait: true, or first merge a use that sets no variable',
            )
          : outage(
              workload,
              `its running pods call ${what}, whose policy may shut them out before they are gone`,
              'keep a use that sets no variable for this merge, and remove it in the next',
            );
      }
    }
    return undefined;
  }

  #brokenCall(
    workload: Manifest,
    previous: Manifest,
    change: StackChange,
    pruneWaves: ReadonlyMap<Manifest, number>,
  ): ObjectHazard | undefined {
    const old = servicesCalledBy(previous, this.#before);
    // An old route may keep its host until it is pruned, and its pods then get requests for a moment longer.
    const leadsThere = (route: Manifest): boolean =>
      servicesBehind(route, this.#before).some((service) => backendsOf(service, this.#before).includes(previous));
    const routes = this.#pruned.has(previous) ? [...pruneWaves].filter(([route]) => leadsThere(route)) : [];
    const lastWave = Math.max(waveOf(workload), ...routes.map(([, wave]) => wave));
    for (const service of old) {
      const owner = this.#pruned.get(service);
      if (!owner || (owner === change ? pruneWaves.get(service)! > lastWave : this.#follows(owner, change))) continue;
      const where = owner === change ? `in wave ${pruneWaves.get(service)}` : `by stack ${owner.after.name}`;
      return outage(
        workload,
        `its running pods call ${titleOf(service)}, which is pruned ${where} and may be gone before they are`,
        'keep that app beside any successor in one commit, and remove it in the next',
      );
    }
    for (const service of servicesCalledBy(workload, this.#after).filter((each) => this.#isNew(each))) {
      const { change: owner, outcome } = this.#outcomes.get(service)!;
      const isLate = backendsOf(service, this.#after).some(
        (callee) => this.#isNew(callee) && waveOf(callee) >= waveOf(workload),
      );
      // A Config that many share may name an app that few of them call.
      const isSure =
        old.includes(outcome.previous!) ||
        servicesAt(hostsWrittenIn(workload, this.#after), workload.metadata.namespace, this.#after).has(service);
      if (owner === change ? !(isLate && isSure) : this.#follows(change, owner)) continue;
      const where = owner === change ? '' : ` of stack ${owner.after.name}`;
      return outage(
        workload,
        `its new pods call the new ${titleOf(service)}${where}, which may not be ready yet`,
        'add that app in one commit, and call it in the next',
      );
    }
    return undefined;
  }
}
