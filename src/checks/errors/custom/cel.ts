// Evaluates a CRD's CEL rules. Whatever we cannot evaluate passes.
import type { CelEnv, CelInput, CelResult } from '@bufbuild/cel';
import { cached, compareText, isPlainMap } from '../../../base/data';
import type { CrdSchema } from '../../../k8s/crd';
import type { PathSegment } from '../walk/rule';
import { celLibrary, celStrings } from './libraries';
import { type CelRule, fieldSchema, itemKey } from './schema';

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

const programs = new Map<string, (variables: Variables) => CelResult | undefined>();
let environment: CelEnv | undefined;

/** Says how a value breaks a rule, if it does. `old` is the value that it replaces. */
export function brokenRule(rule: CelRule, schema: CrdSchema, value: unknown, old?: unknown): BrokenRule | undefined {
  // The library has no optional values, and here the old one is always there.
  const unwrapped = (text: string): string =>
    rule.optionalOldSelf
      ? text.replace(/\boldSelf\.hasValue\(\)/g, 'true').replace(/\b(oldSelf)\.value\(\)/g, '$1')
      : text;
  const program = programOf(unwrapped(rule.rule));
  let hasUnordered = false;
  const variables = (sorted: boolean): Variables => {
    const order = (list: unknown[], key: (item: unknown) => string): unknown[] => {
      hasUnordered = true;
      return sorted ? [...list].sort((a, b) => compareText(key(a), key(b))) : list;
    };
    return { self: toCel(value, schema, order), ...(old !== undefined && { oldSelf: toCel(old, schema, order) }) };
  };
  try {
    const written = variables(false);
    const result = program(written);
    // A live object may have fields that git does not show, so a missing one says nothing of an update.
    if (result !== false && !(old === undefined && lacksField(result))) return undefined;
    if (hasUnordered && (JOINS_OR_COMPARES_LISTS.test(rule.rule) || program(variables(true)) === true))
      return undefined;
    const computed = rule.messageExpression && programOf(unwrapped(rule.messageExpression))(written);
    const message = (typeof computed === 'string' && computed.trim()) || rule.message || rule.rule;
    const below = [...(rule.fieldPath ?? '').matchAll(/\['(.*?)'\]|\.([^.[]+)/g)].map((step) => (step[1] ?? step[2])!);
    return { below, message: message.replace(/\s+/g, ' ').trim().replace(/\.$/, '') };
  } catch {
    return undefined;
  }
}

/** The server refuses an object when a rule reads a field that it lacks. It makes up the name for a `generateName`. */
function lacksField(result: unknown): boolean {
  if (!celLibrary().isCelError(result)) return false;
  return /^field not found: (?!name$)/.test(result.message) && [result.cause ?? []].flat().every(lacksField);
}

function programOf(expression: string): (variables: Variables) => CelResult | undefined {
  return cached(programs, expression, () => {
    const { parse, plan } = celLibrary();
    environment ??= newEnvironment();
    try {
      const parsed = parse(expression);
      for (const node of nodesIn(parsed.expr)) {
        if (typeof node.field === 'string') node.field = unescaped(node.field);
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

function newEnvironment(): CelEnv {
  const { CelScalar, celEnv, celMethod, listType } = celLibrary();
  const { INT, STRING } = CelScalar;
  // The library drops what follows the last part, and the server keeps it in that part.
  const split = celMethod('split', STRING, [STRING, INT], listType(STRING), function (separator, limit) {
    const [parts, last] = [this.split(separator), Number(limit) - 1];
    if (limit === 0n) return [];
    return limit < 0n || parts.length <= last ? parts : [...parts.slice(0, last), parts.slice(last).join(separator)];
  });
  return celEnv({ funcs: [...celStrings(), split] });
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

/** A value with the CEL types that its schema gives it. It throws on a time or duration that it cannot read. */
function toCel(
  value: unknown,
  schema: CrdSchema,
  order: (list: unknown[], key: (item: unknown) => string) => unknown[],
): CelInput {
  if (typeof value === 'number') return schema?.type !== 'number' && Number.isInteger(value) ? BigInt(value) : value;
  if (typeof value === 'string') return textToCel(value, schema?.format);
  if (Array.isArray(value)) {
    const key = itemKey(schema);
    return (key ? order(value, key) : value).map((item) => toCel(item, schema?.items, order));
  }
  if (!isPlainMap(value)) return value as boolean | null;
  const fields = Object.entries(value).filter(([, child]) => child !== null || schema?.additionalProperties);
  return new Map(fields.map(([field, child]) => [field, toCel(child, fieldSchema(schema, field), order)]));
}

function textToCel(text: string, format: unknown): CelInput {
  if (format === 'byte') return Uint8Array.from(Buffer.from(text, 'base64'));
  if (format !== 'duration' && format !== 'date' && format !== 'date-time') return text;
  const convert = programOf(format === 'duration' ? 'duration(self)' : 'timestamp(self)');
  const converted = convert({ self: format === 'date' ? `${text}T00:00:00Z` : text });
  if (converted === undefined || celLibrary().isCelError(converted)) throw new Error(`${text} is no ${format}`);
  return converted;
}
