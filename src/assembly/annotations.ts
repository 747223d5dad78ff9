import { annotationOf, nameOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';

// Our own annotations, which are part of dist/'s format.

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
/** On a build hook that builds nothing: the stage whose image it takes. */
export const PROMOTED_FROM = 'cdk8s-stages/promoted-from';
/** On a build hook: the hash of its BuildConfig's inputs, where the server's spelling of them differs from the user's. */
export const STORED_INPUTS = 'cdk8s-stages/stored-inputs';
/** On a Wait's hook: the `idOf` id of what it waits for, where that is an object. */
export const WAITS_FOR = 'cdk8s-stages/waits-for';
/** On a `crd-wait` hook: the `typeOf` types that it waits for, with commas. */
export const AWAITED_KINDS = 'cdk8s-stages/kinds';
/** On a Job that was a chart's install hook: it is created once, and a later spec is not applied. */
export const CREATED_ONCE = 'cdk8s-stages/created-once';
/** On a stub: the first id of the stack that has the object now. */
export const MOVED_TO = 'cdk8s-stages/moved-to';
/** On a copy: the name of its Config. */
export const COPY_OF = 'cdk8s-stages/copy-of';
/** On a hook Job, from the user: all its runs have the name that it was given. */
export const KEEP_NAME = 'cdk8s-stages/keep-name';
/** A label on each Job of a hook: the hook's name, without what tells its runs apart. */
export const HOOK_LABEL = 'cdk8s-stages/hook';
/** A label on the pods of a workload with `isolate`: its name. Our NetworkPolicies select by it. */
export const ISOLATED = 'cdk8s-stages/isolated';
/** A label on those pods too: a hash of what they use. Each version of their egress policy selects by it. */
export const EGRESS = 'cdk8s-stages/egress';
/** On a NetworkPolicy of ours: the connections that it lets through, in words, a line each. */
export const CONNECTION = 'cdk8s-stages/connection';
/** On the Application that follows the branch of a `Previews`: that construct's id. */
export const PREVIEWS = 'cdk8s-stages/previews';
/** On a preview's app of apps: the name of the Application that brings it. */
export const BROUGHT_BY = 'cdk8s-stages/brought-by';
/** On a workload: the hosts of what it has called `use` for, with commas. */
export const USES = 'cdk8s-stages/uses';
/** On a role or binding that `grant` made: the workload that has its rights. */
export const GRANTED_TO = 'cdk8s-stages/granted-to';
/** On a pod template: a hash of the ExternalSecrets whose Secrets its pods read. */
export const SECRET_CHECKSUM = 'cdk8s-stages/secret-checksum';
/** On a pod template: a hash of the configuration that its pods read. */
export const CONFIG_CHECKSUM = 'cdk8s-stages/config-checksum';

/**
 * `rights` are a hook's account, roles and bindings. `stack-wait` is the hook that `Stack.dependsOn` makes, and `start`
 * and `digest` are the ConfigMaps that it reads. `crd-wait` is the hook that waits for other stacks' kinds.
 * A `copy` holds a Config's values for some pods. A `gate` is a hook that runs nothing: see `order/gates.ts`.
 */
export type Part =
  'task' | 'build' | 'wait' | 'stack-wait' | 'crd-wait' | 'rights' | 'start' | 'digest' | 'copy' | 'gate';

export function partOf(manifest: Manifest): Part | undefined {
  return annotationOf(manifest, PART) as Part | undefined;
}

/** Whether `use`, `isolate` or `grant` made the object. */
export const isForAccess = (manifest: Manifest): boolean =>
  (annotationOf(manifest, CONNECTION) ?? annotationOf(manifest, GRANTED_TO)) !== undefined;

export const isStub = (manifest: Manifest): boolean => annotationOf(manifest, MOVED_TO) !== undefined;

export const isCreatedOnce = (manifest: Manifest): boolean => annotationOf(manifest, CREATED_ONCE) === 'true';

/** Whether we made the object only to order others, so that losing it loses nothing of the user's. */
export function isSyncSupport(manifest: Manifest): boolean {
  const part = partOf(manifest);
  return part !== undefined && part !== 'task';
}

/** Whether the object is a hook of ours that only waits. */
export const isWait = (manifest: Manifest): boolean => /wait$/.test(partOf(manifest) ?? '');

/** Whether the object is a ConfigMap of ours, which runs nothing even as a hook. */
export const isRecord = (manifest: Manifest): boolean => /^(?:start|digest|copy|gate)$/.test(partOf(manifest) ?? '');

/** The name by which people know the object: without the hash of a copy or a gate, or the star of a hook's runs. */
export function lastingNameOf(manifest: Manifest): string {
  const part = partOf(manifest);
  if (part === 'copy' || part === 'gate') return nameOf(manifest).replace(/-[\da-f]{10}$/, '');
  return manifest.metadata.name ?? manifest.metadata.labels?.[HOOK_LABEL] ?? nameOf(manifest);
}
