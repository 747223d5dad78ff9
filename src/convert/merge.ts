import { getKey, isPlainMap } from '../base/data';
import { camelCase } from './identifiers';
import { Expression, ObjectLiteral } from './print';
import type { PropsScope } from './props-scope';
import { OPEN_MAPS, typeFor } from './types';
import { type ConstructName, type Path, type Props, ObjectRef, plainProps } from './construct-spec';

/** Where in the stack a value is. */
export interface MergeContext {
  readonly scope: PropsScope;
  readonly construct: ConstructName | 'Stack';
  /** What the names of its props start with. */
  readonly prefix: string;
  /** Whether the construct is all that the stack is about, so that its props need no prefix. */
  readonly isMainConstruct: boolean;
  /** The code that stands for these values, one for each stage of the scope, without a prop. */
  known(values: readonly unknown[], path: Path): Expression | undefined;
}

/** Maps that become lists, in which order matters. */
const ORDERED_MAPS = new Set(['env', 'ports', 'mounts', 'volumes', 'sidecars', 'initContainers', 'storage']);
/** Maps that have one of several shapes, which must not be mixed. */
const UNION_FIELDS = /Probe$|^(expose|strategy|updateStrategy|disruptionBudget|affinity)$/;
const GENERIC_NAMES = /^(name|value|type|path|key|kind|cpu|memory|min|max|port|size|requests|limits|storage|number)$/;
const OMITTED_FROM_NAMES = new Set(['spec', 'metadata', 'template', 'pod', 'container', 'resources', 'data', 'files']);

/** One expression for the values that a field has in each stage of a scope. What differs becomes a prop. */
export function mergeValues(
  values: readonly unknown[],
  context: MergeContext,
  path: Path = [],
  words: string[] = [],
): unknown {
  const [first] = values;
  if (values.every((value) => value === undefined)) return undefined;
  const known = context.known(values, path);
  if (known) return known;
  if (values.some((value) => value instanceof ObjectRef))
    return mergeValues(values.map(plainProps), context, path, words);
  if (typeof first !== 'object' || first === null) {
    return values.every((value) => value === first) ? first : propFor(values, context, path, words);
  }
  if (values.every(isPlainMap)) return mergeMaps(values, context, path, words) ?? propFor(values, context, path, words);
  if (!values.every(Array.isArray) || !areAligned(values)) return propFor(values, context, path, words);
  return values[0]!.map((item, at) => {
    const named = typeof item?.name === 'string' && values.every((list) => list[at].name === item.name);
    const items = values.map((list) => list[at]);
    return mergeValues(items, context, [...path, at], named ? [...words, item.name] : words);
  });
}

function mergeMaps(
  maps: readonly Props[],
  context: MergeContext,
  path: Path,
  words: string[],
): ObjectLiteral | undefined {
  const field = String(path.at(-1) ?? '');
  const inOrder = context.construct !== 'Resource' && ORDERED_MAPS.has(field);
  const keys = unionOfKeys(maps, inOrder);
  if (!keys) return undefined;
  const valuesOf = (key: string): unknown[] => maps.map((map) => getKey(map, key));
  const isPartial = (key: string): boolean => valuesOf(key).includes(undefined);
  const isSource = ['env', 'volumes', 'mounts', 'envFrom'].includes(String(path.at(-2)));
  if ((UNION_FIELDS.test(field) || isSource) && keys.some(isPartial)) return undefined;

  const entries: [string | undefined, unknown][] = [];
  for (let at = 0; at < keys.length;) {
    // The types of open maps take no `undefined`, so keys that some stages lack are spread in.
    let end = at;
    while (OPEN_MAPS.has(field) && end < keys.length && isPartial(keys[end]!)) end++;
    if (end === at) {
      const key = keys[at++]!;
      const named = OMITTED_FROM_NAMES.has(key) ? words : [...words, key];
      entries.push([key, mergeValues(valuesOf(key), context, [...path, key], named)]);
      continue;
    }
    if (end - at === keys.length) return undefined;
    const run = keys.slice(at, (at = end));
    const extras = maps.map((map) => run.filter((key) => getKey(map, key) !== undefined).map((key) => [key, map[key]]));
    const values = extras.map((extra) => (extra.length > 0 ? Object.fromEntries(extra) : undefined));
    entries.push([undefined, propFor(values, context, path, [...words.slice(0, -1), `extra ${field}`])]);
  }
  return new ObjectLiteral(entries);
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

function propFor(given: readonly unknown[], context: MergeContext, path: Path, words: readonly string[]): Expression {
  const values = given.map(plainProps);
  const last = words.at(-1) ?? String(path.at(-1) ?? 'props');
  // Of `app.kubernetes.io/version`, the last part says enough.
  const leaf = last.slice(last.lastIndexOf('/') + 1);
  const short = camelCase(GENERIC_NAMES.test(leaf) ? (words.at(-2) ?? '') : '', leaf);
  const candidates = [camelCase(context.prefix, short), camelCase(context.prefix, ...words.slice(0, -1), leaf)];
  const vague = GENERIC_NAMES.test(short);
  return context.scope.use({
    candidates: context.isMainConstruct && !vague ? [short, camelCase(...words), ...candidates] : candidates,
    values: new Map(context.scope.stages.map((stage, at) => [stage, values[at]])),
    type: typeFor(values, context.construct, path),
    // Two equal numbers or flags are usually a coincidence, so they do not share a prop.
    sharedName: !vague && values.some((value) => ['string', 'object'].includes(typeof value)) ? short : undefined,
  });
}
