import { isHook } from '../assembly/annotations';
import type { StackAssembly } from '../assembly/assembly';
import type { FieldChange } from '../k8s/diff';
import { idOf, titleOf } from '../k8s/manifest';
import { ApiError, hasStatus } from './api';
import { hasOption, isImmutable, prepare, switchedStrategy } from './apply';
import { changesBetween, withoutStaleFields } from './difference';
import { isFailedTask, isRemade } from './hooks';
import type { KubeObject } from './kube-object';
import { type Leftover, inReverseWaves, spare } from './leftovers';
import { refOf } from './objects';
import { fieldsTakenOver } from './ownership';
import { type Preflight, describeImmutable } from './preflight';
import type { Session } from './session';
import { type Step, batchesOf } from './steps';

interface Outcome {
  readonly action: 'create' | 'update' | 'recreate' | 'run';
  readonly changes?: FieldChange[];
}

/** Shows what applying these waves would change, by the server's own dry run. Refusals go to the preflight. */
export async function showChanges(preflight: Preflight, stack: StackAssembly, steps: readonly Step[]): Promise<void> {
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
  await spare(session, leftovers);
}

async function outcomeOf(
  preflight: Preflight,
  stack: StackAssembly,
  manifest: KubeObject,
): Promise<Outcome | undefined> {
  const { session } = preflight;
  if (preflight.untouchable.has(idOf(manifest))) return undefined;
  const live = preflight.live.get(manifest);
  const fallback: Outcome = { action: isHook(manifest) ? 'run' : !live ? 'create' : 'recreate' };
  // The server cannot try out an object whose namespace or kind is yet to come, nor a new one over an old.
  if (!preflight.live.has(manifest) || (live && isRemade(manifest, stack))) return fallback;
  if (live && isFailedTask(live)) return { action: 'run' };

  try {
    const body = prepare(session, stack, manifest, live);
    delete body.metadata.resourceVersion;
    const replaces = live && hasOption(manifest, stack, 'Replace');
    if (replaces) body.metadata.resourceVersion = (await session.objects.get(refOf(live)))?.metadata.resourceVersion;
    // A deploy switches the strategy in a request of its own, which a dry run cannot build on.
    const strategy = live && switchedStrategy(manifest, live);
    if (strategy) body.spec[strategy] = live.spec[strategy];
    const result = await session.objects[replaces ? 'replace' : 'apply'](body, { dryRun: true });
    if (!live) return fallback;
    if (strategy) result.spec[strategy] = manifest.spec[strategy];
    const changes = changesBetween(live, withoutStaleFields(result, live, body));
    return changes.length > 0 ? { action: 'update', changes } : undefined;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (isImmutable(error) && hasOption(manifest, stack, 'Force')) return fallback;
    const message = isImmutable(error) ? describeImmutable(manifest, error) : `${titleOf(manifest)}: ${error.message}`;
    // It may only lack a Role or an account that an earlier object brings, or clash with a field that a deploy removes.
    if (hasStatus(error, 403, 404) || (live && fieldsTakenOver(live) && !isImmutable(error)))
      session.warn(`could not be tried out: ${message}`);
    else preflight.add(message);
    return live ? { action: 'update' } : fallback;
  }
}
