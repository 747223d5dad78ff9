import type { Manifest } from './types';

const bounds = new WeakMap<Manifest, number>();

/** A quick and generous bound on the bytes of a finished object's JSON, however that is escaped. */
export function sizeBound(manifest: Manifest): number {
  if (!bounds.has(manifest)) bounds.set(manifest, boundOf(manifest));
  return bounds.get(manifest)!;
}

function boundOf(value: unknown): number {
  if (typeof value === 'string') return 6 * value.length + 3;
  if (typeof value !== 'object' || value === null) return 25;
  let size = 3;
  if (Array.isArray(value)) for (const item of value) size += boundOf(item);
  else for (const key in value) size += 6 * key.length + 3 + boundOf((value as Record<string, unknown>)[key]);
  return size;
}
