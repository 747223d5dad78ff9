import { SYNC_OPTIONS, annotate, listOf } from '../assembly/annotations';
import type { StackAssembly } from '../assembly/assembly';
import { withEncodedData } from '../k8s/defaults';
import { titleOf, typeOf } from '../k8s/manifest';
import { podsOf } from '../k8s/pods';
import { UserError } from '../k8s/user-error';
import { ApiError, hasStatus } from './api';
import { changesBetween } from './difference';
import { keepForeignFields } from './foreign-fields';
import type { KubeObject } from './kube-object';
import { refOf } from './objects';
import { DEPLOYED_BY, argoCdMarksOf, fieldsTakenOver, ownersAfter } from './ownership';
import type { Session } from './session';
import { STALL_MS } from './wait';

/** An object as the cluster holds it after a write, and what the write did. */
export interface Applied {
  readonly live: KubeObject;
  readonly status: 'created' | 'configured' | 'unchanged' | 'attached';
}

/** Whether the object, or else its Application, has a sync option turned on. */
export function hasOption(
  manifest: KubeObject,
  stack: StackAssembly,
  option: 'Replace' | 'Force' | 'SkipDryRunOnMissingResource',
): boolean {
  const options: string[] = [
    ...listOf(manifest, SYNC_OPTIONS),
    ...(stack.application?.spec?.syncPolicy?.syncOptions ?? []),
  ];
  return options.find((text) => text.startsWith(`${option}=`)) === `${option}=true`;
}

/** Whether the server refused a write because only a new object can have these values. */
export function isImmutable(error: unknown): boolean {
  return (
    hasStatus(error, 422) &&
    /immutable|updates to .* are forbidden|cannot change roleRef|may not change/.test(error.message)
  );
}

/** What to send for a manifest, given the live object. Throws where the server would silently keep the old value. */
export function prepare(session: Session, stack: StackAssembly, manifest: KubeObject, live?: KubeObject): KubeObject {
  // Server-side apply owns no key that it wrote through `stringData`, and so would never remove one.
  const body = structuredClone(
    typeOf(manifest) === 'Secret' && manifest.stringData ? withEncodedData(manifest) : manifest,
  );
  if (live && staysHeadless(manifest, live)) {
    throw new ApiError(422, `${titleOf(manifest)} is invalid: spec.clusterIP: Invalid value: may not change`);
  }
  const borrowed = live && keepForeignFields(body, live, stack, (message) => session.warn(message));
  annotate(body, DEPLOYED_BY, ownersAfter(session.ownerName(stack.name), live));
  // What we copied must not overwrite a newer value.
  if (live && (borrowed || hasOption(manifest, stack, 'Replace')))
    body.metadata.resourceVersion = live.metadata.resourceVersion;
  return body;
}

function staysHeadless(manifest: KubeObject, live: KubeObject): boolean {
  const { clusterIP, clusterIPs, type } = manifest.spec ?? {};
  const wantsAddress = !clusterIP && !clusterIPs && type !== 'ExternalName';
  return typeOf(manifest) === 'Service' && wantsAddress && live.spec.clusterIP === 'None';
}

/**
 * The field whose strategy leaves `RollingUpdate`, if any. The server's default `rollingUpdate` is nobody's, so no
 * apply can remove it, and the new type may not stand beside it.
 */
export function switchedStrategy({ spec }: KubeObject, live: KubeObject): string | undefined {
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

/** Makes the live object match a manifest. */
export async function applyObject(session: Session, stack: StackAssembly, manifest: KubeObject): Promise<Applied> {
  const { objects } = session;
  for (let attempt = 0; ; attempt++) {
    let before = await objects.get(refOf(manifest));
    if (before?.metadata.deletionTimestamp) {
      await untilGone(session, stack.name, before);
      before = undefined;
    }
    try {
      if (!before) return { live: await objects.apply(prepare(session, stack, manifest)), status: 'created' };
      const ours = await takeOver(session, manifest, await switchStrategy(session, manifest, before));
      const body = prepare(session, stack, manifest, ours);
      const live = await (hasOption(manifest, stack, 'Replace') ? objects.replace(body) : objects.apply(body));
      return { live, status: changesBetween(before, live).length > 0 ? 'configured' : 'unchanged' };
    } catch (error) {
      if (attempt >= 10) throw error;
      if (before && isImmutable(error) && hasOption(manifest, stack, 'Force'))
        await deleteObject(session, stack.name, before);
      else if (hasStatus(error, 409)) await session.api.pause(50 * attempt);
      else throw error;
    }
  }
}

async function takeOver({ objects, options }: Session, manifest: KubeObject, live: KubeObject): Promise<KubeObject> {
  const marks = options.takeOver ? argoCdMarksOf(live, options.stage, manifest) : undefined;
  // Removing a mark changes managedFields, so it comes first.
  const unmarked = marks?.application === undefined ? live : await objects.patch(live, { metadata: marks.removal });
  const managedFields = fieldsTakenOver(unmarked);
  return managedFields ? objects.patch(unmarked, { metadata: { managedFields } }) : unmarked;
}

/** Deletes an object, and waits until it is gone with its pods. */
export async function deleteObject(session: Session, stack: string, live: KubeObject): Promise<void> {
  await session.objects.delete(live, podsOf(live) && typeOf(live) !== 'Pod' ? 'Foreground' : 'Background');
  await untilGone(session, stack, live);
}

export async function untilGone(session: Session, stack: string, doomed: KubeObject): Promise<void> {
  const subject = { stack, object: refOf(doomed) };
  const started = performance.now();
  session.track(subject, 'being deleted');
  for (let attempt = 0; ; attempt++) {
    const live = await session.objects.get(subject.object);
    if (!live || live.metadata.uid !== doomed.metadata.uid) return session.track(subject, undefined);
    const finalizers = live.metadata.finalizers?.filter((name) => name !== 'foregroundDeletion') ?? [];
    const message = finalizers.length > 0 ? `being deleted, held by ${finalizers.join(', ')}` : 'being deleted';
    if (attempt === 5) session.say(subject, 'waiting', message);
    if (!session.options.patient && performance.now() - started > STALL_MS) {
      throw new UserError(`${titleOf(live)}: still ${message} after ten minutes; --timeout sets another limit`);
    }
    await session.api.pause(Math.min(25 * 2 ** attempt, 500));
  }
}
