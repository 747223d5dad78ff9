// Evaluates a CRD's CEL rules. Whatever we cannot evaluate exactly passes.
import type { CelEnv, CelInput, CelResult } from '@bufbuild/cel';
import { cached, compareText, isPlainMap } from '../../../base/data';
import type { CrdSchema } from '../../../k8s/crd';
import type { PathSegment } from '../walk/rule';
import { ifExact, newEnvironment } from './cel-functions';
import { celLibrary } from './libraries';
import { type CelRule, fieldSchema, isTransition, itemKey } from './schema';

type Variables = Record<string, CelInput>;

export interface BrokenRule {
  /** From the value that has the rule to the field that the rule blames. */
  readonly below: PathSegment[];
  /** The rule in its author's words. */
  readonly message: string;
}

const ESCAPES: Record<string, string> = { underscores: '__', dot: '.', dash: '-', slash: '/' };
const RESERVED =
  /^__(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)__$/;
/** The server joins sets and keyed lists by key, and compares them with a written list in any order. */
const JOINS_OR_COMPARES_LISTS = /\+|[=!]=\s*\[[^\]]*,|,[^[]*\]\s*[=!]=/;
const OTHER_USE_OF_OPTIONAL = /\boldSelf\b(?!\s*\.\s*(?:hasValue|value|orValue)\()/;
/** The library's errors that the server has too, and for which it refuses the object. */
const FAILURE =
  /^(?:field not found|index -?\d+ out of bounds|u?int (?:divide|modulus) by zero|u?int overflow|Cannot convert .* to a BigInt|Failed to parse (?:duration|timestamp)|invalid argument to function substring)/s;

const programs = new Map<string, (variables: Variables) => CelResult | undefined>();
let environment: CelEnv | undefined;

/** Says how a value breaks a rule, if it does. `old` is the value that it replaces, if there is one. */
export function brokenRule(rule: CelRule, schema: CrdSchema, value: unknown, old?: unknown): BrokenRule | undefined {
  if (rule.optionalOldSelf && OTHER_USE_OF_OPTIONAL.test(rule.rule)) return undefined;
  const program = programOf(rule.rule);
  const escapedNames = `${rule.rule} ${rule.messageExpression}`.match(/\b\w*__\w+/g) ?? [];
  let hasUnordered = false;
  const variables = (sorted: boolean): Variables => {
    const order = (list: unknown[], key: (item: unknown) => string): unknown[] => {
      hasUnordered = true;
      return sorted ? [...list].sort((a, b) => compareText(key(a), key(b))) : list;
    };
    const [self, ...olds] = (old === undefined ? [value] : [value, old]).map((each) =>
      toCel(each, schema, { order, escapedNames }),
    );
    return { self: self!, oldSelf: rule.optionalOldSelf ? olds : (olds[0] ?? null) };
  };
  try {
    const written = variables(false);
    const result = ifExact(() => program(written));
    // A live object may have fields and items that git does not show, so a failure says nothing of an update.
    if (result !== false && (isTransition(rule) || !isFailure(result))) return undefined;
    if (hasUnordered && (JOINS_OR_COMPARES_LISTS.test(rule.rule) || program(variables(true)) === true))
      return undefined;
    const computed = rule.messageExpression && programOf(rule.messageExpression)(written);
    const message = (typeof computed === 'string' && computed.trim()) || rule.message || rule.rule;
    const below = [...(rule.fieldPath ?? '').matchAll(/\['(.*?)'\]|\.([^.[]+)/g)].map((step) => (step[1] ?? step[2])!);
    return { below, message: message.replace(/\s+/g, ' ').trim().replace(/\.$/, '') };
  } catch {
    return undefined;
  }
}

function isFailure(result: unknown): boolean {
  if (!celLibrary().isCelError(result)) return false;
  // `&&` and `||` list the errors of their other operands.
  return FAILURE.test(result.message) && (!Array.isArray(result.cause) || result.cause.every(isFailure));
}

function programOf(expression: string): (variables: Variables) => CelResult | undefined {
  return cached(programs, expression, () => {
    const { parse, plan } = celLibrary();
    environment ??= newEnvironment();
    try {
      const parsed = parse(expression);
      for (const node of nodesIn(parsed.expr)) {
        // Such as Kubernetes' own `quantity` and `isIP`. Operators have names such as `_+_`.
        const called = typeof node.function === 'string' && /^[a-z]/.test(node.function) ? node.function : undefined;
        if (called && !environment.funcs.find(called)) return () => undefined;
      }
      return plan(environment, parsed);
    } catch {
      return () => undefined;
    }
  });
}

function nodesIn(node: unknown): Record<string, unknown>[] {
  if (typeof node !== 'object' || node === null) return [];
  return [node as Record<string, unknown>, ...Object.values(node).flatMap(nodesIn)];
}

/** A rule writes the field `max-size` as `max__dash__size`, and `namespace` as `__namespace__`. */
function unescaped(field: string): string {
  return (
    RESERVED.exec(field)?.[1] ?? field.replace(/__(underscores|dot|dash|slash)__/g, (_, name: string) => ESCAPES[name]!)
  );
}

interface Conversion {
  /** Orders the items of a set or of a keyed list. */
  readonly order: (list: unknown[], key: (item: unknown) => string) => unknown[];
  /** The words of the rule that may be escaped names of fields. */
  readonly escapedNames: readonly string[];
}

/** A value with the CEL types that its schema gives it. It throws on a time or duration that it cannot read. */
function toCel(value: unknown, schema: CrdSchema, conversion: Conversion): CelInput {
  if (typeof value === 'number') return schema?.type !== 'number' && Number.isInteger(value) ? BigInt(value) : value;
  if (typeof value === 'string') return textToCel(value, schema?.format);
  if (Array.isArray(value)) {
    const key = itemKey(schema);
    return (key ? conversion.order(value, key) : value).map((item) => toCel(item, schema?.items, conversion));
  }
  if (!isPlainMap(value)) return value as boolean | null;
  const isMap = Boolean(schema?.additionalProperties);
  const given = Object.entries(value).filter(([, child]) => child !== null || isMap);
  const fields = new Map(given.map(([field, child]) => [field, toCel(child, fieldSchema(schema, field), conversion)]));
  // Only an object's fields are escaped, and never a map's keys.
  for (const name of isMap ? [] : conversion.escapedNames) {
    if (fields.has(unescaped(name))) fields.set(name, fields.get(unescaped(name))!);
  }
  // The library takes a key whose value is null for a missing one.
  return Object.assign(celLibrary().celMap(fields), { has: (key: unknown) => fields.has(key as string) });
}

function textToCel(text: string, format: unknown): CelInput {
  if (format === 'byte') return Uint8Array.from(Buffer.from(text, 'base64'));
  if (format !== 'duration' && format !== 'date' && format !== 'date-time') return text;
  const convert = programOf(format === 'duration' ? 'duration(self)' : 'timestamp(self)');
  const converted = convert({ self: format === 'date' ? `${text}T00:00:00Z` : text });
  if (converted === undefined || celLibrary().isCelError(converted)) throw new Error(`${text} is no ${format}`);
  return converted;
}
