import { CONNECTION, isSyncSupport } from '../../assembly/annotations';
import { annotationOf, nameOf, titleOf } from '../../k8s/manifest';
import { portsBehind } from '../../model/openings';
import { Policies, servicesCalledBy } from '../../model/reach';
import type { BuiltInCheck } from '../check';

/** A pod names a Service of the stage, and NetworkPolicies close every port of it to that pod. */
export const blockedCall: BuiltInCheck = {
  id: 'blocked-call',
  severity: 'warning',
  stage({ model, report }) {
    const policies = new Policies(model);
    for (const { manifest: client } of policies.isEmpty ? [] : model.workloads) {
      // Our hooks have a check of their own.
      for (const service of isSyncSupport(client) ? [] : servicesCalledBy(client, model)) {
        const blockers = portsBehind(service, undefined, model).map(
          (port) =>
            policies.blockerOf(client, 'egress', port.workload, port) ??
            policies.blockerOf(port.workload, 'ingress', client, port),
        );
        const [policy] = blockers;
        if (!policy || !blockers.every(Boolean)) continue;
        const isOurs = annotationOf(policy, CONNECTION) !== undefined;
        const cause = isOurs ? 'isolate' : `${titleOf(policy)} of namespace ${policy.metadata.namespace}`;
        const call = `call use(${nameOf(service)}) on this workload`;
        report(
          client,
          `names ${titleOf(service)}, which ${cause} closes to it; ${isOurs ? call : `open it there, or replace that policy with isolate and ${call}`}`,
        );
      }
    }
  },
};
