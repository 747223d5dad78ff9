// The order in which Argo CD takes a stack's objects.
import { addTo, cached } from '../base/data';
import type { KubeObject } from '../k8s/kube-object';
import { typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { isNamespace } from '../kinds/core';
import { definedType, holdsOthers } from '../kinds/extensions';
import { PRUNE_LAST, applicationHasOption, hasSyncOption } from './applications';
import { countsAsLeftover, fateOf } from './fate';
import { PHASES, type Phase, SYNC_PHASES, isHook, phasesOf, waveOf } from './hooks';

/** One time that a sync applies an object. A hook of several phases has several. */
export interface SyncTask {
  readonly manifest: Manifest;
  readonly phase: Phase;
  readonly wave: number;
}

/** One wave of one phase. */
export interface SyncStep {
  readonly phase: Phase;
  readonly wave: number;
  readonly manifests: Manifest[];
}

/** Argo CD's order within a wave. All other kinds come after these. */
const KINDS = `Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget ServiceAccount
  Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition ClusterRole
  ClusterRoleBinding Role RoleBinding Service DaemonSet Pod ReplicationController ReplicaSet Deployment
  HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService ImageStream`.split(/\s+/);

export function compareTimes(a: Omit<SyncTask, 'manifest'>, b: Omit<SyncTask, 'manifest'>): number {
  return PHASES.indexOf(a.phase) - PHASES.indexOf(b.phase) || a.wave - b.wave;
}

/** The tasks of these objects in the order of a sync. The phases outside it come last. */
export function tasksOf(manifests: readonly Manifest[]): SyncTask[] {
  return manifests
    .flatMap((manifest) => phasesOf(manifest).map((phase) => ({ manifest, phase, wave: waveOf(manifest) })))
    .sort(compareTimes);
}

/** The waves of these phases, in order. A Namespace or a CRD moves up to its first user. */
export function stepsOf(manifests: readonly Manifest[], phases: readonly Phase[] = SYNC_PHASES): SyncStep[] {
  const tasks = tasksOf(manifests).filter(({ phase }) => phases.includes(phase));
  const steps = new Map<string, SyncStep>();
  for (const task of tasks) {
    const { manifest } = task;
    const uses = ({ manifest: other }: SyncTask): boolean =>
      other === manifest ||
      (isNamespace(manifest)
        ? other.metadata.namespace === manifest.metadata.name
        : typeOf(other) === definedType(manifest));
    const { phase, wave } = holdsOthers(manifest) ? tasks.find(uses)! : task;
    cached(steps, `${phase} ${wave}`, () => ({ phase, wave, manifests: [] })).manifests.push(manifest);
  }
  return [...steps.values()];
}

/** A wave's objects in groups that may each be applied at once, in order. */
export function batchesOf(
  manifests: readonly KubeObject[],
  kindOf = (manifest: KubeObject) => manifest.kind,
): KubeObject[][] {
  const batches = new Map<number, KubeObject[]>();
  for (const manifest of manifests) {
    const rank = KINDS.indexOf(kindOf(manifest));
    addTo(batches, rank < 0 ? KINDS.length : rank, manifest);
  }
  return [...batches].sort(([a], [b]) => a - b).map(([, batch]) => batch);
}

/** Finds, for a task of the Sync phase, a task of that phase that cannot start or end until the first is healthy. */
export function waitersIn(tasks: readonly SyncTask[]): (task: SyncTask) => SyncTask | undefined {
  const sync = tasks.filter(({ phase }) => phase === 'Sync');
  const last = sync.at(-1);
  // Argo CD does not await the last wave, unless that holds a hook.
  const lastHook = sync.findLast(({ manifest, wave }) => wave === last?.wave && isHook(manifest));
  return (task) => (last && last.wave > task.wave ? (lastHook ?? last) : lastHook === task ? undefined : lastHook);
}

/**
 * The wave in which a sync of `manifests` prunes each live object that has left git. Argo CD mirrors the waves of all
 * that has left, kept objects too, and does so anew after each prune. So it deletes most things in the earliest one.
 */
export function pruneWavesOf(
  left: readonly Manifest[],
  manifests: readonly Manifest[],
  application: Manifest | undefined,
): Map<Manifest, number> {
  const waves = new Map<Manifest, number>();
  let remaining = left.filter(countsAsLeftover);
  const isLast = (live: Manifest): boolean =>
    hasSyncOption(live, PRUNE_LAST) || applicationHasOption(application, PRUNE_LAST);
  const isPruned = (live: Manifest): boolean => fateOf(live, 'prune', 'argocd').action === 'delete';
  const applied = manifests.filter((manifest) => phasesOf(manifest).includes('Sync'));
  const lastApplied = applied.reduce((last, manifest) => Math.max(last, waveOf(manifest)), -Infinity);
  for (let now = -Infinity, due = remaining; due.length > 0; remaining = remaining.filter((live) => !waves.has(live))) {
    const order = [...new Set(remaining.map(waveOf))].sort((a, b) => a - b);
    const mirrored = (live: Manifest): number => order.at(-1 - order.indexOf(waveOf(live)))!;
    const next = remaining.filter((live) => isPruned(live) && !isLast(live));
    // Each round starts once the one before it is healthy, so a second round in the last wave waits for all.
    now = Math.max(
      now === lastApplied ? now + 1 : now,
      next.reduce((least, live) => Math.min(least, mirrored(live)), Infinity),
    );
    due = next.filter((live) => mirrored(live) <= now);
    for (const live of due) waves.set(live, now);
  }
  const inSync = [...applied, ...remaining];
  const end = inSync.reduce((last, manifest) => Math.max(last, waveOf(manifest)), 0) + 1;
  for (const live of remaining.filter(isPruned)) waves.set(live, end);
  return waves;
}

/**
 * Whether the first wave of a sync holds a hook. A retry then deletes that hook before it has applied anything, so
 * Argo CD 3.4 keeps the results of the failed try and fails again at once. Only the retry after that runs the hook.
 */
export function startsWithHook(manifests: readonly Manifest[]): boolean {
  return manifests.some(isHook) && (stepsOf(manifests)[0]?.manifests.some(isHook) ?? false);
}
