// Values that differ between two renders of a chart.
import { canonicalJson, getKey, isPlainMap, setKey } from '../base/data';
import { UserError } from '../base/errors';
import { titleOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';

/** Stands for such a value until a patch replaces it. It is a valid name and valid base64, so it trips no other check. */
const VARYING = 'differsbetweentworenders';

/** The objects, with a mark in place of each value on which the renders disagree. */
export function markVarying(first: readonly Manifest[], second: readonly Manifest[]): Manifest[] {
  const odd = [...first, ...second].find((_, at) => first[at]?.kind !== second[at]?.kind);
  if (odd)
    throw new UserError(`two renders give different objects, from ${titleOf(odd)} on; turn that part off in values`);
  return first.map((manifest, at) => merge(manifest, second[at]) as Manifest);
}

function merge(a: unknown, b: unknown): unknown {
  if (Array.isArray(a) && Array.isArray(b) && a.length === b.length) return a.map((item, at) => merge(item, b[at]));
  if (!isPlainMap(a) || !isPlainMap(b)) return a === b ? a : VARYING;
  if (canonicalJson(Object.keys(a).sort()) !== canonicalJson(Object.keys(b).sort())) return VARYING;
  const merged: Record<string, unknown> = {};
  for (const key of Object.keys(a)) setKey(merged, key, merge(a[key], getKey(b, key)));
  return merged;
}

/** The fields that hold the mark. */
export function varyingFields(value: unknown, path = ''): string[] {
  if (typeof value === 'string') return value.includes(VARYING) ? [path] : [];
  if (Array.isArray(value)) return value.flatMap((item, at) => varyingFields(item, `${path}[${at}]`));
  return isPlainMap(value)
    ? Object.keys(value).flatMap((key) => varyingFields(value[key], path ? `${path}.${key}` : key))
    : [];
}
