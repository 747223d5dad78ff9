import { randomBytes } from 'node:crypto';
import { TASK_NAME, isCreatedOnce, isSyncSupport, isRecord, partOf } from '../assembly/annotations';
import type { StackAssembly } from '../assembly/assembly';
import { hashOf } from '../base/data';
import { UserError } from '../base/errors';
import { ApiError, ignoring } from '../cluster/api';
import { containerStatusesOf, diagnosePod } from '../cluster/diagnose';
import { refOf } from '../cluster/objects';
import { podsOfJob } from '../cluster/pod-watch';
import type { KubeObject } from '../k8s/kube-object';
import { annotate, annotationOf } from '../k8s/manifest';
import { sidecarsOf } from '../k8s/pods';
import { holdsOthers } from '../kinds/extensions';
import { runsOnce } from '../kinds/pods';
import { applyModeOf } from '../model/applications';
import { healthOf, isStillRunning } from '../model/health';
import { type DeletePolicy, WAVE, deletePoliciesOf, isHook } from '../model/hooks';
import { type Applied, applyObject, deleteObject, isTheirs, refuseTheirs } from './apply';
import { ownersOf } from './ownership';
import type { Session } from './session';
import { untilHealthy } from './wait';

/** On a live hook: a hash of its manifest, by which a later run knows it for the same work. */
const HOOK_HASH = 'cdk8s-stages/hook-hash';

export function hasDeletePolicy(hook: KubeObject, policy: DeletePolicy): boolean {
  return !holdsOthers(hook) && deletePoliciesOf(hook).includes(policy);
}

/** Whether every deploy makes the object anew: a hook, or what `Replace=true,Force=true` marks. */
export function isRemade(manifest: KubeObject, stack: StackAssembly): boolean {
  const { replace, force } = applyModeOf(manifest, stack.application);
  // Running pods may name a gate, which has nothing to run again.
  return (isHook(manifest) && !isRecord(manifest)) || (replace && force);
}

/** Starts an object's work: applies it or, for a hook, runs it again unless it is running already. */
export async function start(session: Session, stack: StackAssembly, manifest: KubeObject): Promise<Applied> {
  if (isRemade(manifest, stack)) return remake(session, stack, manifest);
  // Argo CD never runs a failed on-change Task or install Job again. Here, running `deploy` again is the way to ask for that.
  const task = isRerunOnFailure(manifest) ? await session.objects.get(refOf(manifest)) : undefined;
  if (task) refuseTheirs(session, task);
  if (task && isFailedTask(task)) await deleteObject(session, stack.name, task);
  return applyObject(session, stack, manifest);
}

const isRerunOnFailure = (job: KubeObject): boolean => partOf(job) === 'task' || isCreatedOnce(job);

export function isFailedTask(live: KubeObject): boolean {
  return isRerunOnFailure(live) && runsOnce(live) && healthOf(live)?.state === 'degraded';
}

async function remake(session: Session, stack: StackAssembly, manifest: KubeObject): Promise<Applied> {
  const hook = structuredClone(manifest);
  const { name, generateName = '', annotations } = manifest.metadata;
  const hash = hashOf(
    { ...manifest, metadata: { ...manifest.metadata, annotations: { ...annotations, [WAVE]: undefined } } },
    16,
  );
  annotate(hook, HOOK_HASH, hash);
  // We make up the name ourselves, so that a request that is sent twice cannot start two.
  hook.metadata.name ??= `${generateName.slice(0, 55)}${randomBytes(4).toString('hex')}`;

  for (const live of await session.objects.find(refOf(manifest))) {
    const isOurs = ownersOf(live).includes(session.ownerName(stack.name)) && !isTheirs(session, live);
    if (name === undefined && !isOurs) continue;
    refuseTheirs(session, live);
    const running = isStillRunning(live);
    const stuck = running && (await isStuck(session, live));
    if (running && !stuck) {
      if (annotationOf(live, HOOK_HASH) === hash) return { live, status: 'attached' };
      // Our own hooks only watch. A user's may be half way through a migration.
      if (!isSyncSupport(live)) await awaitEarlierVersion(session, stack.name, live);
    }
    const ended = healthOf(live)?.state === 'degraded' ? 'HookFailed' : 'HookSucceeded';
    // A Job cannot be edited, so an edited hook needs a new one whatever its policy.
    const edited = runsOnce(live) && annotationOf(live, HOOK_HASH) !== hash;
    const inTheWay =
      name !== undefined && (running || edited || !isHook(manifest) || hasDeletePolicy(manifest, 'BeforeHookCreation'));
    // A run that was killed had no chance to follow the other policies.
    if (stuck || inTheWay || (runsOnce(live) && hasDeletePolicy(manifest, ended)))
      await deleteObject(session, stack.name, live);
  }
  if (runsOnce(hook)) session.track({ stack: stack.name, object: refOf(hook) }, 'starting');
  try {
    return await applyObject(session, stack, hook);
  } finally {
    if (!session.api.closed) session.track({ stack: stack.name, object: refOf(hook) }, undefined);
  }
}

/** Whether a hook has pods that cannot start and none that runs, so that to replace it cuts no work short. */
async function isStuck(session: Session, live: KubeObject): Promise<boolean> {
  const pods = live.kind === 'Job' ? await podsOfJob(session, live).catch(ignoring(403)) : [live];
  if (!pods) return false;
  // With no pod after a minute, the Job's pods are being refused.
  if (pods.length === 0)
    return !live.status?.failed && session.api.now() - Date.parse(live.metadata.creationTimestamp!) > 60_000;
  return !pods.some(isDoingWork) && pods.some((pod) => diagnosePod(pod, session.api.now()).length > 0);
}

/** A sidecar runs for as long as its pod is there, and does none of the work. */
function isDoingWork(pod: KubeObject): boolean {
  const sidecars = sidecarsOf(pod.spec);
  return containerStatusesOf(pod).some(
    ({ name, state }) => state?.running && !sidecars.some((sidecar) => sidecar.name === name),
  );
}

/** Waits for Jobs that are earlier versions of these Tasks under another name, so that two never run at once. */
export async function awaitEarlierTasks(
  session: Session,
  stack: string,
  tasks: readonly KubeObject[],
  old: readonly KubeObject[],
): Promise<void> {
  const taskOf = (job: KubeObject): string => `${job.metadata.namespace}/${annotationOf(job, TASK_NAME)}`;
  const due = new Set(tasks.filter((manifest) => partOf(manifest) === 'task').map(taskOf));
  for (const job of old.filter((job) => isStillRunning(job) && due.has(taskOf(job)))) {
    const live = await session.objects.get(refOf(job));
    if (!live || !isStillRunning(live)) continue;
    await ((await isStuck(session, live))
      ? deleteObject(session, stack, live)
      : awaitEarlierVersion(session, stack, live));
  }
}

/** Waits until an earlier version of a hook has succeeded or failed. */
async function awaitEarlierVersion(session: Session, stack: string, live: KubeObject): Promise<void> {
  const subject = { stack, object: refOf(live) };
  session.say(subject, 'attached', 'an earlier version is running; the new one starts when it ends');
  try {
    await untilHealthy(session, stack, live);
  } catch (error) {
    const now = await session.objects.get(refOf(live));
    if (!(error instanceof UserError) || error instanceof ApiError || (now && isStillRunning(now))) throw error;
  }
}
