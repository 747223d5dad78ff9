/** A quick bound that the data's JSON stays under, in bytes, however it is escaped. */
export function sizeBound(value: unknown): number {
  if (typeof value === 'string') return 6 * value.length + 3;
  if (typeof value !== 'object' || value === null) return 25;
  let size = 3;
  if (Array.isArray(value)) for (const item of value) size += sizeBound(item);
  else for (const key in value) size += 6 * key.length + 3 + sizeBound((value as Record<string, unknown>)[key]);
  return size;
}
