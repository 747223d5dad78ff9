import type { IConstruct } from 'constructs';
import type { Severity } from '../checks/check';
import type { Manifest } from '../k8s/types';
import { type Trace, locationOf, ownTrace, trace } from './origin';

/** The ids of what constructs and the renderer find, beside those of src/checks. */
export const OWN_CHECKS = {
  /** These leave nothing right to write, so `suppress` does not silence them. */
  fatal: [
    /** Finds props that are missing, malformed or in conflict; an id used twice. */
    'props',
    /** Finds an image with no pin, or a pins file that cannot be read. */
    'pin',
    /** Finds what YAML cannot hold: `NaN`, `undefined` in a list, an instance of a class. */
    'value',
    /** Finds objects or stacks that wait for each other. */
    'cycle',
    /**
     * Finds a patch, transform or check of yours that threw, or a failed validation; a missing Helm, or a chart that it
     * cannot render.
     */
    'construct',
    /**
     * Finds what a preview may not hold, since it could touch another stage: a namespace or host that is not its own,
     * or a cluster-wide object.
     */
    'preview',
  ],
  error: [
    /** Finds a construct that is made after `app.synth()`, as with a missing `await`. */
    'after-synth',
    /** Finds an `argoCd.path` that is not where git has `dist/`. */
    'argocd-path',
    /** Finds cdk8s's own `Helm`, which changes values and takes Helm's namespace. Use `HelmChart`. */
    'cdk8s-helm',
    /** Finds `tls` in an `expose` that goes through a Gateway's listener for plain HTTP, or through all listeners. */
    'gateway-tls',
    /** Finds a Task with the annotation `helm.sh/hook`, which does not decide when it runs. */
    'helm-hook',
    /** Finds `[object Object]` in a string, or `undefined` in a name, host, image, URL or variable. */
    'interpolation',
    /** Finds a construct that moves to another stack, and would change its namespace. */
    'moved-from',
    /** Finds a `cdk8s.yaml` under which the cdk8s CLI empties `dist/` before each run. */
    'output-folder',
    /** Finds a patch that changes what a build makes, and not its tag. */
    'patched-build',
    /**
     * Finds a prop that the class lacks, which a spread or JavaScript hid from the compiler. Of a subclass's own props,
     * only a near miss of ours counts.
     */
    'unknown-prop',
    /** Finds a hand-written wave or phase that contradicts a `dependsOn` or a build. */
    'wave-conflict',
  ],
  warning: [
    /** Finds a chart that calls `lookup` with these values, and so always renders as a first install. */
    'chart-lookup',
    /** Finds a top-level key in a chart's `values` that the chart does not know. */
    'chart-value',
    /** Finds a warning of Helm's own, such as for an object that it leaves out because it does not know its hook. */
    'chart-warning',
    /** Finds a key written twice in an included file, where the last one wins. */
    'duplicate-key',
    /** Finds a stack with no object. */
    'empty-stack',
    /**
     * Finds an image that an `S2IBuild` of another stage builds. It is an error if `buildsFrom` cannot bring it to this
     * cluster.
     */
    'foreign-image',
    /** Finds an `expose` whose port is a guess among several, is for metrics, or bypasses a sidecar's `http`. */
    'guessed-port',
    /**
     * Finds CRLF in a `Config`'s script, or in a file that git gives other checkouts with LF. If a file needs CRLF,
     * give it `eol=crlf` in `.gitattributes`.
     */
    'line-endings',
    /** Finds a file that we did not write, in a folder that Argo CD syncs. */
    'stray-file',
    /** Finds a `suppress` that can silence nothing. */
    'unknown-check',
    /**
     * Finds a custom resource, or an entry of `kinds`, whose type is a typo of a known one. The known types are those
     * of a CRD in any stage or in `crds`, of a known operator, and of a `kinds` entry that is in use. Real kinds often
     * differ in an abbreviation, a digit or a short word, as `TCPRoute` and `TLSRoute` do, so that is no typo.
     */
    'unknown-kind',
    /** Finds a build whose branch has no pinned commit, so that a push builds nothing. */
    'unpinned-build',
    /** Finds a resolver that would rename, move or redirect an Application or a stack's own hook. */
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
