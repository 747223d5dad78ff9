import type { IConstruct } from 'constructs';
import type { Dependency } from '../assembly/assembly';
import { addTo, addToSet, compareText } from '../base/data';
import { idOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import type { Kinds } from '../kinds/kind';
import { podsOf } from '../kinds/pods';
import { awaitedAmong } from '../order/awaited';
import type { StackDraft } from './draft';
import { pathOf } from './origin';
import type { Problem } from './problems';
import type { Stack } from './stack';
import type { Span, Tree } from './tree';

/** What `dependsOn` and `addDependency` said, in terms of objects and stacks. */
export interface Declared {
  readonly objects: Map<Stack, Dependency[]>;
  readonly stacks: Map<Stack, Set<Stack>>;
}

export function resolveDependencies(tree: Tree, drafts: ReadonlyMap<Stack, StackDraft>, problems: Problem[]): Declared {
  const stacks = new Map<Stack, Set<Stack>>();
  const pairs = new Map<Stack, Pairs>();
  const objectsIn = (span: Span, without?: Span): Manifest[] =>
    drafts
      .get(span.tree.stack)!
      .drafts.slice(span.start, span.end)
      .filter((_, index) => !without || span.start + index < without.start || span.start + index >= without.end)
      .filter((manifest) => manifest !== undefined);
  // Where nothing is safe to wait for, the dependency is kept as it was asked for, and a check speaks.
  const toAwait = (span: Span, without?: Span): Manifest[] => {
    const group = objectsIn(span, without);
    const safe = awaitedAmong(group, drafts.get(span.tree.stack)!.kinds);
    return safe.length > 0 ? safe : group;
  };
  const awaited = new Map<IConstruct, Manifest[]>();

  for (const [source, targets] of tree.dependents) {
    const fail = (check: string, message: string): void =>
      void problems.push({ severity: 'error', check, source, message });
    const from = tree.spans.get(source);
    const own = from && heldBack(objectsIn(from), drafts.get(from.tree.stack)!.kinds);
    for (const target of targets) {
      const to = tree.spans.get(target);
      if (source === target) fail('cycle', 'can never start: it depends on itself; remove that dependency');
      else if (!from || !own || !to || from.tree.stack.stage !== to.tree.stack.stage) {
        fail(
          'props',
          `depends on ${pathOf(target)}, but only stacks of one stage, and what is in them, can wait for each other`,
        );
      } else if (from.tree !== to.tree) {
        addToSet(stacks, from.tree.stack, to.tree.stack);
      } else {
        const { stack } = from.tree;
        if (!pairs.has(stack)) pairs.set(stack, new Pairs());
        if (!awaited.has(target)) awaited.set(target, toAwait(to));
        // Where one construct is inside the other, the dependency is between it and the rest.
        const later = isInside(target, source) ? heldBack(objectsIn(from, to), drafts.get(stack)!.kinds) : own;
        const earlier = isInside(source, target) ? toAwait(to, from) : awaited.get(target)!;
        pairs.get(stack)!.add(later, earlier);
      }
    }
  }
  return { stacks, objects: new Map([...pairs].map(([stack, declared]) => [stack, declared.toDependencies()])) };
}

function isInside(construct: IConstruct, scope: IConstruct): boolean {
  return construct.node.path.startsWith(`${scope.node.path}/`);
}

/** A Service goes with the first workload that it selects, which may be one that the group depends on. */
function heldBack(group: Manifest[], kinds: Kinds): Manifest[] {
  const hasWorkload = group.some((manifest) => podsOf(manifest, kinds));
  return hasWorkload ? group.filter((manifest) => !kinds.kindOf(manifest).selects?.(manifest)) : group;
}

/** Pairs of groups, gathered around the larger of each, so that a large group is listed once. */
class Pairs {
  readonly #byLater = new Map<Manifest[], Manifest[][]>();
  readonly #byEarlier = new Map<Manifest[], Manifest[][]>();

  add(later: Manifest[], earlier: Manifest[]): void {
    if (later.length === 0 || earlier.length === 0) return;
    if (later.length >= earlier.length) addTo(this.#byLater, later, earlier);
    else addTo(this.#byEarlier, earlier, later);
  }

  /** Sorted, so that the order of the code leaves no trace in dist/. */
  toDependencies(): Dependency[] {
    const ids = (manifests: Manifest[]): string[] => [...new Set(manifests.map(idOf))].sort(compareText);
    const all = [
      ...[...this.#byLater].map(([later, earlier]) => ({ from: ids(later), to: ids(earlier.flat()) })),
      ...[...this.#byEarlier].map(([earlier, later]) => ({ from: ids(later.flat()), to: ids(earlier) })),
    ];
    const byText = new Map(all.map((dependency) => [JSON.stringify(dependency), dependency]));
    return [...byText].sort(([a], [b]) => compareText(a, b)).map(([, dependency]) => dependency);
  }
}
