// The requests that fail while a host passes from one route to another.
import { nameOf, titleOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { backendsOf, servicesBehind } from '../model/calls';
import { waveOf } from '../model/hooks';
import { type ObjectHazard, outage } from './hazard';
import type { StageChange } from './stage-change';

/** A controller may prefer the older of two routes, and Argo CD deletes all of a wave at once. */
export function lastRequests(
  stage: StageChange,
  route: Manifest,
  pruneWaves: ReadonlyMap<Manifest, number>,
): ObjectHazard | undefined {
  const heir = stage.heirOf(route);
  if (!heir || pruneWaves.get(route)! <= waveOf(heir.manifest)) return undefined;
  const [services, wave] = [servicesBehind(route, stage.before), pruneWaves.get(route)!];
  const workload = services.flatMap((old) => backendsOf(old, stage.before)).find((old) => pruneWaves.get(old)! < wave);
  const service = services.find((old) => pruneWaves.get(old) === wave);
  const loss = workload
    ? `${titleOf(workload)} goes before that, in wave ${pruneWaves.get(workload)}`
    : service && `${titleOf(service)} may go a moment earlier`;
  const message = loss && `it may have its host until it is pruned, and ${loss}`;
  return message
    ? outage(route, message, `keep its name, with name: '${nameOf(route)}' in expose, so that it is edited in place`)
    : undefined;
}

export function earlySwitch(stage: StageChange, route: Manifest): ObjectHazard | undefined {
  const backends = servicesBehind(route, stage.after).flatMap((service) => backendsOf(service, stage.after));
  const early = backends.find((workload) => stage.isNew(workload) && waveOf(workload) >= waveOf(route));
  if (!early || !backends.every((workload) => stage.isNew(workload))) return undefined;
  const hosts = stage.hostsOf(route);
  const host = stage.before
    .having('addresses')
    .flatMap((old) => stage.hostsOf(old))
    .find((live) => hosts.includes(live));
  return host
    ? outage(
        route,
        `it takes ${host} before ${titleOf(early)} is ready`,
        'add the workload in one commit, and move the host in the next',
      )
    : undefined;
}
