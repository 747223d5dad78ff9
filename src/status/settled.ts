// The verdict on a stack whose content Argo CD has, and which is in no sync.
import { partOf } from '../assembly/annotations';
import type { StackAssembly } from '../assembly/assembly';
import { mapsIn } from '../base/data';
import { plural } from '../base/text';
import type { ObjectCause } from '../cluster/events';
import type { KubeObject } from '../k8s/kube-object';
import { typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { automationOf } from '../model/applications';
import { SYNC_PHASES, isHook, phasesOf } from '../model/hooks';
import { type ResourceEntry, conditionsOf, lastFullSyncOf, operationOf, refOfEntry, revisionOf } from './application';
import { type Content, unknownRevision } from './content';
import { fixFor } from './fixes';
import { SyncReading, doubtAbout } from './sync';
import { type Verdict, short } from './verdict';
import type { Workloads } from './workloads';

/** A new autoscaler is degraded until it has metrics, and a fixed Deployment until its rollout first moves. */
const DEGRADED_MS = 90_000;

export interface Evidence {
  readonly stack: StackAssembly;
  readonly live: KubeObject;
  readonly content: Content;
  readonly workloads: Workloads;
}

const isSyncHook = (manifest: Manifest): boolean =>
  isHook(manifest) && SYNC_PHASES.some((phase) => phasesOf(manifest).includes(phase));

export async function judgeSettled(evidence: Evidence): Promise<Verdict> {
  const { stack, live, content, workloads } = evidence;
  const { sync, health, reconciledAt } = live.status;
  const [operation, revision] = [operationOf(live), revisionOf(live)];
  const isSynced = sync.status === 'Synced';
  const failure = operation?.phase === 'failed' && new SyncReading(stack, operation, workloads);
  if (failure && operation.revision === revision) return failure.failed();

  const isStale = Date.parse(reconciledAt) < Date.parse(operation?.finishedAt ?? '');
  if (isStale && !(isSynced && operation?.revision === revision))
    return { state: 'syncing', message: 'a sync has ended, and Argo CD has yet to compare its result' };
  if (!isSynced) return outOfSync(evidence);

  // With nothing out of sync, Argo CD does not try again. So the failure stands, unless its commit has been undone.
  if (failure && operation.revision) {
    const isOurs = await content.isAt(operation.revision);
    if (isOurs === undefined) return unknownRevision(operation.revision);
    if (isOurs) return failure.failed();
  }
  const unrun = await whyHooksHaveNotRun(evidence);
  if (unrun) return failure && unrun.state === 'hooks-not-run' ? failure.failed() : unrun;
  return health?.status === 'Healthy' ? { state: 'ready', message: 'synced and healthy' } : unhealthy(evidence);
}

/** Argo CD does not compare hooks, so Synced does not say that they have run. */
async function whyHooksHaveNotRun({ stack, live, content }: Evidence): Promise<Verdict | undefined> {
  const hooks = stack.manifests.filter(isSyncHook);
  const [operation, lastFull] = [operationOf(live), lastFullSyncOf(live)];
  const wasFull = operation?.phase === 'succeeded' && !operation.isPartial;
  // The stack's digest covers the hooks that we make, and nothing has been applied since they passed.
  if (hooks.length === 0 || (wasFull && hooks.every(partOf))) return undefined;
  if (lastFull) {
    const differences = await content.differencesAt(lastFull);
    if (!differences) return unknownRevision(lastFull);
    if (!differences.some((file) => !wasFull || content.manifestsIn(file).some(isSyncHook))) return undefined;
  }
  const last = lastFull ? `the last whole sync to succeed was of ${short(lastFull)}` : 'no whole sync has succeeded';
  const message = `the objects are synced, but the hooks have not passed for this content: ${last}`;
  return { state: 'hooks-not-run', message, fix: `argocd app sync ${live.metadata.name}`, patienceMs: 0 };
}

async function outOfSync({ stack, live, content }: Evidence): Promise<Verdict> {
  const { name } = live.metadata;
  const [operation, automation] = [operationOf(live), automationOf(live)];
  const entries = mapsIn<ResourceEntry>(live.status.resources).filter(({ status }) => status === 'OutOfSync');
  const objects = entries.map((entry) => ({
    object: refOfEntry(entry),
    message: entry.requiresPruning ? 'has left git, and is still there' : 'differs from git, or is missing',
  }));
  const remarks = conditionsOf(live, /^(SyncError|SharedResourceWarning)$/);
  if (!(operation?.phase === 'succeeded' && (await content.isAt(operation.revision)))) {
    const message = ['Argo CD has this content, and has not synced it', ...remarks].join(': ');
    const onlyPrunes = !automation?.prune && entries.every(({ requiresPruning }) => requiresPruning);
    const byHand = `argocd app sync ${name}${onlyPrunes ? ' --prune' : ''}`;
    return {
      state: 'not-synced',
      message,
      objects,
      fix: fixFor(remarks) ?? (automation && !onlyPrunes ? undefined : byHand),
    };
  }
  const heals = live.spec.syncPolicy?.automated?.selfHeal && automation;
  const hasTtl = ({ kind, name }: ResourceEntry): boolean =>
    stack.manifests.some(
      (it) => it.kind === kind && it.metadata.name === name && it.spec?.ttlSecondsAfterFinished >= 0,
    );
  const diff = `"argocd app diff ${name}" shows the fields`;
  const fix = entries.every(({ requiresPruning }) => requiresPruning)
    ? `delete what is not wanted, or run "argocd app sync ${name} --prune"`
    : entries.some(hasTtl)
      ? "remove the Job's ttlSecondsAfterFinished"
      : heals
        ? `${diff}; if self-heal does not fix it, leave them to their other writer with replicas: null or ignoreDifferences`
        : `${diff}; put the change in git, or undo it with "argocd app sync ${name}"`;
  return {
    state: 'drifted',
    message: [`the cluster has drifted from git in ${plural(objects.length, 'object')}`, ...remarks].join(': '),
    fix: fixFor(remarks) ?? fix,
    objects,
    patienceMs: heals ? undefined : 0,
  };
}

async function unhealthy({ stack, live, workloads }: Evidence): Promise<Verdict> {
  const { status = 'Unknown', message } = live.status.health ?? {};
  const entries = mapsIn<ResourceEntry>(live.status.resources).filter(({ status }) => status === 'Synced');
  // Since 3.0, Argo CD keeps each object's health out of the Application unless told otherwise.
  const hasHealth = entries.some(({ health }) => health);
  const inspect = async (entry: ResourceEntry): Promise<ObjectCause[]> => {
    const { health } = entry;
    if (hasHealth && (health?.status ?? 'Healthy') === 'Healthy') return [];
    const found = await workloads.inspect(stack.name, refOfEntry(entry));
    if (!found) return health ? [{ object: refOfEntry(entry), message: health.message ?? health.status }] : [];
    const { state, ...cause } = found;
    return state === 'healthy' ? [] : [cause];
  };
  const causes = (await Promise.all(entries.map(inspect))).flat();
  const suspects = entries.map(refOfEntry).flatMap((object) => {
    const doubt = doubtAbout(workloads.kinds.of(typeOf(object)));
    return doubt ? { object, message: `may be the cause, since it ${doubt}` } : [];
  });
  return {
    state: 'unhealthy',
    message: `synced, but ${status}${message ? `: ${message}` : ''}`,
    fix: causes.length > 0 ? undefined : `"argocd app get ${live.metadata.name}" shows each object's health`,
    objects: causes.length > 0 ? causes : suspects,
    patienceMs: status === 'Degraded' ? DEGRADED_MS : undefined,
  };
}
