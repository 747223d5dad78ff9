// What a live Application says of itself.
import { isPlainMap, mapsIn } from '../base/data';
import type { ObjectRef } from '../cluster/objects';
import { type FieldChange, diffManifests } from '../k8s/diff';
import type { KubeObject } from '../k8s/kube-object';
import type { Manifest } from '../k8s/types';
import { automationOf } from '../model/applications';
import type { Phase } from '../model/hooks';

/** An object in `status.resources`, or in the result of a sync. */
export interface ResourceEntry {
  readonly group?: string;
  readonly version: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly status?: string;
  readonly message?: string;
  readonly health?: { readonly status: string; readonly message?: string };
  readonly requiresPruning?: boolean;
  readonly hookType?: string;
  /** In the result of a sync every object has one, which is `Running` until the object is healthy. */
  readonly hookPhase?: string;
  readonly syncPhase?: Phase;
}

/** The sync that is running, or else the last. */
export interface Operation {
  readonly phase: 'running' | 'succeeded' | 'failed';
  readonly revision?: string;
  readonly message: string;
  readonly finishedAt?: string;
  /** Whether it left out the hooks, as self-heal and a sync of chosen objects do. */
  readonly isPartial: boolean;
  readonly resources: readonly ResourceEntry[];
}

export function refOfEntry({ group, version, kind, namespace, name }: ResourceEntry): ObjectRef {
  return { apiVersion: group ? `${group}/${version}` : version, kind, namespace: namespace || undefined, name };
}

export const hasFailed = ({ status, hookPhase }: ResourceEntry): boolean =>
  status === 'SyncFailed' || hookPhase === 'Failed' || hookPhase === 'Error';

export function operationOf({ operation: requested, status }: KubeObject): Operation | undefined {
  const last = status?.operationState;
  const hasEnded = ['Succeeded', 'Failed', 'Error'].includes(last?.phase);
  // Until the controller takes a request up, the state is still that of the sync before.
  const state = requested && (!last || hasEnded) ? { operation: requested, phase: 'Running' } : last;
  const sync = state?.operation?.sync;
  if (!state || sync?.dryRun) return undefined;
  return {
    phase: state !== last || !hasEnded ? 'running' : state.phase === 'Succeeded' ? 'succeeded' : 'failed',
    revision: state.syncResult?.revision || sync?.revision,
    message: state.message ?? '',
    finishedAt: state.finishedAt,
    isPartial: sync?.resources?.length > 0 || Boolean(sync?.syncStrategy?.apply),
    resources: mapsIn(state.syncResult?.resources),
  };
}

/** The commit of the last sync that ran the hooks and succeeded. Argo CD's history holds no other syncs. */
export function lastFullSyncOf(live: KubeObject): string | undefined {
  const operation = operationOf(live);
  if (operation?.phase === 'succeeded' && !operation.isPartial) return operation.revision;
  const earlier = mapsIn<{ revision?: string }>(live.status?.history);
  // A sync with the strategy "apply" is recorded although it runs no hooks.
  const skipped = operation?.phase === 'succeeded' && live.status.operationState.operation.sync.syncStrategy?.apply;
  return earlier.at(skipped ? -2 : -1)?.revision;
}

/** The commit that the Application was last compared with. None if its source or destination has changed since. */
export function revisionOf({ spec, status }: KubeObject): string | undefined {
  const { revision, comparedTo } = status?.sync ?? {};
  const target = ({ source, destination }: Manifest['spec'] = {}): object => ({ source, destination });
  const isCurrent = differences(target(comparedTo), target(spec)).length === 0;
  // Where git could not be read, this holds the branch.
  return isCurrent && /^[\da-f]{40,64}$/.test(revision) ? revision : undefined;
}

/** The messages of its conditions of these types. */
export function conditionsOf({ status }: KubeObject, types: RegExp): string[] {
  const conditions = mapsIn<{ type: string; message: string }>(status?.conditions);
  return conditions.filter(({ type }) => types.test(type)).map(({ message }) => message);
}

/** What would change in a live Application's spec if that of dist/ were applied. */
export function specChanges(live: Manifest, wanted: Manifest): FieldChange[] {
  const comparable = (application: Manifest): object => {
    const { syncPolicy, ...rest } = application.spec ?? {};
    const automated = automationOf(application);
    return { ...rest, syncPolicy: { ...syncPolicy, automated: automated && { ...automated, enabled: true } } };
  };
  return differences(comparable(live), comparable(wanted));
}

function differences(before: object, after: object): FieldChange[] {
  const wrap = (spec: object): Manifest => ({ apiVersion: '', kind: '', metadata: {}, spec: withoutEmpty(spec) });
  return diffManifests(wrap(before), wrap(after));
}

/** Argo CD drops false, zero and empty values whenever it writes an Application. */
function withoutEmpty(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map(withoutEmpty) : undefined;
  if (!isPlainMap(value)) return value || undefined;
  const entries = Object.entries(value).map(([key, item]) => [key, withoutEmpty(item)]);
  const kept = entries.filter(([, item]) => item !== undefined);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
