// The calls between workloads that fail, because a callee or a policy comes too late or goes too early.
import { isDeepStrictEqual } from 'node:util';
import { CONNECTION } from '../assembly/annotations';
import { annotationOf, nameOf, titleOf, typeOf } from '../k8s/manifest';
import { matches } from '../k8s/selectors';
import type { Manifest } from '../k8s/types';
import { keepsRunning, podsOf } from '../kinds/pods';
import { PRUNE_LAST, hasSyncOption } from '../model/applications';
import { backendsOf, hostsWrittenIn, servicesAt, servicesBehind } from '../model/calls';
import { waveOf } from '../model/hooks';
import type { ObjectIndex } from '../model/object-index';
import { portsBehind } from '../model/openings';
import { servicesCalledBy } from '../model/reach';
import { type ObjectHazard, outage } from './hazard';
import type { StackChange, StageChange } from './stage-change';

export function brokenCall(
  stage: StageChange,
  workload: Manifest,
  previous: Manifest,
  change: StackChange,
  pruneWaves: ReadonlyMap<Manifest, number>,
): ObjectHazard | undefined {
  const old = servicesCalledBy(previous, stage.before);
  // An old route may keep its host until it is pruned, and its pods then get requests for a moment longer.
  const leadsThere = (route: Manifest): boolean =>
    servicesBehind(route, stage.before).some((service) => backendsOf(service, stage.before).includes(previous));
  const routes = stage.pruned.has(previous) ? [...pruneWaves].filter(([route]) => leadsThere(route)) : [];
  const lastWave = Math.max(waveOf(workload), ...routes.map(([, wave]) => wave));
  for (const service of old) {
    const owner = stage.pruned.get(service);
    if (!owner || (owner === change ? pruneWaves.get(service)! > lastWave : stage.follows(owner, change))) continue;
    const where = owner === change ? `in wave ${pruneWaves.get(service)}` : `by stack ${owner.after.name}`;
    return outage(
      workload,
      `its running pods call ${titleOf(service)}, which is pruned ${where} and may be gone before they are`,
      'keep that app beside any successor in one commit, and remove it in the next',
    );
  }
  for (const service of servicesCalledBy(workload, stage.after).filter((each) => stage.isNew(each))) {
    const { change: owner, outcome } = stage.outcomes.get(service)!;
    const isLate = backendsOf(service, stage.after).some(
      (callee) => stage.isNew(callee) && waveOf(callee) >= waveOf(workload),
    );
    // A Config that many share may name an app that few of them call.
    const isSure =
      old.includes(outcome.previous!) ||
      servicesAt(hostsWrittenIn(workload, stage.after), workload.metadata.namespace, stage.after).has(service);
    if (owner === change ? !(isLate && isSure) : stage.follows(change, owner)) continue;
    const where = owner === change ? '' : ` of stack ${owner.after.name}`;
    return outage(
      workload,
      `its new pods call the new ${titleOf(service)}${where}, which may not be ready yet`,
      'add that app in one commit, and call it in the next',
    );
  }
  return undefined;
}

/**
 * The policy that lets a client in lies in its server's stack, and nothing orders two Applications. Only in its server's
 * namespace does a pod that runs outlast that policy.
 */
export function cutCall(
  stage: StageChange,
  workload: Manifest,
  previous: Manifest,
  change: StackChange,
): ObjectHazard | undefined {
  // A `use` that sets no variable changes only labels, and no call.
  const [was, is] = [podsOf(previous, stage.before)!, podsOf(workload, stage.after)!];
  const runsTheSame = isDeepStrictEqual([was.spec, was.metadata?.annotations], [is.spec, is.metadata?.annotations]);
  if (runsTheSame && !stage.isNew(workload)) return undefined;
  const { policies } = stage;
  for (const [side, other, client] of [
    ['after', 'before', workload],
    ['before', 'after', previous],
  ] as const) {
    for (const service of policies[other].isEmpty ? [] : servicesCalledBy(client, stage[side])) {
      const [old, now] = [stage.before, stage.after].map((index) =>
        index.find(typeOf(service), service.metadata.namespace, nameOf(service)),
      );
      const owner = now && stage.outcomes.get(now)!.change;
      if (
        !old ||
        !owner ||
        (side === 'after' ? owner === change || stage.follows(change, owner) : stage.follows(owner, change))
      )
        continue;
      const isShut = (when: 'before' | 'after'): boolean =>
        portsBehind({ before: old, after: now }[when], undefined, stage[when]).every((port) =>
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

/** In a stack that does not prune last, a workload's policies may go one by one while its isolated pods still serve. */
export function earlyClose(
  stage: StageChange,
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
      previous && waveOf(manifest) >= wave && isSelected(previous, stage.before) && !isSelected(manifest, stage.after),
  );
  const message = `it may close the connection from ${annotationOf(policy, CONNECTION)} for a moment in wave ${wave}`;
  return server && outage(policy, message, 'first merge argoCd: { pruneLast: true }');
}
