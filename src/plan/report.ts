// What `plan --format json` prints. The shape is public: docs/plan.md describes it.
import type { FieldChange } from '../k8s/diff';
import { nameOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';

export interface ObjectName {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

export interface ObjectLocation extends ObjectName {
  readonly stage: string;
  readonly stack: string;
}

export const ACTIONS = ['create', 'change', 'recreate', 'move', 'prune', 'delete', 'keep', 'orphan'] as const;
export type Action = (typeof ACTIONS)[number];

export interface ObjectChange extends ObjectName {
  readonly action: Action;
  /** What the object was, if it was renamed or moved. */
  readonly from?: ObjectLocation;
  /** What takes the object's place, if it is renamed or moved. */
  readonly to?: ObjectLocation;
  readonly reason?: string;
  readonly fields: readonly FieldChange[];
}

/** Something that runs, restarts or is pruned in the sync. */
export interface Effect extends ObjectName {
  /**
   * `build`: an image's tag is new. `hook`: the stack syncs, which runs all its hooks; a change only to the Application
   * or to a hand-written hook starts no sync. `job`: a plain Job is created. `restart`: a pod template changes. `pending`:
   * `OnDelete`, a partition, a pause or zero replicas holds a new template back, or stops doing so. `scale`: `replicas`
   * changes, and no autoscaler has the count.
   */
  readonly type: 'build' | 'hook' | 'job' | 'restart' | 'pending' | 'scale' | 'prune';
  readonly phase: string;
  readonly wave: number;
  readonly reason: string;
}

export interface Danger extends ObjectLocation {
  /**
   * `stalled`: the sync would not end, as when a hook waits for a version that no stack has, a claim or a project is
   * pruned while in use, a new object needs what the old one gives up only later, or the prunes wait for a paused workload.
   * `outage`: an app would be without pods or without its address for a while.
   * `orphaned`: a stack or its data stays behind, or an object does since its project no longer allows it.
   */
  readonly type: 'refused' | 'misapplied' | 'deleted' | 'stalled' | 'outage' | 'orphaned';
  readonly message: string;
  readonly fix: string;
  /** Set on an `orphaned` danger that `--allow-delete` accepts. */
  readonly abandoned?: true;
}

/** Whether `--allow-delete` can say that the danger is meant. */
export const isRemoval = ({ type, abandoned }: Danger): boolean => type === 'deleted' || abandoned === true;

export interface StackPlan {
  readonly stage: string;
  readonly stack: string;
  readonly production: boolean;
  readonly objects: ObjectChange[];
  readonly effects: Effect[];
  readonly notes: string[];
}

export interface Plan {
  readonly formatVersion: 1;
  /** `commit` is null before the first one. */
  readonly base: { readonly revision: string; readonly commit: string | null };
  readonly dangers: readonly Danger[];
  /** With `--allow-delete` or `--allow-outage`: what would be dangers without them. */
  readonly allowed?: readonly Danger[];
  readonly stacks: readonly StackPlan[];
  readonly notes: readonly string[];
  /** Not in the JSON: the hashes by which two changes may differ and still be the same change. */
  readonly hashes?: ReadonlySet<string>;
}

export function objectName(manifest: Manifest): ObjectName {
  const { apiVersion, kind, metadata } = manifest;
  return { apiVersion, kind, ...(metadata.namespace && { namespace: metadata.namespace }), name: nameOf(manifest) };
}
