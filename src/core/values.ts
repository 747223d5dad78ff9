import { isPlainMap, setKey } from '../base/data';
import { UserError } from '../base/errors';

/** Gives what should stand for a value at a path, or the value itself. */
export type Resolve = (value: NonNullable<unknown>, path: string[]) => unknown;

const DEEPEST = 1200;

/** A deep copy of maps and lists, without the keys that are undefined. It keeps nulls and instances of classes. */
export function copy<T>(value: T, dropNulls = false, depth = 0): T {
  if (typeof value !== 'object' || value === null) return value;
  if (depth > DEEPEST) throw new UserError('a value contains itself, which YAML cannot say; break the loop');
  if (Array.isArray(value)) {
    const list = [...value];
    for (let index = 0; index < list.length; index++) list[index] = copy(list[index], dropNulls, depth + 1);
    return list as T;
  }
  if (!isPlainMap(value)) return value;
  const result: Record<string, unknown> = {};
  for (const key in value) {
    const field = value[key];
    if (field === undefined || (field === null && dropNulls)) continue;
    const copied = typeof field === 'object' ? copy(field, dropNulls, depth + 1) : field;
    // This is the synth's hottest line, and is faster with an assignment of its own.
    if (key === '__proto__') setKey(result, key, copied);
    else result[key] = copied;
  }
  return result as T;
}

/** Whether data holds one of cdk8s's lazy values, or anything else that is not yet plain. */
export function holdsTokens(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return typeof value === 'function';
  if (Array.isArray(value)) return value.some(holdsTokens);
  if (!isPlainMap(value)) return true;
  for (const key in value) if (holdsTokens(value[key])) return true;
  return false;
}

/** Whether a prop holds a cdk8s `Lazy`. Deeper than this lies only wire format, which is resolved at the synth. */
export function holdsLazy(value: unknown, depth = 8): boolean {
  if (typeof value !== 'object' || value === null || depth === 0) return false;
  if (Array.isArray(value)) return value.some((item) => holdsLazy(item, depth - 1));
  if (!isPlainMap(value)) return typeof (value as { produce?: unknown }).produce === 'function';
  for (const key in value) if (holdsLazy(value[key], depth - 1)) return true;
  return false;
}

/** A deep copy in which cdk8s's lazy values, its wrapped quantities and what `custom` knows have become plain data. */
export function resolved(value: unknown, custom?: Resolve, path: string[] = []): unknown {
  if (value === null || value === undefined) return value;
  const replaced = custom?.(value, path) ?? value;
  if (!Object.is(replaced, value)) return resolved(replaced, custom, path);
  if (typeof value !== 'object') return value;

  const within = (key: string | number, field: unknown): unknown =>
    resolved(field, custom, custom ? [...path, `${key}`] : path);
  if (Array.isArray(value)) return value.map((item, index) => within(index, item));
  const token = value as { produce?: () => unknown; resolve?: () => unknown; value?: unknown };
  if (typeof token.resolve === 'function') return resolved(copy(token.resolve()), custom, path);
  if (isPlainMap(value)) {
    const result: Record<string, unknown> = {};
    for (const key of Object.keys(value)) {
      const field = within(key, value[key]);
      if (field !== undefined) setKey(result, key, field);
    }
    return result;
  }
  if (typeof token.produce === 'function') return resolved(copy(token.produce()), custom, path);
  return typeof token.value === 'string' || typeof token.value === 'number' ? token.value : value;
}

export interface BadValue {
  /** `value` cannot be written at all; `interpolation` can, and looks like a slip in a template string. */
  readonly check: 'value' | 'interpolation';
  readonly message: string;
}

const LONE_SURROGATE = /[\ud800-\udbff](?![\udc00-\udfff])|(?<![\ud800-\udbff])[\udc00-\udfff]/;
const SUSPECT = /[\ud800-\udfff]|undefined|\[object /;
const IN_NAME = /(?:^|[-.:/@])undefined(?:$|[-.:/@])/;
/** An image's repository is named by whoever publishes it, so there the word counts only as a whole part. */
const IN_IMAGE = /(?:^|[./@])undefined(?:$|[.:/@])|:(?:[^/]*[-.])?undefined(?:$|[-./@])/;
const NAMING_FIELDS = new Map([
  ['name', IN_NAME],
  ['namespace', IN_NAME],
  ['host', IN_NAME],
  ['image', IN_IMAGE],
]);

/** The quick test that nearly every manifest passes. */
function isSound(value: unknown): boolean {
  if (typeof value === 'string') return !SUSPECT.test(value);
  if (typeof value !== 'object') return typeof value === 'boolean' || Number.isFinite(value);
  if (Array.isArray(value)) {
    for (const item of value) if (!isSound(item)) return false;
  } else if (isPlainMap(value)) {
    for (const key in value) if (!isSound(value[key])) return false;
  } else return value === null;
  return true;
}

/** What JavaScript lets into a manifest that has no place there. `meant` gives names that are no slips. */
export function badValues(manifest: object, meant: () => string[] = () => []): BadValue[] {
  const found: BadValue[] = [];
  if (isSound(manifest)) return found;
  const path: (string | number)[] = [];
  const add = (check: BadValue['check'], fault: string): void => {
    const field = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('');
    found.push({ check, message: `${field.slice(1)} ${fault}` });
  };
  const visitText = (text: string): void => {
    if (LONE_SURROGATE.test(text)) add('value', 'holds half of a character; cut the text between characters');
    const slip = /\[object (?:Object|Promise)\]/.exec(text)?.[0];
    if (slip) add('interpolation', `holds "${slip}"; put a field of the object in the text, such as its name`);
    else if (text === 'undefined' && path.at(-3) === 'env')
      add('interpolation', 'is "undefined"; set the variable that was undefined');
    else if (/^[a-z][\w+.:-]*:\/\/(?:\S*[/:@])?undefined(?:$|[/:@?])/.test(text) && !/\s/.test(text)) {
      add('interpolation', 'is a URL with "undefined" in it; set the variable that was undefined');
    } else if (
      NAMING_FIELDS.get(`${path.at(-1)}`)?.test(meant().reduce((rest, name) => rest.replaceAll(name, 'x'), text))
    ) {
      add('interpolation', `is "${text}"; set the variable that was undefined`);
    }
  };
  const visit = (value: unknown): void => {
    if (typeof value === 'string') {
      if (SUSPECT.test(value)) visitText(value);
    } else if (Array.isArray(value) || isPlainMap(value)) {
      const keys: Iterable<string | number> = Array.isArray(value) ? value.keys() : Object.keys(value);
      for (const key of keys) {
        path.push(key);
        visit((value as Record<string | number, unknown>)[key]);
        path.pop();
      }
    } else if (typeof value === 'number') {
      if (!Number.isFinite(value)) add('value', `is ${value}; see to the sum or the variable that gave it`);
    } else if (value === undefined) add('value', 'is undefined; give it a value, or filter it out of the list');
    else if (value !== null && typeof value !== 'boolean') {
      const what = typeof value === 'object' ? value.constructor?.name : typeof value;
      add('value', `is a ${what}, which YAML cannot hold; give text, a number, a list or a plain map`);
    }
  };
  visit(manifest);
  return found;
}
