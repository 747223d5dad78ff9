import { PROMOTED_FROM, isWait, partOf } from '../assembly/annotations';
import type { StackAssembly, StageAssembly } from '../assembly/assembly';
import { compareText } from '../base/data';
import { annotationOf, nameOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import type { Kinds } from '../kinds/kind';
import { podsOf } from '../kinds/pods';
import { PHASES, isHook, isSkipped, waveOf } from '../model/hooks';
import { ObjectIndex } from '../model/object-index';
import { earlierStacksOf } from '../model/stack-order';
import { StageKinds, kindsOf } from '../model/stage-kinds';
import { stepsOf } from '../model/steps';
import { goesLast } from '../order/awaited';
import type { Edge } from '../order/edge';
import { orderOf } from '../order/edges';
import { sortTopologically } from '../order/sort';

export type Role = 'object' | 'workload' | 'hook' | 'wait';

/** Things that go together: a stack's objects in one wave, or a stage's stacks. */
export interface Group<Item> {
  readonly title: string;
  readonly items: readonly Item[];
}

export interface StackLink {
  readonly reason: string;
  readonly names: readonly string[];
  readonly waits: boolean;
}

const ROLES: readonly Role[] = ['object', 'wait', 'hook', 'workload'];

export function roleOf(manifest: Manifest, kinds: Kinds): Role {
  if (isWait(manifest)) return 'wait';
  if (isHook(manifest)) return 'hook';
  return podsOf(manifest, kinds) ? 'workload' : 'object';
}

/** What sets an object apart, in a word or two. */
export function remarkOf(manifest: Manifest, kinds: StageKinds): string | undefined {
  const role = roleOf(manifest, kinds);
  if (role === 'wait') return 'wait';
  const source = annotationOf(manifest, PROMOTED_FROM);
  if (source) return `promotes from ${source}`;
  if (role === 'hook') return partOf(manifest) === 'build' ? 'build hook' : 'hook';
  return goesLast(manifest, kinds) && waveOf(manifest) === 0 ? 'goes last' : undefined;
}

/** By name and then kind, with `shard-9` before `shard-10`. */
function sortable(manifest: Manifest): string {
  return `${nameOf(manifest).replace(/\d+/g, (digits) => digits.padStart(10, '0'))} ${manifest.kind}`;
}

/** A stack's waves in Argo CD's order. A hook of several phases is in the first. */
export function wavesOf({ manifests }: StackAssembly, kinds: Kinds): Group<Manifest>[] {
  const seen = new Set<Manifest>();
  const order = (a: Manifest, b: Manifest): number =>
    ROLES.indexOf(roleOf(a, kinds)) - ROLES.indexOf(roleOf(b, kinds)) || compareText(sortable(a), sortable(b));
  return [...stepsOf(manifests, PHASES), { phase: 'Skip', wave: 0, manifests: manifests.filter(isSkipped) }]
    .map(({ phase, wave, manifests }) => ({
      title: `${phase === 'Sync' ? '' : `${phase}, `}wave ${wave}`,
      items: manifests.filter((manifest) => !seen.has(manifest) && seen.add(manifest)).sort(order),
    }))
    .filter(({ items }) => items.length > 0);
}

/**
 * A stack's edges. Every object follows a wait for another stack, and the digest follows most objects.
 * Of those edges, only the ones that no other edge implies are kept.
 */
export function reasonsOf({ manifests, dependencies }: StackAssembly, stage: StageAssembly): Edge[] {
  const { edges } = orderOf(new ObjectIndex(manifests, kindsOf(stage)), dependencies, stage.production);
  const without = (items: Manifest[], near: 'from' | 'to', far: 'from' | 'to'): Manifest[] => {
    const members = new Set(items);
    const implied = new Set(edges.flatMap((edge) => (edge[far].some((item) => members.has(item)) ? edge[near] : [])));
    return items.filter((item) => !implied.has(item));
  };
  return edges.map((edge) => {
    if (edge.from.every((item) => partOf(item) === 'digest')) return { ...edge, to: without(edge.to, 'to', 'from') };
    const isStackWait = edge.to.every((item) => /^(?:stack|crd)-wait$/.test(partOf(item) ?? ''));
    return isStackWait ? { ...edge, from: without(edge.from, 'from', 'to') } : edge;
  });
}

/** The nodes in layers, each in the one after the last that it follows. With a cycle, all are in one. */
export function layersOf<T>(nodes: readonly T[], earlierOf: (node: T) => readonly T[]): T[][] {
  const sorted = sortTopologically(nodes, earlierOf);
  if (sorted.cycle) return [[...nodes]];
  const depths = new Map<T, number>();
  const after = (depth: number, earlier: T): number => Math.max(depth, depths.get(earlier)! + 1);
  for (const node of sorted.order) depths.set(node, earlierOf(node).reduce(after, 0));
  const layers: T[][] = [];
  for (const node of nodes) (layers[depths.get(node)!] ??= []).push(node);
  return layers;
}

/** The other stacks that a stack names, for each reason that it has. Of those whose kinds it uses, it awaits only the CRDs. */
export function stackLinksOf({ dependsOn, usesKindsOf = [] }: StackAssembly): StackLink[] {
  return [
    { reason: 'dependsOn', names: dependsOn, waits: true },
    { reason: 'uses kinds of', names: usesKindsOf, waits: false },
  ].filter(({ names }) => names.length > 0);
}

/** A stage's stacks, each in the step after the last one that it waits for. */
export function stackStepsOf(stage: StageAssembly): Group<StackAssembly>[] {
  const { stacks } = stage;
  const earlier = earlierStacksOf(stage);
  const byName = new Map(stacks.map((stack) => [stack.name, stack]));
  const layers = layersOf(stacks, ({ name }) => earlier.get(name)!.flatMap((other) => byName.get(other) ?? []));
  return layers.map((items, at) => ({ title: at === 0 ? 'first' : 'then', items }));
}
