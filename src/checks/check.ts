import type { Manifest } from '../k8s/types';
import type { Pods } from '../kinds/pods';
import { type ModelStack, type ModelStage, StageModel } from '../model/stage-model';
import type { PathSegment, Rules } from './errors/walk/rule';

export type Severity = 'error' | 'warning';

/** What is wrong, and the fix. The sentence is made last, so that it can name a prop in place of the field. */
export interface CheckMessage {
  /** The field that is the sentence's subject. */
  readonly path?: readonly PathSegment[];
  readonly problem: string;
  /** The same for an object that one of our constructs derives, where the fix is a prop. */
  readonly inProps?: string;
}

/**
 * A string is a message about the whole object. The place, the object's kind and name and the id are added to it. A check
 * whose findings are errors passes `'warning'` for one of which it is not sure.
 */
export type Report = (manifest: Manifest, message: string | CheckMessage, severity?: 'warning') => void;

export interface AppScope {
  readonly models: readonly StageModel[];
  readonly report: Report;
  /** Where an object comes from, as in `prod/shop/api (src/stacks/shop.ts:14)`, for a message that names a second one. */
  readonly placeOf: (manifest: Manifest) => string;
}

export interface StageScope extends AppScope {
  readonly stage: ModelStage;
  readonly model: StageModel;
}

export interface StackScope extends StageScope {
  readonly stack: ModelStack;
}

/**
 * One of our checks, with a method for each level at which it looks. It sees final manifests, which have a string
 * `apiVersion` and `kind` and a `metadata` map, and may be malformed below that.
 */
export interface BuiltInCheck {
  /** What `suppress` takes. Part of the API. */
  readonly id: string;
  readonly severity: Severity;
  /** Run on the parts of each object that fit its schema, all checks' in one walk. */
  readonly rules?: Rules;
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
