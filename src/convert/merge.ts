import { getKey, isPlainMap } from '../k8s/data';
import { camelCase } from './identifiers';
import { Code, Fields } from './print';
import type { Scope } from './scope';
import { OPEN_MAPS, typeFor } from './types';
import { type ConstructName, type Path, type Props, Ref, plainProps } from './unit';

/** Where in the stack a value is. */
export interface Site {
  readonly scope: Scope;
  readonly construct: ConstructName | 'Stack';
  /** What the names of its props start with. */
  readonly prefix: string;
  /** Whether the construct is all that the stack is about, so that its props need no prefix. */
  readonly central: boolean;
  /** The code that stands for these values, one for each stage of the scope, without a prop. */
  known(values: readonly unknown[], path: Path): Code | undefined;
}

/** Maps that become lists, in which order matters. */
const ORDERED = new Set(['env', 'ports', 'mounts', 'volumes', 'sidecars', 'initContainers', 'storage']);
/** Maps that have one of several shapes, which must not be mixed. */
const SHAPED = /Probe$|^(expose|strategy|updateStrategy|disruptionBudget|affinity)$/;
const VAGUE = /^(name|value|type|path|key|kind|cpu|memory|min|max|port|size|requests|limits|storage|number)$/;
const SILENT = new Set(['spec', 'metadata', 'template', 'pod', 'container', 'resources', 'data', 'files']);

/** One expression for the values that a field has in each stage of a scope. What differs becomes a prop. */
export function mergeValues(values: readonly unknown[], site: Site, path: Path = [], words: string[] = []): unknown {
  const [first] = values;
  if (values.every((value) => value === undefined)) return undefined;
  const known = site.known(values, path);
  if (known) return known;
  if (values.some((value) => value instanceof Ref)) return mergeValues(values.map(plainProps), site, path, words);
  if (typeof first !== 'object' || first === null) {
    return values.every((value) => value === first) ? first : parameter(values, site, path, words);
  }
  if (values.every(isPlainMap)) return mergeMaps(values, site, path, words) ?? parameter(values, site, path, words);
  if (!values.every(Array.isArray) || !areAligned(values)) return parameter(values, site, path, words);
  return values[0]!.map((item, at) => {
    const named = typeof item?.name === 'string' && values.every((list) => list[at].name === item.name);
    const items = values.map((list) => list[at]);
    return mergeValues(items, site, [...path, at], named ? [...words, item.name] : words);
  });
}

function mergeMaps(maps: readonly Props[], site: Site, path: Path, words: string[]): Fields | undefined {
  const field = String(path.at(-1) ?? '');
  const inOrder = site.construct !== 'Resource' && ORDERED.has(field);
  const keys = unionOfKeys(maps, inOrder);
  if (!keys) return undefined;
  const valuesOf = (key: string): unknown[] => maps.map((map) => getKey(map, key));
  const isPartial = (key: string): boolean => valuesOf(key).includes(undefined);
  const isSource = ['env', 'volumes', 'mounts', 'envFrom'].includes(String(path.at(-2)));
  if ((SHAPED.test(field) || isSource) && keys.some(isPartial)) return undefined;

  const entries: [string | undefined, unknown][] = [];
  for (let at = 0; at < keys.length;) {
    // The types of open maps take no `undefined`, so keys that some stages lack are spread in.
    let end = at;
    while (OPEN_MAPS.has(field) && end < keys.length && isPartial(keys[end]!)) end++;
    if (end === at) {
      const key = keys[at++]!;
      entries.push([key, mergeValues(valuesOf(key), site, [...path, key], SILENT.has(key) ? words : [...words, key])]);
      continue;
    }
    if (end - at === keys.length) return undefined;
    const run = keys.slice(at, (at = end));
    const extras = maps.map((map) => run.filter((key) => getKey(map, key) !== undefined).map((key) => [key, map[key]]));
    const values = extras.map((extra) => (extra.length > 0 ? Object.fromEntries(extra) : undefined));
    entries.push([undefined, parameter(values, site, path, [...words.slice(0, -1), `extra ${field}`])]);
  }
  return new Fields(entries);
}

/** The keys of all maps, in an order that agrees with each. Undefined if order matters and there is none. */
function unionOfKeys(maps: readonly Props[], inOrder: boolean): string[] | undefined {
  const lists = maps.map((map) => Object.keys(map).filter((key) => map[key] !== undefined));
  let union = lists[0]!;
  for (const list of lists.slice(1)) {
    const known = new Set(union);
    const following = new Map<string | undefined, string[]>([[undefined, []]]);
    let run = following.get(undefined)!;
    for (const key of list) {
      if (known.has(key)) following.set(key, (run = []));
      else run.push(key);
    }
    union = [...following.get(undefined)!, ...union.flatMap((key) => [key, ...(following.get(key) ?? [])])];
  }
  const place = new Map(union.map((key, at) => [key, at]));
  const agrees = (list: string[]): boolean =>
    list.every((key, at) => !at || place.get(key)! > place.get(list[at - 1]!)!);
  return !inOrder || lists.every(agrees) ? union : undefined;
}

/** Whether lists have the same items in the same places, so that it reads well to compare them one by one. */
function areAligned(lists: readonly unknown[][]): boolean {
  const [first] = lists as [unknown[]];
  if (lists.some((list) => list.length !== first.length)) return false;
  const differing = first.filter((item, at) => typeof item !== 'object' && lists.some((list) => list[at] !== item));
  return differing.length === 0 || (differing.length === 1 && first.length > 2);
}

function parameter(given: readonly unknown[], site: Site, path: Path, words: readonly string[]): Code {
  const values = given.map(plainProps);
  const last = words.at(-1) ?? String(path.at(-1) ?? 'props');
  // Of `app.kubernetes.io/version`, the last part says enough.
  const leaf = last.slice(last.lastIndexOf('/') + 1);
  const short = camelCase(VAGUE.test(leaf) ? (words.at(-2) ?? '') : '', leaf);
  const candidates = [camelCase(site.prefix, short), camelCase(site.prefix, ...words.slice(0, -1), leaf)];
  const vague = VAGUE.test(short);
  return site.scope.use({
    candidates: site.central && !vague ? [short, camelCase(...words), ...candidates] : candidates,
    values: new Map(site.scope.stages.map((stage, at) => [stage, values[at]])),
    type: typeFor(values, site.construct, path),
    // Equal numbers and flags are more often chance than one setting.
    sharedName: !vague && values.some((value) => ['string', 'object'].includes(typeof value)) ? short : undefined,
  });
}
