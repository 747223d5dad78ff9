import type { IConstruct } from 'constructs';
import type { Severity } from '../checks/check';
import type { Manifest } from '../k8s/types';
import { type Trace, locationOf, ownTrace, trace } from './origin';

/** The ids of what constructs and the renderer find, beside those of src/checks. */
export const OWN_CHECKS = {
  /** These leave nothing right to write, so `suppress` does not silence them. */
  fatal: ['props', 'pin', 'value', 'cycle', 'construct', 'preview'],
  error: [
    'after-synth',
    'argocd-path',
    'cdk8s-helm',
    'gateway-tls',
    'helm-hook',
    'interpolation',
    'moved-from',
    'output-folder',
    'patched-build',
    'unknown-prop',
    'wave-conflict',
  ],
  warning: [
    'chart-lookup',
    'chart-value',
    'chart-warning',
    'duplicate-key',
    'empty-stack',
    'foreign-image',
    'guessed-port',
    'line-endings',
    'stray-file',
    'unknown-check',
    'unknown-kind',
    'unpinned-build',
    'unresolved',
  ],
} as const;

/** The ids of checks that are gone, which `suppress` accepts all the same. */
export const RETIRED_CHECKS = [
  'autoscale-dip',
  'hardening-order',
  'quantity-form',
  'route-class',
  'stack-dependency',
  'tracking-label',
  'unclear-default',
  'unordered-workload',
];

export type ErrorId = (typeof OWN_CHECKS.error)[number];
export type FatalId = (typeof OWN_CHECKS.fatal)[number];
export type WarningId = (typeof OWN_CHECKS.warning)[number];

/** Something found wrong, before it is placed in the user's code and suppressions are applied. */
export interface Problem {
  readonly severity: Severity;
  readonly check: string;
  readonly source: IConstruct;
  /** The object that the message is about, and whose title goes before it. */
  readonly object?: Manifest;
  readonly message: string;
  readonly at?: Trace;
  /** Set where a check of the user's own cannot be suppressed. */
  readonly isBinding?: boolean;
  /** Set where a construct has all its objects in spite of its error. */
  readonly leavesNoGap?: boolean;
}

export interface Suppression {
  readonly check: string;
  readonly at: Trace;
}

export const PROBLEM = 'cdk8s-stages.problem';
export const SUPPRESSION = 'cdk8s-stages.suppression';
export const APP = Symbol.for('cdk8s-stages.App');

/**
 * Reports a mistake in a construct's props. Use it in place of `throw`, so that a synth shows all mistakes at once. The
 * synth fails, and `suppress` cannot silence it.
 * @param message What is wrong, and the fix.
 */
export function problem(scope: IConstruct, message: string): void;
/** @internal */
export function problem(scope: IConstruct, message: string, check: FatalId | undefined): void;
export function problem(scope: IConstruct, message: string, check: FatalId = 'props'): void {
  const at = ownTrace();
  scope.node.addMetadata(PROBLEM, { severity: 'error', check, source: scope, message, at } satisfies Problem);
  if (!(APP in scope.node.root)) {
    scope.node.addValidation({ validate: () => [`${message} (at ${locationOf(scope, at) ?? 'an unknown line'})`] });
  }
}

/** Records an error that `suppress` can silence. */
export function fault(scope: IConstruct, check: ErrorId, message: string): void {
  scope.node.addMetadata(PROBLEM, { severity: 'error', check, source: scope, message } satisfies Problem);
}

/**
 * Warns of a choice that is legal but probably wrong.
 * @param check An id with your prefix, such as `acme/one-replica`. `suppress` takes it.
 * @param message What is wrong, and the fix.
 */
export function warn(scope: IConstruct, check: `${string}/${string}`, message: string): void;
/** @internal */
export function warn(scope: IConstruct, check: WarningId, message: string): void;
export function warn(scope: IConstruct, check: string, message: string): void {
  scope.node.addMetadata(PROBLEM, { severity: 'warning', check, source: scope, message } satisfies Problem);
}

/**
 * Silences a check, error or warning, for a construct and all that is in it.
 * @param checkId The id in brackets at the end of the finding.
 * @param reason Why the check is wrong here, for the next reader.
 */
export function suppress(scope: IConstruct, checkId: string, reason: string): void {
  if (typeof reason !== 'string' || reason.trim() === '') {
    problem(scope, `suppressing "${checkId}" needs a reason; say why the check is wrong here`);
  } else {
    scope.node.addMetadata(SUPPRESSION, { check: checkId, at: trace() } satisfies Suppression);
  }
}

/** The id, or another if the scope has it already, so that the synth goes on and reports that with the rest. */
export function freeId(scope: IConstruct, id: string): string {
  if (!id) {
    problem(scope, 'a construct has an empty id; give it the name that its object should have');
    return freeId(scope, 'unnamed');
  }
  const taken = scope.node.tryFindChild(id);
  if (!taken) return id;
  // The constructs library finds `constructor` among any scope's children.
  if (typeof taken !== 'function') {
    const first = locationOf(taken);
    const fix =
      scope === scope.node.root
        ? 'pass that stage to each of its stacks'
        : `give one of the two another id, and name: '${id}' if they are of different kinds and should share a name`;
    problem(scope, `the id "${id}" is already taken${first ? ` at ${first}` : ''}; ${fix}`);
  }
  return spareId(scope, id);
}

/** An id like one that the scope has already. */
export function spareId(scope: IConstruct, id: string): string {
  let count = 2;
  while (scope.node.tryFindChild(`${id}~${count}`)) count++;
  return `${id}~${count}`;
}
