// How Argo CD reads an object's hook and wave annotations, Helm's included.
import { partOf } from '../assembly/annotations';
import { annotationOf, listOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';

export const WAVE = 'argocd.argoproj.io/sync-wave';

export const HOOK = 'argocd.argoproj.io/hook';

export const HELM_HOOK = 'helm.sh/hook';

export const HELM_HOOK_WEIGHT = 'helm.sh/hook-weight';

export const HELM_DELETE_POLICY = 'helm.sh/hook-delete-policy';

export const HOOK_DELETE_POLICY = 'argocd.argoproj.io/hook-delete-policy';

/** The annotations that have every full sync make an object anew. */
export const SYNC_HOOK = { [HOOK]: 'Sync', [HOOK_DELETE_POLICY]: 'BeforeHookCreation' } as const;

/** The phases of a sync that succeeds, in order. */
export const SYNC_PHASES = ['PreSync', 'Sync', 'PostSync'] as const;
export const PHASES = [...SYNC_PHASES, 'SyncFail', 'PreDelete', 'PostDelete'] as const;
export type Phase = (typeof PHASES)[number];

export const DELETE_POLICIES = ['BeforeHookCreation', 'HookSucceeded', 'HookFailed'] as const;
export type DeletePolicy = (typeof DELETE_POLICIES)[number];

const FROM_HELM = new Map<string, Phase | DeletePolicy>([
  ['pre-install', 'PreSync'],
  ['pre-upgrade', 'PreSync'],
  ['post-install', 'PostSync'],
  ['post-upgrade', 'PostSync'],
  ['pre-delete', 'PreDelete'],
  ['post-delete', 'PostDelete'],
  ['before-hook-creation', 'BeforeHookCreation'],
  ['hook-succeeded', 'HookSucceeded'],
  ['hook-failed', 'HookFailed'],
]);

const ORDINARY: readonly Phase[] = ['Sync'];

/** The phases in which Argo CD applies the object, in order. None if it is skipped, as Helm's tests are. */
export function phasesOf(manifest: Manifest): readonly Phase[] {
  const { annotations } = manifest.metadata;
  if (!annotations?.[HOOK] && !annotations?.[HELM_HOOK]) return ORDINARY;
  const own = listOf(manifest, HOOK);
  const helm = listOf(manifest, HELM_HOOK).filter((hook) => hook !== 'crd-install');
  const written = own.length > 0 ? own : helm.map((hook) => FROM_HELM.get(hook));
  return written.length > 0 ? PHASES.filter((phase) => written.includes(phase)) : ORDINARY;
}

/** Whether Argo CD applies the object once, compares it with git and prunes it: it is no hook, and not skipped. */
export const isOrdinary = (manifest: Manifest): boolean => phasesOf(manifest) === ORDINARY;

export const isSkipped = (manifest: Manifest): boolean => phasesOf(manifest).length === 0;

export const isHook = (manifest: Manifest): boolean => !isOrdinary(manifest) && !isSkipped(manifest);

export function deletePoliciesOf(hook: Manifest): DeletePolicy[] {
  const helm = listOf(hook, HELM_DELETE_POLICY).map((policy) => FROM_HELM.get(policy));
  const written = [...listOf(hook, HOOK_DELETE_POLICY), ...helm];
  const policies = DELETE_POLICIES.filter((policy) => written.includes(policy));
  return policies.length > 0 ? policies : ['BeforeHookCreation'];
}

export const isWave = (text: string | undefined): boolean => /^[-+]?\d+$/.test(text ?? '');

/** The wave that the object's annotations give, if they give one that Argo CD can read. */
export function writtenWaveOf(manifest: Manifest): number | undefined {
  const own = annotationOf(manifest, WAVE);
  const text = own && isWave(own) ? own : annotationOf(manifest, HELM_HOOK_WEIGHT);
  return text && isWave(text) ? Number(text) : undefined;
}

export function waveOf(manifest: Manifest): number {
  return writtenWaveOf(manifest) ?? 0;
}

/** Whether the object is the Job of a Task that runs in the Sync phase, so that workloads can follow it. */
export const isSyncTask = (manifest: Manifest): boolean =>
  partOf(manifest) === 'task' && phasesOf(manifest).includes('Sync');
