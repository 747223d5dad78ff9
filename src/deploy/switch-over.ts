import type { StackAssembly } from '../assembly/assembly';
import { UserError } from '../base/errors';
import { groupBy } from '../base/group-by';
import { ignoring } from '../cluster/api';
import { STALL_MS } from '../cluster/client';
import { refOf } from '../cluster/objects';
import type { KubeObject } from '../k8s/kube-object';
import { titleOf } from '../k8s/manifest';
import { matches } from '../k8s/selectors';
import type { Manifest } from '../k8s/types';
import type { Kinds } from '../kinds/kind';
import { surges } from '../kinds/pods';
import { Session } from './session';

const POLL_MS = 500;

/** Whether a controller has taken up an Ingress, a Route or a Gateway's route. */
const isServed = ({ status }: KubeObject): boolean =>
  [status?.loadBalancer?.ingress, status?.ingress, status?.parents].some((list) => list?.length > 0);

/** Waits until no request goes to these old objects: their hosts have new routes, and their callers' old pods have ended. */
export async function untilSwitchedOver(
  session: Session,
  stack: StackAssembly,
  old: readonly KubeObject[],
): Promise<void> {
  const { objects, api, model } = session;
  const hostsOf = (route: Manifest): string[] => (model.kindOf(route).addresses?.(route) ?? []).map(({ host }) => host);
  const started = performance.now();
  const hosts = old.filter(isServed).flatMap(hostsOf);
  for (const route of stack.manifests.filter((manifest) => hostsOf(manifest).some((host) => hosts.includes(host)))) {
    for (let tries = 0; !isServed((await objects.get(refOf(route))) ?? route); tries++, await api.pause(POLL_MS)) {
      if (tries === 0)
        session.say(
          { stack: stack.name, object: refOf(route) },
          'waiting',
          'for a controller, before the old route goes',
        );
      if (!session.options.hasTimeout && performance.now() - started > STALL_MS) {
        throw new UserError(
          `${titleOf(route)}: no controller has taken it up in ten minutes, so nothing was pruned; check its class or Gateway`,
        );
      }
    }
  }

  if (!old.some((live) => model.kindOf(live).selects)) return;
  // A pod's deletionTimestamp is the end of its grace period.
  const isStopping = ({ metadata }: KubeObject): boolean => Date.parse(metadata.deletionTimestamp ?? '') > api.now();
  for (const [namespace, deployments] of groupBy(
    stack.manifests.filter((manifest) => surges(manifest, model)),
    ({ metadata }) => metadata.namespace,
  )) {
    const pods = { apiVersion: 'v1', kind: 'Pod', namespace };
    const isOwn = (pod: KubeObject): boolean =>
      deployments.some(({ spec }) => matches(spec.selector, pod.metadata.labels));
    while ((await objects.list(pods).catch(ignoring(403)))?.items.some((pod) => isOwn(pod) && isStopping(pod)))
      await api.pause(POLL_MS);
  }
}

/** Whether a route can stay until its successor serves. With no class, its controller may be one that refuses that. */
export function mayShareHosts(route: Manifest, kinds: Kinds): boolean {
  return (
    kinds
      .kindOf(route)
      .addresses?.(route)
      .every(({ controller, exclusive }) => controller && !exclusive) ?? false
  );
}
