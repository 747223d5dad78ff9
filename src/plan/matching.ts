import { addTo } from '../base/data';
import { idOf } from '../k8s/manifest';
import { clusterOf } from './fates';
import { type Placed, findRenames } from './renames';
import type { Pair, StackState } from './states';

/** Which object after the change is which before it. */
export interface Matching {
  readonly before: readonly Placed[];
  readonly after: readonly Placed[];
  /** The same object to a cluster, in whatever stack. It maps either way. */
  readonly same: ReadonlyMap<Placed, Placed>;
  /** Another object to a cluster, but the same to a person. It maps either way. */
  readonly renamed: ReadonlyMap<Placed, Placed>;
}

/** Matches the objects that stacks hold, or else the Applications that declare them. */
export function matchObjects(stacks: readonly Pair<StackState>[], which: 'manifests' | 'declared'): Matching {
  const place = (stack: StackState): Placed[] => {
    // Of two objects with one name, Argo CD applies the last.
    const unique = new Map(stack[which].map((manifest) => [idOf(manifest), manifest]));
    return [...unique.values()].map((manifest) => ({ manifest, stack }));
  };
  const before = stacks.flatMap((pair) => place(pair.before));
  const after = stacks.flatMap((pair) => place(pair.after));
  const same = new Map<Placed, Placed>();

  // Stages that name no cluster may each have an Argo CD of their own, so the nearest home is tried first.
  const homes = [
    (stack: StackState): string => `${stack.stage.name}/${stack.name}`,
    (stack: StackState): string => stack.stage.name,
    (stack: StackState): string => `${stack.stage.entry?.platform}/${stack.stage.entry?.cluster.context}`,
  ];
  for (const homeOf of homes) {
    const keyOf = ({ manifest, stack }: Placed): string =>
      `${homeOf(stack)} ${which === 'manifests' ? clusterOf(stack) : ''} ${idOf(manifest)}`;
    const waiting = new Map<string, Placed[]>();
    for (const old of before) if (!same.has(old)) addTo(waiting, keyOf(old), old);
    for (const now of after) {
      const old = same.has(now) ? undefined : waiting.get(keyOf(now))?.shift();
      if (old) same.set(old, now).set(now, old);
    }
  }

  const unmatched = (list: Placed[]): Placed[] => list.filter((placed) => !same.has(placed));
  const renames = [...findRenames(unmatched(before), unmatched(after))];
  return { before, after, same, renamed: new Map([...renames, ...renames.map(([old, now]) => [now, old] as const)]) };
}
