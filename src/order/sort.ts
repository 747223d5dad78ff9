import { addTo } from '../base/data';

/** Either the nodes, each after all that it follows, or a cycle, in which each node follows the next. */
export type Sorted<T> = { readonly order: T[]; readonly cycle?: undefined } | { readonly cycle: T[] };

/** Sorts a graph in time linear in its nodes and edges, without recursion. */
export function sortTopologically<T>(nodes: Iterable<T>, earlierOf: (node: T) => readonly T[]): Sorted<T> {
  const order: T[] = [];
  const done = new Map<T, boolean>();
  for (const root of nodes) {
    if (done.has(root)) continue;
    const trail = [{ node: root, earlier: earlierOf(root), next: 0 }];
    done.set(root, false);
    while (trail.length > 0) {
      const step = trail[trail.length - 1]!;
      const node = step.earlier[step.next++];
      if (node === undefined) {
        done.set(step.node, true);
        order.push(step.node);
        trail.pop();
      } else if (!done.has(node)) {
        done.set(node, false);
        trail.push({ node, earlier: earlierOf(node), next: 0 });
      } else if (!done.get(node)) {
        const path = trail.map((visited) => visited.node);
        return { cycle: path.slice(path.indexOf(node)) };
      }
    }
  }
  return { order };
}

/** The sets of two or more nodes that all lead to each other, by Kosaraju's method. */
export function ringsOf<T>(next: ReadonlyMap<T, readonly T[]>): T[][] {
  const [finished, seen, previous] = [[] as T[], new Set<T>(), new Map<T, T[]>()];
  for (const [node, targets] of next) for (const target of targets) addTo(previous, target, node);
  for (const root of next.keys()) {
    const trail = seen.has(root) ? [] : [{ node: root, at: 0 }];
    seen.add(root);
    while (trail.length > 0) {
      const step = trail.at(-1)!;
      const node = next.get(step.node)?.[step.at++];
      if (node === undefined) finished.push(trail.pop()!.node);
      else if (!seen.has(node) && seen.add(node)) trail.push({ node, at: 0 });
    }
  }
  const rings = finished.reverse().map((root) => {
    const ring = seen.delete(root) ? [root] : [];
    for (const node of ring) ring.push(...(previous.get(node) ?? []).filter((other) => seen.delete(other)));
    return ring;
  });
  return rings.filter((ring) => ring.length > 1);
}
