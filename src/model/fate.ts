import { CONNECTION, partOf } from '../assembly/annotations';
import { fieldOfEach } from '../base/data';
import { annotationOf, typeOf } from '../k8s/manifest';
import { containersOf } from '../k8s/pods';
import type { Manifest } from '../k8s/types';
import { builtInKind } from '../kinds';
import { isNamespace } from '../kinds/core';
import { CRD } from '../kinds/extensions';
import type { Kinds } from '../kinds/kind';
import { isBatch, podNeedsOf, podsOf } from '../kinds/pods';
import { isStorage } from '../kinds/storage';
import { hasSyncOption } from './applications';
import { isKeptByHelm } from './helm';
import { isHook, isOrdinary } from './hooks';
import { ObjectIndex } from './object-index';

export interface Fate {
  readonly action: 'delete' | 'keep';
  /** Why it is kept. */
  readonly reason?: string;
}

/**
 * What becomes of a live object when it leaves git (`prune`), or when its Application or stack is deleted (`delete`).
 * Both Argo CD and `deploy` read the live object, so an annotation counts only once it has been synced.
 */
export function fateOf(live: Manifest, event: 'prune' | 'delete', by: 'argocd' | 'deploy'): Fate {
  const keep = (reason: string): Fate => ({ action: 'keep', reason });
  const option = event === 'prune' ? 'Prune=false' : 'Delete=false';
  if (typeOf(live) === CRD)
    return keep(`${by === 'argocd' ? 'Argo CD' : 'deploy'} deletes no CRD: all objects of its kind would go with it`);
  if (by === 'deploy') {
    // These are kept only from Argo CD, which would prune them before the rollout.
    if (partOf(live) === 'copy' || annotationOf(live, CONNECTION) !== undefined) return { action: 'delete' };
    if (isNamespace(live)) return keep('destroy --delete-namespaces deletes it');
    if (isStorage(live) && (event === 'delete' || hasSyncOption(live, option)))
      return keep('destroy --delete-claims deletes it');
  } else if (event === 'prune' && isHook(live)) return keep('Argo CD prunes no hook; its last run may stay');
  if (hasSyncOption(live, option)) return keep(`it has ${option}`);
  // Argo CD's prune ignores Helm's mark.
  const keptByHelm = isKeptByHelm(live) && (by === 'deploy' || event === 'delete');
  return keptByHelm ? keep("it has Helm's resource-policy keep") : { action: 'delete' };
}

/** Whether Argo CD goes on counting a live object in its syncs once that has left git, even if it keeps it. */
export const countsAsLeftover = (live: Manifest): boolean => isOrdinary(live) && typeOf(live) !== CRD;

/** What only one object can have at a time, so that a renamed object cannot start until the old one is gone. */
export function exclusivesOf(manifest: Manifest, kinds: Kinds): string[] {
  const held: string[] = [];
  const add = (what: string, list: unknown, field: string): void => {
    for (const value of fieldOfEach(list, field)) if (value) held.push(`${what} ${value}`);
  };
  add('host', kinds.kindOf(manifest).addresses?.(manifest), 'host');
  if (typeOf(manifest) === 'Service') add('node port', manifest.spec?.ports, 'nodePort');
  add('address', [manifest.spec], 'loadBalancerIP');
  const pod = podsOf(manifest, kinds)?.spec;
  if (!pod) return held;
  for (const { ports } of containersOf(pod)) add('host port', ports, pod.hostNetwork ? 'containerPort' : 'hostPort');
  for (const { kind, name } of isBatch(manifest) ? [] : podNeedsOf(manifest, kinds)) {
    if (builtInKind(kind).bindsOnUse) held.push(claimKey(manifest.metadata.namespace, name));
  }
  return held;
}

/** What the object holds that a successor cannot have until it is gone, if anything. */
export function blocksSuccessor(manifest: Manifest, index: ObjectIndex): string | undefined {
  const { addresses, runs } = index.kindOf(manifest);
  if (addresses) return addresses(manifest).flatMap(({ host, exclusive }) => (exclusive ? `the host ${host}` : []))[0];
  if (runs === 'scheduled') return undefined;
  if (manifest.spec?.strategy?.type === 'Recreate') return 'the strategy Recreate, which lets no two versions run';
  const exclusives = exclusivesOf(manifest, index);
  if (exclusives.length === 0) return undefined;
  const shared = new Set(
    (runs ? index.needsOf(manifest) : []).flatMap(({ type, namespace, name }) =>
      /Many/.test(String(index.find(type, namespace, name)?.spec?.accessModes)) ? claimKey(namespace, name) : [],
    ),
  );
  return exclusives.flatMap((held) => (shared.has(held) ? [] : `the ${held}`))[0];
}

const claimKey = (namespace: string | undefined, name: string | undefined): string => `claim ${name} in ${namespace}`;
