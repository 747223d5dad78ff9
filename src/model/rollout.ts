import type { Manifest } from '../k8s/types';

/** A number of pods, or a percentage of `total` as a number. None if the value is neither. */
export function podCount(value: unknown, total: number, round: (share: number) => number): number | undefined {
  if (typeof value === 'number') return value;
  return typeof value === 'string' && /^\d+%$/.test(value) ? round((parseInt(value) * total) / 100) : undefined;
}

/** Whether a rollout starts a new pod before it stops any old one, and so stalls for good if that pod cannot run. */
export function mustSurge(workload: Manifest, replicas: number): boolean {
  if (workload.kind !== 'Deployment' || replicas < 1) return false;
  const { type = 'RollingUpdate', rollingUpdate } = workload.spec.strategy ?? {};
  if (type !== 'RollingUpdate') return false;
  const surge = podCount(rollingUpdate?.maxSurge ?? '25%', replicas, Math.ceil);
  return surge !== 0 && podCount(rollingUpdate?.maxUnavailable ?? '25%', replicas, Math.floor) === 0;
}

/** The way out for a rollout that has no room for one more pod. */
export const STOP_FIRST = 'a strategy with maxSurge 0 and maxUnavailable 1';

/** Whether a rollout stops the last old pod before a new one is ready. */
export function stopsFirst({ kind, spec }: Manifest, replicas: number): boolean {
  if (kind === 'StatefulSet') return replicas === 1;
  const { type, rollingUpdate } = spec?.strategy ?? {};
  return (
    type === 'Recreate' || (podCount(rollingUpdate?.maxUnavailable, replicas, Math.floor) ?? 0) >= Math.max(replicas, 1)
  );
}
