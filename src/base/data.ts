import { createHash } from 'node:crypto';

/** Whether a value is a map made by `{}` or JSON, in any realm, as opposed to an array or an instance of a class. */
export function isPlainMap(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Assigns a key that came from a user: plain assignment of `__proto__` would lose it. */
export function setKey<T>(map: Record<string, T>, key: string, value: T): void {
  if (key === '__proto__')
    Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
  else map[key] = value;
}

/** Reads a key that came from a user: plain access finds `constructor` on every object. */
export function getKey<T>(map: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return map && Object.hasOwn(map, key) ? map[key] : undefined;
}

/** The maps in a list, or none if it is no list. For reading manifests that may be malformed. */
export function mapsIn<T>(list: readonly T[] | undefined | null): T[] {
  if (!Array.isArray(list)) return [];
  // `filter` makes room for 17 items, and most of these lists have one.
  return list.every(isObject) ? list.slice() : list.filter(isObject);
}

const isObject = (item: unknown): boolean => typeof item === 'object' && item !== null;

/** Adds a value to the list that a map holds under a key. */
export function addTo<K, V>(map: Map<K, V[]>, key: K, value: V): void {
  const list = map.get(key);
  if (list) list.push(value);
  else map.set(key, [value]);
}

/** Adds a value to the set that a map holds under a key. */
export function addToSet<K, V>(map: Map<K, Set<V>>, key: K, value: V): void {
  map.set(key, (map.get(key) ?? new Set<V>()).add(value));
}

/** Orders strings by code unit, which is the same on every machine. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** JSON with sorted keys: equal for equal data, however it was built. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  if (!isPlainMap(value)) return JSON.stringify(value) ?? 'null';
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${keys
    .sort()
    .map((key) => `${JSON.stringify(key)}:${canonicalJson(value[key])}`)
    .join(',')}}`;
}

/** The first hex digits of the data's SHA-256. Names and tags on users' clusters hold these: it can never change. */
export function hashOf(value: unknown, length: number): string {
  return createHash('sha256').update(canonicalJson(value)).digest('hex').slice(0, length);
}

/** The value under a key, made at its first use. */
export function cached<K, V>(
  map: { get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  make: () => NoInfer<V>,
): V {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make()));
  return value;
}

/** One field of each map in a list that may be malformed. */
export function fieldOfEach(list: unknown, field: string): unknown[] {
  return mapsIn(list as Record<string, unknown>[]).map((item) => item[field]);
}
