const isMap = (value) => value !== null && typeof value === 'object' && !Array.isArray(value);

/** A strategic merge patch, which custom resources refuse. Of these kinds' lists, only a stream's tags merge by key. */
export function strategicMerge(target, patch) {
  if (!isMap(patch)) return patch;
  const result = new Map(Object.entries(isMap(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (key.startsWith('$')) continue;
    if (value === null) result.delete(key);
    else if (key === 'tags' && Array.isArray(value)) result.set(key, mergeByName(result.get(key) ?? [], value));
    else result.set(key, strategicMerge(result.get(key), value));
  }
  return Object.fromEntries(result);
}

function mergeByName(items, patches) {
  const byName = new Map(items.map((item) => [item.name, item]));
  for (const patch of patches) {
    if (patch.$patch === 'delete') byName.delete(patch.name);
    else byName.set(patch.name, strategicMerge(byName.get(patch.name), patch));
  }
  return [...byName.values()];
}
