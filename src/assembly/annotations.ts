import { typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';

export const WAVE = 'argocd.argoproj.io/sync-wave';
export const HOOK = 'argocd.argoproj.io/hook';
export const HOOK_DELETE_POLICY = 'argocd.argoproj.io/hook-delete-policy';
export const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';
export const COMPARE_OPTIONS = 'argocd.argoproj.io/compare-options';
export const MANAGED_BY_LABEL = 'argocd.argoproj.io/managed-by';
export const IMAGE_TRIGGERS = 'image.openshift.io/triggers';
export const INTERNAL_REGISTRY = 'image-registry.openshift-image-registry.svc:5000';

// The annotations below are part of dist/'s format.

/** Says what an object of ours is for: a `Part`. */
export const PART = 'cdk8s-stages/part';
/** On a Task's Job: the Task's name, without the hash that an on-change Job's name gains. */
export const TASK_NAME = 'cdk8s-stages/task';
/** On a build hook: the image that exists once the hook has passed, by its full registry path. */
export const BUILT_IMAGE = 'cdk8s-stages/image';
/** On a build hook: the name of its BuildConfig. */
export const BUILD_CONFIG = 'cdk8s-stages/build-config';
/** On a build hook: `hook` or `triggers`. */
export const BUILD_START = 'cdk8s-stages/start';
/** On a Wait's hook: the `idOf` id of what it waits for, where that is an object. */
export const WAITS_FOR = 'cdk8s-stages/waits-for';
/** On a pod template: a hash of the configuration that its pods read. */
export const CONFIG_CHECKSUM = 'cdk8s-stages/config-checksum';

/** `rights` are a hook's account, roles and bindings; `stack-wait` is the hook that `Stack.dependsOn` makes. */
export type Part = 'task' | 'build' | 'wait' | 'stack-wait' | 'rights' | 'digest';

/** The annotations that make a Job run at every sync, under a fixed name. */
export const SYNC_HOOK = { [HOOK]: 'Sync', [HOOK_DELETE_POLICY]: 'BeforeHookCreation' } as const;

export function annotationOf(manifest: Manifest, key: string): string | undefined {
  const value = manifest.metadata.annotations?.[key];
  return typeof value === 'string' ? value : undefined;
}

export function annotate(manifest: Manifest, key: string, value: string): void {
  (manifest.metadata.annotations ??= {})[key] = value;
}

/** The items of an annotation that holds a list with commas. */
export function listOf(manifest: Manifest, key: string): string[] {
  const text = annotationOf(manifest, key);
  return text ? text.split(',').flatMap((item) => item.trim() || []) : [];
}

export function partOf(manifest: Manifest): Part | undefined {
  return annotationOf(manifest, PART) as Part | undefined;
}

/** Whether we made the object only to order others, so that losing it loses nothing of the user's. */
export function isPlumbing(manifest: Manifest): boolean {
  const part = partOf(manifest);
  return part !== undefined && part !== 'task';
}

const HELM_PHASES = new Map([
  ['pre-install', 'PreSync'],
  ['pre-upgrade', 'PreSync'],
  ['post-install', 'PostSync'],
  ['post-upgrade', 'PostSync'],
  ['pre-delete', 'PreDelete'],
  ['post-delete', 'PostDelete'],
]);

/** The phases in which Argo CD runs the object as a hook, by its own annotation or else Helm's. None for no hook. */
export function hookPhasesOf(manifest: Manifest): string[] {
  if (!manifest.metadata.annotations) return [];
  const own = listOf(manifest, HOOK);
  if (own.length > 0) return own;
  const helm = listOf(manifest, 'helm.sh/hook').filter((hook) => hook !== 'crd-install');
  return [...new Set(helm.map((hook) => HELM_PHASES.get(hook) ?? 'Skip'))];
}

export function isHook(manifest: Manifest): boolean {
  return hookPhasesOf(manifest).length > 0;
}

/** The wave that the object's annotations give, if they give one that Argo CD can read. */
export function writtenWaveOf(manifest: Manifest): number | undefined {
  if (!manifest.metadata.annotations) return undefined;
  const text = [WAVE, 'helm.sh/hook-weight']
    .map((key) => annotationOf(manifest, key))
    .find((value) => value !== undefined && /^[-+]?\d+$/.test(value));
  return text === undefined ? undefined : Number(text);
}

export function waveOf(manifest: Manifest): number {
  return writtenWaveOf(manifest) ?? 0;
}

/** Whether the object stays when it leaves git (`Prune`), or when its Application is deleted (`Delete`). */
export function survives(manifest: Manifest, action: 'Prune' | 'Delete'): boolean {
  return listOf(manifest, SYNC_OPTIONS).includes(`${action}=false`);
}

/** Whether a chart marks the object as one that must outlive its release, such as a generated password. */
export function isKeptByHelm(manifest: Manifest): boolean {
  return annotationOf(manifest, 'helm.sh/resource-policy') === 'keep';
}

const UNRELIABLE_HEALTH = new Set([
  'Ingress.networking.k8s.io',
  'Route.route.openshift.io',
  'HorizontalPodAutoscaler.autoscaling',
  'CronJob.batch',
  'ScaledObject.keda.sh',
  'Canary.flagger.app',
  ...['HTTP', 'GRPC', 'TLS', 'TCP', 'UDP'].map((protocol) => `${protocol}Route.gateway.networking.k8s.io`),
]);

/** Whether the object is of a kind that Argo CD may never find healthy, so that nothing may wait behind it. */
export function mayNeverBeHealthy(manifest: Manifest): boolean {
  return UNRELIABLE_HEALTH.has(typeOf(manifest));
}
