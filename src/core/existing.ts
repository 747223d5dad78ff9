import type { IConstruct } from 'constructs';

export const EXISTING = 'cdk8s-stages.existing';

/** An object by its kind and name: a `Config`, a `Claim`, a `Resource`, or a cdk8s-plus object of any version. */
export interface ObjectRef {
  /** As in `Secret`. */
  readonly kind: string;
  /** The object's name. */
  readonly name: string;
}

/** One key of a ConfigMap or Secret, for `env` or `mounts`. */
export interface KeyRef {
  /** The ConfigMap or Secret. */
  readonly source: ObjectRef;
  /** The key within it. */
  readonly key: string;
  /** Whether a pod starts without the key. */
  readonly optional?: boolean;
}

/** A ConfigMap or Secret that something else puts in the namespace. */
export interface ExistingData extends ObjectRef {
  /** With `optional`, a pod starts without the key. */
  key(name: string, options?: { readonly optional?: boolean }): KeyRef;
}

// A class, so that `withDefaults` replaces it whole.
class Existing implements ExistingData {
  constructor(
    readonly kind: string,
    readonly name: string,
  ) {}

  key(name: string, options: { readonly optional?: boolean } = {}): KeyRef {
    return { source: this, key: name, optional: options.optional };
  }
}

/** A Secret that something else puts in the namespace. */
export function existingSecret(name: string): ExistingData {
  return new Existing('Secret', name);
}

/** A ConfigMap that something else puts in the namespace. */
export function existingConfig(name: string): ExistingData {
  return new Existing('ConfigMap', name);
}

/** Tells the checks of the scope's stack that an object is there although no stack defines it. */
export function declareExisting(scope: IConstruct, kind: string, name: string): void {
  scope.node.addMetadata(EXISTING, `${kind}/${name}`);
}
