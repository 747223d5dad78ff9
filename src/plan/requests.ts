// The requests that a sync fails although it prunes nothing too early, and that no order of waves can save.
import { nameOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { keepsRunning, podsOf } from '../kinds/pods';
import { isOrdinary } from '../model/hooks';
import { brokenCall, cutCall, earlyClose } from './call-outages';
import type { ObjectHazard } from './hazard';
import { fallInReplicas, restartWithGap } from './pod-outages';
import type { Effect } from './report';
import { earlySwitch, lastRequests } from './route-outages';
import { emptiedService, lostPort } from './service-outages';
import type { StackChange, StageChange } from './stage-change';

/** `pruneWaves` has the wave in which the stack's sync prunes each object. */
export function hazardsOf(
  stage: StageChange,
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
    const { selects, addresses } = stage.after.kindOf(manifest);
    if (selects)
      return (
        (result === 'updated' &&
          (emptiedService(stage, manifest, previous!) ?? lostPort(stage, manifest, previous!))) ||
        []
      );
    if (addresses) return (result !== 'same' && earlySwitch(stage, manifest)) || [];
    if (!previous || !keepsRunning(manifest, stage.after) || !podsOf(previous, stage.before)) return [];
    const restarts =
      result === 'updated' && restarted.has(`${manifest.kind} ${manifest.metadata.namespace} ${nameOf(manifest)}`);
    return [
      restarts && previous.spec?.replicas !== 0 && restartWithGap(stage, manifest),
      result !== 'created' && fallInReplicas(stage, manifest, previous, change),
      brokenCall(stage, manifest, previous, change, pruneWaves) ??
        ((restarts || result === 'created') && cutCall(stage, manifest, previous, change)),
    ].flatMap((hazard) => hazard || []);
  });
  return [
    ...ofObjects,
    ...[...pruneWaves.keys()].flatMap(
      (old) => lastRequests(stage, old, pruneWaves) ?? earlyClose(stage, old, change, pruneWaves) ?? [],
    ),
  ];
}
