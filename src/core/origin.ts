import * as path from 'node:path';
import type { IConstruct } from 'constructs';

/** A call stack, kept unformatted until a finding needs it. */
export interface Trace {
  readonly stack?: string;
}

// Registered symbols survive a second copy of this package in node_modules.
const ORIGIN = Symbol.for('cdk8s-stages.origin');
export const RESOURCE = Symbol.for('cdk8s-stages.Resource');
/** On a renamed stage or stack: its new id. Its construct keeps the first, since cdk8s hashes paths into selectors. */
export const NEW_ID = Symbol.for('cdk8s-stages.newId');
const OUR_FRAME = /[\\/]src[\\/](?:core|constructs|testing)\b/;
const PACKAGE = path.join(__dirname, '..', '..');

let muted = false;

export function trace(): Trace {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 13;
  const holder = new Error();
  Error.stackTraceLimit = limit;
  return holder;
}

/** Remembers the line of the user's code that is making this construct. */
export function recordOrigin(construct: IConstruct): void {
  if (!muted) Object.defineProperty(construct, ORIGIN, { value: trace(), configurable: true });
}

/** The line that is running, unless that says nothing of where a mistake was made. */
export const ownTrace = (): Trace | undefined => (muted ? undefined : trace());

/** Makes constructs, or finds problems, that come from the same line as their scope. No trace is taken for them. */
export function sharingOrigin<T>(make: () => T): T {
  const before = muted;
  muted = true;
  try {
    return make();
  } finally {
    muted = before;
  }
}

/** A construct's path, by the ids that the user's code has today. */
export function pathOf({ node }: IConstruct): string {
  if (!node.scopes.some((scope) => NEW_ID in scope)) return node.path;
  return node.scopes
    .slice(1)
    .map((scope) => (NEW_ID in scope ? scope[NEW_ID] : scope.node.id))
    .join('/');
}

/** The construct that the user wrote: this one, or the one that derived it. */
export function authorOf(construct: IConstruct): IConstruct {
  const { scope, id } = construct.node;
  const derived = !(ORIGIN in construct) && RESOURCE in construct;
  return scope && (derived || id === 'Resource') ? scope : construct;
}

/** `file:line` in the user's code: of the trace if there is one, else where the construct or its scope was made. */
export function locationOf(construct: IConstruct, at?: Trace): string | undefined {
  const own = at && userLine(at, construct);
  if (own) return own;
  for (let scope: IConstruct | undefined = construct; scope; scope = scope.node.scope) {
    const origin = (scope as { [ORIGIN]?: Trace })[ORIGIN];
    const line = origin && userLine(origin, scope);
    if (line) return line;
  }
  return undefined;
}

function userLine({ stack = '' }: Trace, construct: IConstruct): string | undefined {
  // A subclass's `super(…)` is the same line for every instance; the line with `new` tells them apart.
  const classes = new Set<string>();
  for (let kind = Object.getPrototypeOf(construct); kind; kind = Object.getPrototypeOf(kind)) {
    classes.add(`new ${kind.constructor.name}`);
  }
  return firstUserLine(stack, classes);
}

/**
 * The first line of a stack trace that is in neither this package, nor another, nor one of the functions named.
 * JavaScript outside the project's folder is probably a linked library, so it counts only if there is nothing else.
 */
export function firstUserLine(stack: string, skipped: ReadonlySet<string> = new Set()): string | undefined {
  let linked: string | undefined;
  for (const frame of stack.split('\n')) {
    const [, caller = '', address, line] = /^\s+at (?:(.*?) \()?(.+?):(\d+):\d+\)?$/.exec(frame) ?? [];
    if (!address || address.startsWith('node:') || skipped.has(caller)) continue;
    const file = address.startsWith('file://') ? decodeURI(address.replace(/^file:\/\/(?:\/(?=\w:))?/, '')) : address;
    const ours = file.startsWith(PACKAGE) && OUR_FRAME.test(file.slice(PACKAGE.length));
    if (ours || /[\\/]node_modules[\\/]/.test(file)) continue;
    const relative = path.relative('.', file).replaceAll('\\', '/');
    if (!/^\.\.\/.*\.[cm]?js$/.test(relative)) return `${relative}:${line}`;
    linked ??= `${relative}:${line}`;
  }
  return linked;
}
