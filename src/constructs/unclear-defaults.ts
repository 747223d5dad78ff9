import type { Construct } from 'constructs';
import { getKey, isPlainMap } from '../base/data';
import { warn } from '../core/problems';
import { fieldsOfReplacedList, mapOverNull } from '../core/with-defaults';
import type { Expose } from './expose';

// These merges are probably not what their author meant. Correcting one would restart pods or rename an Ingress for
// those who run the result, so each is a warning that says what to write.

/** A default that is still set although a later default removed its whole map with `null`. */
export interface KeptDefault {
  /** The map, as in `sidecars.proxy.env`. */
  readonly prop: string;
  /** The keys that lead from that map to the value. */
  readonly keys: readonly string[];
}

/** Finds them in merged props. */
export function keptDefaults(value: unknown, path: readonly string[] = []): KeptDefault[] {
  // Deeper than this lies only wire format, and the limit ends the walk of a value that contains itself.
  if (path.length > 5 || !(isPlainMap(value) || Array.isArray(value))) return [];
  const written = mapOverNull(value);
  if (written) return keysNotIn(written, value).map((keys) => ({ prop: path.join('.'), keys }));
  const kept: KeptDefault[] = [];
  for (const [key, field] of Object.entries(value)) {
    // Component corrects these two itself, since they reach no pod.
    if (typeof field !== 'object' || (path.length === 0 && (key === 'labels' || key === 'annotations'))) continue;
    kept.push(...keptDefaults(field, [...path, key]));
  }
  return kept;
}

function keysNotIn(written: unknown, merged: unknown): string[][] {
  if (written === merged || !isPlainMap(written) || !isPlainMap(merged)) return [];
  return Object.entries(merged).flatMap(([key, value]) => {
    const own = getKey(written, key);
    if (own === undefined) return value === null || value === undefined ? [] : [[key]];
    return keysNotIn(own, value).map((keys) => [key, ...keys]);
  });
}

export function warnOfKeptDefaults(scope: Construct, kept: readonly KeptDefault[]): void {
  for (const { prop, keys } of kept) {
    const removal = keys.reduceRight(
      (inner, key) => `{ ${/^[a-z_]\w*$/i.test(key) ? key : `'${key}'`}: ${inner} }`,
      'null',
    );
    const fault = `${prop} is null, but a map is merged over that, so the default for ${keys.join('.')} still applies`;
    const fix = `add ${removal} to ${prop} to remove it, which can restart the pods, or give it a value there to keep it`;
    warn(scope, 'unclear-default', `${fault}; ${fix}`);
  }
}

export function warnOfReplacedList(scope: Construct, entry: Expose): void {
  const lost = fieldsOfReplacedList(entry).filter(
    (field) => field !== 'name' && entry[field as keyof Expose] === undefined,
  );
  if (lost.length === 0) return;
  const fault = `expose replaces a default that is a list, so it does not get that list's ${lost.join(', ')}`;
  warn(scope, 'unclear-default', `${fault}; set each in expose, with null for none, or make the default a map`);
}
