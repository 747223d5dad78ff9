import type { KubeObject } from '../k8s/kube-object';
import { builtInKind } from '../kinds';
import { type Health, NOT_OBSERVED, conditionOf, healthy, progressing } from '../kinds/health';
import type { Kind } from '../kinds/kind';
import { runsOnce } from '../kinds/pods';

/**
 * An object's health, or none for a kind that is never awaited. Those include the kinds that go last, whose health may
 * never come, and claims, for which the pods that use them stand.
 */
export function healthOf(
  live: KubeObject,
  { health, readyWhen, goesLast, observedGeneration }: Kind = builtInKind(live),
): Health | undefined {
  if (goesLast) return undefined;
  if (!readyWhen) return health?.(live);
  const condition = conditionOf(live, readyWhen);
  const own = condition?.status === 'True' ? observedGeneration?.(live) : undefined;
  const observed = own ?? condition?.observedGeneration ?? live.status?.observedGeneration ?? Infinity;
  if (!condition || observed < (live.metadata.generation ?? 1)) return NOT_OBSERVED;
  // Operators report False on their way to True, so it is no failure until the time is up.
  return condition.status === 'True'
    ? healthy()
    : progressing(condition.message || `${readyWhen} is ${condition.status}`);
}

export function isStillRunning(live: KubeObject): boolean {
  return runsOnce(live) && !live.metadata.deletionTimestamp && healthOf(live)?.state === 'progressing';
}
