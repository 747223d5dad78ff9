import { USES, isForAccess, isSyncSupport } from '../../assembly/annotations';
import { addTo, mapsIn } from '../../base/data';
import { listOf, nameOf, titleOf } from '../../k8s/manifest';
import type { Manifest, ServicePort } from '../../k8s/types';
import { portsWrittenIn, servicesAt } from '../../model/calls';
import { portsBehind } from '../../model/openings';
import { Policies, servicesCalledBy } from '../../model/reach';
import type { BuiltInCheck } from '../check';

/** Finds a pod that names a Service which `isolate` or a NetworkPolicy closes to it. */
export const blockedCall: BuiltInCheck = {
  id: 'blocked-call',
  severity: 'warning',
  stage({ model, report }) {
    const policies = new Policies(model);
    if (policies.isEmpty) return;
    for (const { manifest: client } of model.workloads) {
      // Our hooks have a check of their own.
      if (isSyncSupport(client)) continue;
      const serviceOf = (host: string): Manifest[] => [...servicesAt([host], client.metadata.namespace, model)];
      const written = new Map<Manifest, number[]>();
      for (const [host, ports] of portsWrittenIn(client, model))
        for (const service of serviceOf(host)) for (const port of ports) addTo(written, service, port);
      const used = new Set(listOf(client, USES).flatMap(serviceOf));

      for (const service of servicesCalledBy(client, model)) {
        const blockerOn = (ports: readonly number[]): Manifest | undefined => {
          const blockers = ports
            .flatMap((port) => portsBehind(service, port, model))
            .map(
              (to) =>
                policies.blockerOf(client, 'egress', to.workload, to) ??
                policies.blockerOf(to.workload, 'ingress', client, to),
            );
          return blockers.every(Boolean) ? blockers[0] : undefined;
        };
        // With no port in the text, any that is not for metrics may be meant.
        const likely = mapsIn<ServicePort>(service.spec?.ports).flatMap(({ name, port }) =>
          name?.includes('metrics') ? [] : port,
        );
        const policy = written.has(service)
          ? written
              .get(service)!
              .map((port) => blockerOn([port]))
              .find(Boolean)
          : blockerOn(likely);
        if (policy) report(client, `names ${titleOf(service)}, ${adviceOn(policy, service, used.has(service))}`);
      }
    }
  },
};

function adviceOn(policy: Manifest, service: Manifest, isUsed: boolean): string {
  const call = `call use(${nameOf(service)}) on this workload`;
  if (!isForAccess(policy)) {
    const otherwise = isUsed ? '' : `, or replace that policy with isolate and ${call}`;
    return `which ${titleOf(policy)} of namespace ${policy.metadata.namespace} closes to it; open it there${otherwise}`;
  }
  return isUsed
    ? "but use opens another port of its pods; give use that port's name, or an Endpoint its targetPort"
    : `which isolate closes to it; ${call} or, if no construct of ours makes it, write a NetworkPolicy that lets it in`;
}
