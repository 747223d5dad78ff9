import type { StackAssembly, StageAssembly } from '../assembly/assembly';
import type { Pods } from '../k8s/pods';
import type { Manifest } from '../k8s/types';

export type Severity = 'error' | 'warning';

export interface CheckedStack extends StackAssembly {
  /** `Kind/name` of each object that the stack's code says exists already, as in `Secret/db`. */
  readonly existing: ReadonlySet<string>;
}

export interface CheckedStage extends StageAssembly {
  readonly stacks: readonly CheckedStack[];
}

/** The message says what is wrong and the fix. The place, the object's kind and name and the id are added to it. */
export type Report = (manifest: Manifest, message: string) => void;

export interface AppScope {
  readonly stages: readonly CheckedStage[];
  readonly report: Report;
  /** Where an object comes from, as in `prod/shop/api (src/stacks/shop.ts:14)`, for a message that names a second one. */
  readonly placeOf: (manifest: Manifest) => string;
}

export interface StageScope extends AppScope {
  readonly stage: CheckedStage;
}

export interface StackScope extends StageScope {
  readonly stack: CheckedStack;
}

/**
 * One of our checks, with a method for each level at which it looks. It sees final manifests, which have a string
 * `apiVersion` and `kind` and a `metadata` map, and may be malformed below that.
 */
export interface BuiltInCheck {
  /** What `suppress` takes. Part of the API. */
  readonly id: string;
  readonly severity: Severity;
  /** Limits `object` to these `typeOf` types, such as `Deployment.apps`. */
  readonly types?: readonly string[];
  /** Called for each object of each stack, and for its Application. */
  object?(manifest: Manifest, scope: StackScope): void;
  /** Called for each object that makes pods. */
  workload?(manifest: Manifest, pods: Pods, scope: StackScope): void;
  stack?(scope: StackScope): void;
  stage?(scope: StageScope): void;
  app?(scope: AppScope): void;
}
