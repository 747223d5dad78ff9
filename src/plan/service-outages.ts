// The requests that fail because a Service changes before its pods and its users do.
import { mapsIn } from '../base/data';
import { nameOf, titleOf, typeOf } from '../k8s/manifest';
import type { Manifest, ServicePort } from '../k8s/types';
import { keepsRunning, portsOf } from '../kinds/pods';
import { backendsOf, hostsNamedBy, servicesAt } from '../model/calls';
import { waveOf } from '../model/hooks';
import type { Reference } from '../model/object-index';
import { type ObjectHazard, outage } from './hazard';
import type { StageChange } from './stage-change';

export function emptiedService(stage: StageChange, service: Manifest, previous: Manifest): ObjectHazard | undefined {
  const selector = stage.after.kindOf(service).selects!(service);
  if (!selector || backendsOf(previous, stage.before).length === 0 || backendsOf(service, stage.before).length > 0)
    return undefined;
  const backends = backendsOf(service, stage.after);
  if (backends.some((workload) => waveOf(workload) < waveOf(service))) return undefined;
  const until = backends[0] ? ` until ${titleOf(backends[0])} has rolled out` : '';
  return outage(
    service,
    `no running pod has the labels of its new selector, so it answers nothing${until}`,
    'start pods with those labels in one commit, and change the selector in the next',
  );
}

/** A Service changes before its pods, its callers and its routes do. */
export function lostPort(stage: StageChange, service: Manifest, previous: Manifest): ObjectHazard | undefined {
  const [was, now] = [previous, service].map(({ spec }) => mapsIn<ServicePort>(spec?.ports)) as [
    ServicePort[],
    ServicePort[],
  ];
  const hazard = (what: string): ObjectHazard =>
    outage(service, what, 'add the new port beside the old one in one commit, and remove the old one in the next');
  const backends = backendsOf(previous, stage.before);
  for (const old of was) {
    const kept = now.find(({ port }) => port === old.port);
    const gone = [old.port, old.name].filter(
      (key) => key !== undefined && !now.some(({ port, name }) => key === port || key === name),
    );
    const leadsThere = ({ type, name, port }: Reference): boolean =>
      type === typeOf(service) && name === nameOf(service) && gone.includes(port);
    const isRouted = (route: Manifest): boolean =>
      route.metadata.namespace === service.metadata.namespace &&
      stage.stays(route) &&
      stage.before.needsOf(route).some(leadsThere);
    const isCalled = (pod: Manifest): boolean =>
      keepsRunning(pod, stage.before) &&
      !backends.includes(pod) &&
      stage.stays(pod) &&
      servicesAt(hostsNamedBy(pod, stage.before), pod.metadata.namespace, stage.before).has(previous);
    const user =
      gone.length === 0
        ? undefined
        : (stage.before.having('addresses').find(isRouted) ??
          (!kept && old === was[0] ? stage.before.manifests.find(isCalled) : undefined));
    if (user) return hazard(`it loses its port ${gone.join(', named ')}, while ${titleOf(user)} still uses that`);
    const [from, to] = [old, kept ?? old].map(({ port, targetPort }) => targetPort || port) as [string, string];
    if (
      from !== to &&
      backends.some((pod) => portsOf(pod, stage.before).has(from) && !portsOf(pod, stage.before).has(to))
    )
      return hazard(`it sends its port ${old.port} to ${to}, which its running pods do not have`);
  }
  return undefined;
}
