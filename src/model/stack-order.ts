import type { StageEntry } from '../assembly/assembly';
import type { Manifest } from '../k8s/types';

/** Whether a stack waits for another, directly or through others. */
export function leadsTo<T>(earlier: ReadonlyMap<T, Iterable<T>>, from: T, to: T): boolean {
  // A Set visits what is added to it during the loop.
  const reached = new Set([from]);
  for (const name of reached) for (const other of earlier.get(name) ?? []) reached.add(other);
  return reached.has(to);
}

/** For each stack, those to deploy before it: what it depends on, and those whose CRDs it uses unless they use its own. */
export function earlierStacksOf({ stacks }: StageEntry): Map<string, string[]> {
  const all = new Map(stacks.map(({ name, dependsOn, usesKindsOf = [] }) => [name, [...dependsOn, ...usesKindsOf]]));
  return new Map(
    stacks.map(({ name, dependsOn, usesKindsOf = [] }) => [
      name,
      [...dependsOn, ...usesKindsOf.filter((other) => !leadsTo(all, other, name))],
    ]),
  );
}

/** An object of one stack whose CRD is in another. */
export interface CrdUse {
  readonly object: Manifest;
  readonly user: string;
  readonly owner: string;
}

/**
 * The uses whose CRD never comes, one for each pair of stacks. A stack applies its CRDs only after the stacks that it
 * depends on are through, and `blocker` is one of those which cannot finish before the user has.
 */
export function deadlockedUses(
  uses: readonly CrdUse[],
  earlier: ReadonlyMap<string, readonly string[]>,
): (CrdUse & { readonly blocker: string })[] {
  const pairs = [...new Map(uses.map((use) => [`${use.user}/${use.owner}`, use])).values()];
  const awaited = new Map(earlier);
  for (const { user, owner } of pairs) awaited.set(user, [...awaited.get(user)!, ...earlier.get(owner)!]);
  return pairs.flatMap((use) => {
    const blocker = earlier.get(use.owner)!.find((stack) => leadsTo(awaited, stack, use.user));
    return blocker ? { ...use, blocker } : [];
  });
}
