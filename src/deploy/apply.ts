import type { StackAssembly } from '../assembly/assembly';
import { UserError } from '../base/errors';
import { ApiError, hasStatus } from '../cluster/api';
import { STALL_MS } from '../cluster/client';
import { refOf } from '../cluster/objects';
import { withEncodedData } from '../k8s/defaults';
import type { KubeObject } from '../k8s/kube-object';
import { annotate, annotationOf, titleOf, typeOf } from '../k8s/manifest';
import { podsOf } from '../kinds/pods';
import { applyModeOf } from '../model/applications';
import { changesBetween, withoutStaleFields } from './difference';
import { keepForeignFields } from './foreign-fields';
import { DEPLOYED_BY, REPOSITORY, fieldsTakenOver, managersOf, ownersAfter } from './ownership';
import { isImmutable } from './refusals';
import { describeRepository } from './repository';
import type { Session } from './session';

/** An object as the cluster holds it after a write, and what the write did. */
export interface Applied {
  readonly live: KubeObject;
  readonly status: 'created' | 'configured' | 'unchanged' | 'attached';
}

/** What to send for a manifest, given the live object. Throws where the server would silently keep the old value. */
function prepare(session: Session, stack: StackAssembly, manifest: KubeObject, live?: KubeObject): KubeObject {
  // Server-side apply owns no key that it wrote through `stringData`, and so would never remove one.
  const body = structuredClone(
    typeOf(manifest) === 'Secret' && manifest.stringData ? withEncodedData(manifest) : manifest,
  );
  if (live && staysHeadless(manifest, live)) {
    throw new ApiError(422, `${titleOf(manifest)} is invalid: spec.clusterIP: Invalid value: may not change`);
  }
  const copied =
    live && keepForeignFields(body, live, { stack, model: session.model }, (message) => session.warn(message));
  const shared = live && !isTheirs(session, live) ? live : undefined;
  annotate(body, DEPLOYED_BY, ownersAfter(session.ownerName(stack.name), shared));
  annotate(body, REPOSITORY, session.options.repository.id);
  // What we copied must not overwrite a newer value.
  if (live && (copied || applyModeOf(manifest, stack.application).replace))
    body.metadata.resourceVersion = live.metadata.resourceVersion;
  return body;
}

/** Whether the object itself says that another repository deployed it. */
export function isTheirs({ options }: Session, live: KubeObject): boolean {
  return options.repository.isOther(annotationOf(live, REPOSITORY));
}

/** For an object that another repository has deployed since the preflight. */
export function refuseTheirs(session: Session, live: KubeObject): void {
  if (session.options.takeOver || !isTheirs(session, live)) return;
  const other = describeRepository(annotationOf(live, REPOSITORY));
  throw new UserError(`${titleOf(live)}: ${other} has deployed it meanwhile; rename one of the two`);
}

function staysHeadless(manifest: KubeObject, live: KubeObject): boolean {
  const { clusterIP, clusterIPs, type } = manifest.spec ?? {};
  const wantsAddress = !clusterIP && !clusterIPs && type !== 'ExternalName';
  return typeOf(manifest) === 'Service' && wantsAddress && live.spec.clusterIP === 'None';
}

/**
 * The field whose strategy leaves `RollingUpdate`, if any. No manager owns the server's default `rollingUpdate`,
 * so no apply can remove it, and the server refuses the new type while it is there.
 */
function switchedStrategy({ spec }: KubeObject, live: KubeObject): string | undefined {
  return ['strategy', 'updateStrategy'].find(
    (field) =>
      ['Recreate', 'OnDelete'].includes(spec?.[field]?.type) &&
      !spec[field].rollingUpdate &&
      live.spec?.[field]?.rollingUpdate,
  );
}

async function switchStrategy({ objects }: Session, manifest: KubeObject, live: KubeObject): Promise<KubeObject> {
  const field = switchedStrategy(manifest, live);
  return field
    ? objects.patch(live, { spec: { [field]: { type: manifest.spec[field].type, rollingUpdate: null } } })
    : live;
}

/** What `applyObject` would make of an object, by the server's dry run. */
export async function tryOut(
  session: Session,
  stack: StackAssembly,
  manifest: KubeObject,
  live?: KubeObject,
): Promise<KubeObject> {
  const body = prepare(session, stack, manifest, live);
  delete body.metadata.resourceVersion;
  const replaces = live && applyModeOf(manifest, stack.application).replace;
  if (replaces) body.metadata.resourceVersion = (await session.objects.get(refOf(live)))?.metadata.resourceVersion;
  // A deploy switches the strategy in a request of its own, which a dry run cannot build on.
  const strategy = live && switchedStrategy(manifest, live);
  if (strategy) body.spec[strategy] = live.spec[strategy];
  const result = await session.objects[replaces ? 'replace' : 'apply'](body, { dryRun: true });
  if (strategy) result.spec[strategy] = manifest.spec[strategy];
  return live ? withoutStaleFields(result, live, body) : result;
}

/** Makes the live object match a manifest. */
export async function applyObject(session: Session, stack: StackAssembly, manifest: KubeObject): Promise<Applied> {
  const { objects } = session;
  const { replace, force } = applyModeOf(manifest, stack.application);
  for (let attempt = 0; ; attempt++) {
    let before = await objects.get(refOf(manifest));
    if (before?.metadata.deletionTimestamp) {
      await untilGone(session, stack.name, before);
      before = undefined;
    }
    if (before) refuseTheirs(session, before);
    try {
      if (!before) return { live: await objects.apply(prepare(session, stack, manifest)), status: 'created' };
      const ours = await takeOver(session, manifest, await switchStrategy(session, manifest, before));
      const body = prepare(session, stack, manifest, ours);
      const live = await (replace ? objects.replace(body) : objects.apply(body));
      return { live, status: changesBetween(before, live).length > 0 ? 'configured' : 'unchanged' };
    } catch (error) {
      if (attempt >= 10) throw error;
      if (before && isImmutable(error) && force) await deleteObject(session, stack.name, before);
      else if (hasStatus(error, 409)) await session.api.pause(50 * attempt);
      else throw error;
    }
  }
}

async function takeOver({ objects, options }: Session, manifest: KubeObject, live: KubeObject): Promise<KubeObject> {
  // Removing a mark changes managedFields, so it comes first.
  let unmarked = live;
  for (const { removal } of options.takeOver ? managersOf(live, options.stage, manifest) : []) {
    unmarked = await objects.patch(unmarked, { metadata: removal });
  }
  const managedFields = fieldsTakenOver(unmarked);
  return managedFields ? objects.patch(unmarked, { metadata: { managedFields } }) : unmarked;
}

/** Deletes an object, and waits until it is gone with its pods. */
export async function deleteObject(session: Session, stack: string, live: KubeObject): Promise<void> {
  await session.objects.delete(
    live,
    podsOf(live, session.model) && typeOf(live) !== 'Pod' ? 'Foreground' : 'Background',
  );
  await untilGone(session, stack, live);
}

export async function deleteAndReport(session: Session, stack: string, live: KubeObject): Promise<void> {
  await deleteObject(session, stack, live);
  session.say({ stack, object: refOf(live) }, 'deleted');
}

export async function untilGone(session: Session, stack: string, deleted: KubeObject): Promise<void> {
  const subject = { stack, object: refOf(deleted) };
  const started = performance.now();
  session.track(subject, 'being deleted');
  for (let attempt = 0; ; attempt++) {
    const live = await session.objects.get(subject.object);
    if (!live || live.metadata.uid !== deleted.metadata.uid) return session.track(subject, undefined);
    const finalizers = live.metadata.finalizers?.filter((name) => name !== 'foregroundDeletion') ?? [];
    const message = finalizers.length > 0 ? `being deleted, held by ${finalizers.join(', ')}` : 'being deleted';
    if (attempt === 5) session.say(subject, 'waiting', message);
    if (!session.options.hasTimeout && performance.now() - started > STALL_MS) {
      throw new UserError(`${titleOf(live)}: still ${message} after ten minutes; --timeout sets another limit`);
    }
    await session.api.pause(Math.min(25 * 2 ** attempt, 500));
  }
}
