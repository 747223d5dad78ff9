import type { StackAssembly } from '../assembly/assembly';
import { ApiError, hasStatus } from '../cluster/api';
import { refOf } from '../cluster/objects';
import type { FieldChange } from '../k8s/diff';
import type { KubeObject } from '../k8s/kube-object';
import { idOf } from '../k8s/manifest';
import { applyModeOf } from '../model/applications';
import { isHook } from '../model/hooks';
import { type SyncStep, batchesOf } from '../model/steps';
import { tryOut } from './apply';
import { changesBetween } from './difference';
import { isFailedTask, isRemade } from './hooks';
import { type Leftover, inReverseWaves, keepLeftovers } from './leftovers';
import { fieldsTakenOver } from './ownership';
import type { Preflight } from './preflight';
import { describeRefusal, isCertain, isImmutable } from './refusals';
import type { Session } from './session';

interface Outcome {
  readonly action: 'create' | 'update' | 'recreate' | 'run';
  readonly changes?: FieldChange[];
}

/** Shows what applying these waves would change, by the server's own dry run. Refusals go to the preflight. */
export async function showChanges(
  preflight: Preflight,
  stack: StackAssembly,
  steps: readonly SyncStep[],
): Promise<void> {
  const { session } = preflight;
  const manifests = steps.flatMap((step) => batchesOf(step.manifests).flat());
  const outcomes = await Promise.all(manifests.map((manifest) => outcomeOf(preflight, stack, manifest)));
  manifests.forEach((manifest, index) => {
    const subject = { stack: stack.name, object: refOf(manifest) };
    const outcome = outcomes[index];
    if (outcome) session.reporter.emit({ type: 'diff', ...subject, changes: [], ...outcome });
    else session.say(subject, 'unchanged');
  });
}

export async function showDeletions(session: Session, leftovers: readonly Leftover[]): Promise<void> {
  for (const { stack, live } of inReverseWaves(leftovers).flatMap(([, wave]) => wave)) {
    session.reporter.emit({ type: 'diff', stack, object: refOf(live), action: 'delete', changes: [] });
  }
  await keepLeftovers(session, leftovers);
}

async function outcomeOf(
  preflight: Preflight,
  stack: StackAssembly,
  manifest: KubeObject,
): Promise<Outcome | undefined> {
  const { session } = preflight;
  if (preflight.leftAlone.has(idOf(manifest))) return undefined;
  const live = preflight.live.get(manifest);
  const fallback: Outcome = { action: isHook(manifest) ? 'run' : !live ? 'create' : 'recreate' };
  // The server cannot try out an object whose namespace or kind is yet to come, nor a new one over an old.
  if (!preflight.live.has(manifest) || (live && isRemade(manifest, stack))) return fallback;
  if (live && isFailedTask(live)) return { action: 'run' };

  try {
    const result = await tryOut(session, stack, manifest, live);
    if (!live) return fallback;
    const changes = changesBetween(live, result);
    return changes.length > 0 ? { action: 'update', changes } : undefined;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (isImmutable(error) && applyModeOf(manifest, stack.application).force) return fallback;
    const message = describeRefusal(manifest, error);
    // It may only lack a Role or an account that an earlier object brings, or clash with a field that a deploy removes.
    const mayPass = hasStatus(error, 403, 404) || (live && fieldsTakenOver(live));
    if (mayPass && !isCertain(error, session.options.stage, manifest, live))
      session.warn(`could not be tried out: ${message}`);
    else preflight.add(message);
    return live ? { action: 'update' } : fallback;
  }
}
