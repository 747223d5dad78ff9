// What stops serving because a sync prunes something too early.
import { addTo, cached } from '../base/data';
import { idOf, nameOf, titleOf, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { podNeedsOf, runsOnce } from '../kinds/pods';
import { blocksSuccessor } from '../model/fate';
import { isOrdinary, phasesOf, waveOf } from '../model/hooks';
import { ObjectIndex, isRequired } from '../model/object-index';
import type { Removal } from './fates';
import type { ObjectHazard } from './hazard';
import type { Placed } from './renames';
import type { StackState } from './states';

/** A live object that its Application no longer lists. */
export interface Leaving {
  readonly manifest: Manifest;
  readonly action: Removal['action'];
  /** What takes its place under another name. */
  readonly successor?: Placed;
}

const PRUNE_LAST_FIRST =
  'first merge argoCd: { pruneLast: true } alone, if all of the stack turns healthy on its cluster';

/** A workload or an address that goes before its successor can serve. */
export function outageOf(
  { manifest, successor, wave }: Leaving & { wave: number },
  stack: StackState,
  index: ObjectIndex,
): ObjectHazard | undefined {
  const { runs, addresses } = index.kindOf(manifest);
  const lost =
    runs === 'rolled' || runs === 'always' ? 'no pod runs' : addresses?.(manifest).length && 'nothing serves its host';
  if (!successor || !lost) return undefined;
  const until = `${lost} until ${titleOf(successor.manifest)} is ready`;
  const inTwoSteps = 'add the new one in one commit, and remove this one in the next';
  if (successor.stack !== stack) {
    return {
      manifest,
      type: 'outage',
      message: `it may be pruned before stack ${successor.stack.name} syncs, and then ${until}`,
      fix: inTwoSteps,
    };
  }
  if (wave > waveOf(successor.manifest)) return undefined;
  const held = blocksSuccessor(manifest, index);
  const gate = gateOf(stack, wave, successor.manifest);
  return {
    manifest,
    type: 'outage',
    message: `it is pruned in wave ${wave}, and ${until}${gate ? `, which is never if ${titleOf(gate)} fails` : ''}`,
    fix: held
      ? `keep its name${addresses ? `, with name: '${nameOf(manifest)}' in expose` : ''}: it has ${held}, so it must go first`
      : `${PRUNE_LAST_FIRST}; or ${inTwoSteps}`,
  };
}

const syncJobs = new WeakMap<StackState, Manifest[]>();

/** A Job that may fail after a prune in this wave, and so keep the sync from ever reaching the object. */
function gateOf(stack: StackState, wave: number, later: Manifest): Manifest | undefined {
  const jobs = cached(syncJobs, stack, () =>
    stack.manifests.filter((job) => runsOnce(job) && phasesOf(job).includes('Sync')),
  );
  const end = waveOf(later);
  return jobs.find((job) => waveOf(job) >= wave && waveOf(job) < end);
}

/** By an object's id, the workloads whose present pods cannot start without it, and whose new pods can. */
export function formerReaders(before: StackState, after: ObjectIndex): Map<string, Manifest[]> {
  const index = new ObjectIndex(before.manifests, before.stage.kinds);
  const inputsOf = (workload: Manifest): Manifest[] =>
    index
      .resolve(workload, podNeedsOf(workload, index))
      .flatMap((need) => (isRequired(need) ? index.providersOf(need) : []));
  const readers = new Map<string, Manifest[]>();
  for (const { manifest: old } of index.workloads) {
    const now = after.find(typeOf(old), old.metadata.namespace, nameOf(old));
    if (!now || runsOnce(now) || !isOrdinary(now)) continue;
    const kept = inputsOf(now);
    for (const input of inputsOf(old)) if (!kept.includes(input)) addTo(readers, idOf(input), now);
  }
  return readers;
}

/** What running pods read, if it goes while a Job can still keep them from being replaced. */
export function lostInputOf(
  { manifest, wave }: Leaving & { wave: number },
  readers: readonly Manifest[] | undefined,
  stack: StackState,
): ObjectHazard | undefined {
  for (const reader of readers ?? []) {
    const gate = gateOf(stack, wave, reader);
    if (!gate) continue;
    return {
      manifest,
      type: 'outage',
      message:
        `it is pruned in wave ${wave}, and no pod of ${titleOf(reader)} can start or restart until wave ` +
        `${waveOf(reader)}, which is never if ${titleOf(gate)} fails`,
      fix: `${PRUNE_LAST_FIRST}; or stop using it in one commit, and remove it in the next`,
    };
  }
  return undefined;
}
