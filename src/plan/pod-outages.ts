// The requests that fail because a workload has too few pods for a while.
import { plural } from '../base/text';
import { titleOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { backendsOf } from '../model/calls';
import { ignoresReplicas } from '../model/ignore-rules';
import { stopsFirst } from '../model/rollout';
import { type ObjectHazard, outage } from './hazard';
import type { StackChange, StageChange } from './stage-change';

export function restartWithGap(stage: StageChange, workload: Manifest): ObjectHazard | undefined {
  if (!stopsFirst(workload, stage.after.replicasOf(workload).min)) return undefined;
  const service = stage.after.having('selects').find((other) => backendsOf(other, stage.after).includes(workload));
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
export function fallInReplicas(
  stage: StageChange,
  workload: Manifest,
  previous: Manifest,
  { before, after }: StackChange,
): ObjectHazard | undefined {
  const [was, now]: (number | undefined)[] = [previous.spec?.replicas, workload.spec?.replicas];
  const [wasScaled, isScaled] = [
    ignoresReplicas(before.application, previous),
    ignoresReplicas(after.application, workload),
  ];
  // Without Applications, `deploy` keeps what an autoscaler has set.
  if (now === 0 || (wasScaled && isScaled) || (!after.application && stage.after.scalerOf(workload))) return undefined;
  const fall = (from: unknown, fix: string): ObjectHazard =>
    outage(workload, `it can fall from ${from} to ${plural(now ?? 1, 'pod')}`, fix);
  if (isScaled && was === undefined && now !== undefined && stage.before.scalerOf(previous)) {
    return fall(
      'what its autoscaler has set',
      'first merge this with replicas: null, so that its Application ignores the count, and then remove that',
    );
  }
  const least = stage.before.scalerOf(previous) ? stage.before.replicasOf(previous).min : (was ?? 1);
  const isUnasked = now === undefined ? was !== undefined : wasScaled !== isScaled && (isScaled || now === 1);
  return isUnasked && (now ?? 1) < least
    ? fall(least, `write replicas: ${least}, and lower it in a later commit if that is meant`)
    : undefined;
}
