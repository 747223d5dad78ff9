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
