import { addTo } from '../base/data';
import { idOf, titleOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { podsOf } from '../kinds/pods';
import { blocksSuccessor, exclusivesOf } from '../model/fate';
import { isOrdinary, phasesOf, waveOf } from '../model/hooks';
import { ObjectIndex, idOfTarget } from '../model/object-index';
import { pruneWavesOf } from '../model/steps';
import type { ObjectHazard } from './hazard';
import { type Leaving, formerReaders, lostInputOf, outageOf } from './outages';
import { type Effect, objectName } from './report';
import type { Pair, StackState } from './states';

/** When a sync of a stack prunes what has left it, and what can go wrong because of that. */
export function prunesOf({
  before,
  after: stack,
  leaving,
}: Pair<StackState> & { readonly leaving: readonly Leaving[] }): {
  effects: Effect[];
  hazards: ObjectHazard[];
  notes: string[];
  waves: Map<Manifest, number>;
} {
  const left = leaving.map(({ manifest }) => manifest);
  const waves = pruneWavesOf(left, stack.manifests, stack.application);
  const pruned = leaving.flatMap((entry) =>
    entry.action === 'prune' && waves.has(entry.manifest) ? { ...entry, wave: waves.get(entry.manifest)! } : [],
  );
  if (pruned.length === 0) return { effects: [], hazards: [], notes: [], waves };
  const index = new ObjectIndex([...stack.manifests, ...left], stack.stage.kinds);
  const applied = stack.manifests.filter((manifest) => phasesOf(manifest).includes('Sync'));
  const lastWave = applied.reduce((last, manifest) => Math.max(last, waveOf(manifest)), -Infinity);
  const waitsForAll = pruned.some(({ wave }) => wave > lastWave);

  const users = new Map<string, Manifest[]>();
  for (const { manifest } of index.workloads)
    for (const need of index.needsOf(manifest)) addTo(users, idOfTarget(need), manifest);
  const holders = new Map(
    applied.flatMap((manifest) => exclusivesOf(manifest, index).map((held) => [held, manifest] as const)),
  );
  const readers = formerReaders(before, index);
  const hazards = pruned.flatMap((entry): ObjectHazard | ObjectHazard[] => {
    const { manifest, wave } = entry;
    const user =
      index.kindOf(manifest).bindsOnUse &&
      users.get(idOf(manifest))?.find((other) => isOrdinary(other) && (waves.get(other) ?? Infinity) > wave);
    if (user) {
      const message = `it is pruned in wave ${wave}, while ${titleOf(user)} still mounts it, and the sync waits until it is gone`;
      return [{ manifest, type: 'stalled', message, fix: 'stop mounting it in one commit, and remove it in the next' }];
    }
    const held = blocksSuccessor(manifest, index);
    const rival =
      held &&
      exclusivesOf(manifest, index)
        .flatMap((thing) => holders.get(thing) ?? [])
        .find((other) => waveOf(other) < wave);
    if (!rival) return outageOf(entry, stack, index) ?? lostInputOf(entry, readers.get(idOf(manifest)), stack) ?? [];
    const message = `it holds ${held} until wave ${wave}, and ${titleOf(rival)} needs that in wave ${waveOf(rival)}`;
    return [
      {
        manifest,
        type: 'stalled',
        message,
        fix: 'keep its name, or first merge a change that gives it the sync option PruneLast=false',
      },
    ];
  });

  const doubtful: Manifest[] = [];
  for (const manifest of waitsForAll ? applied.filter((other) => waveOf(other) === lastWave) : []) {
    const { stallsIf, needsAddOn, bindsOnUse, isSuspended } = index.kindOf(manifest);
    const never = isSuspended?.(manifest)
      ? 'is paused, and so never healthy'
      : podsOf(manifest, index) && stallsIf?.(manifest);
    if (never) {
      const fix = 'resume it, or prune by hand and then terminate the sync';
      hazards.push({
        manifest,
        type: 'stalled',
        message: `the sync waits for it before it prunes, but it ${never}`,
        fix,
      });
    } else if (
      (needsAddOn?.(manifest) && !stack.stage.entry?.production) ||
      stallsIf?.(manifest) ||
      (bindsOnUse && !users.has(idOf(manifest)))
    )
      doubtful.push(manifest);
  }
  const titles = doubtful.slice(0, 3).map(titleOf).join(', ') + (doubtful.length > 3 ? ' and more' : '');
  const note =
    `the sync stalls before it prunes unless Argo CD finds this healthy: ${titles}. ` +
    'If it never will, first merge argoCd: { pruneLast: false } alone';
  return {
    effects: pruned.map(({ manifest, wave }) => ({
      type: 'prune',
      phase: 'Sync',
      wave,
      ...objectName(manifest),
      reason: wave > lastWave ? 'is pruned, once all else is healthy' : 'is pruned',
    })),
    hazards,
    waves,
    notes: doubtful.length > 0 ? [note] : [],
  };
}
