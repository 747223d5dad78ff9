import { hookPhasesOf, mayNeverBeHealthy, partOf, waveOf } from '../assembly/annotations';
import type { StackAssembly, StackEntry } from '../assembly/assembly';
import { addTo, compareText } from '../k8s/data';
import { nameOf } from '../k8s/manifest';
import { podsOf } from '../k8s/pods';
import type { Manifest } from '../k8s/types';
import { type Edge, edgesOf } from '../order/edges';
import { sortTopologically } from '../order/sort';

export type Role = 'object' | 'workload' | 'hook' | 'wait';

/** Things that go together: a stack's objects in one wave, or a stage's stacks. */
export interface Step<Item> {
  readonly title: string;
  readonly items: readonly Item[];
}

const PHASES = ['PreSync', 'Sync', 'PostSync', 'SyncFail', 'PreDelete', 'PostDelete', 'Skip'];
const ROLES: readonly Role[] = ['object', 'wait', 'hook', 'workload'];

export function roleOf(manifest: Manifest): Role {
  const part = partOf(manifest);
  if (part === 'wait' || part === 'stack-wait') return 'wait';
  if (hookPhasesOf(manifest).some((phase) => phase !== 'Skip')) return 'hook';
  return podsOf(manifest) ? 'workload' : 'object';
}

/** What sets an object apart, in a word or two. */
export function remarkOf(manifest: Manifest): string | undefined {
  const role = roleOf(manifest);
  if (role === 'wait') return 'wait';
  if (role === 'hook') return partOf(manifest) === 'build' ? 'build hook' : 'hook';
  return mayNeverBeHealthy(manifest) && waveOf(manifest) === 0 ? 'goes last' : undefined;
}

/** By name and then kind, with `shard-9` before `shard-10`. */
function sortable(manifest: Manifest): string {
  return `${nameOf(manifest).replace(/\d+/g, (digits) => digits.padStart(10, '0'))} ${manifest.kind}`;
}

/** A stack's waves in Argo CD's order. A hook of several phases is in the first. */
export function wavesOf({ manifests }: StackAssembly): Step<Manifest>[] {
  const placed = manifests.map((manifest) => {
    const known = hookPhasesOf(manifest).flatMap((name) => (PHASES.includes(name) ? PHASES.indexOf(name) : []));
    const phase = known.length > 0 ? Math.min(...known) : PHASES.indexOf('Sync');
    return {
      manifest,
      phase,
      wave: waveOf(manifest),
      role: ROLES.indexOf(roleOf(manifest)),
      title: sortable(manifest),
    };
  });
  placed.sort((a, b) => a.phase - b.phase || a.wave - b.wave || a.role - b.role || compareText(a.title, b.title));
  const waves = new Map<string, Manifest[]>();
  for (const { manifest, phase, wave } of placed) {
    addTo(waves, `${PHASES[phase] === 'Sync' ? '' : `${PHASES[phase]}, `}wave ${wave}`, manifest);
  }
  return [...waves].map(([title, items]) => ({ title, items }));
}

/**
 * A stack's edges. Everything follows a wait for another stack, and the digest follows much,
 * so of those edges only the ones that no other implies are kept.
 */
export function reasonsOf({ manifests, dependencies }: StackAssembly): Edge[] {
  const edges = edgesOf(manifests, dependencies);
  const without = (items: Manifest[], near: 'from' | 'to', far: 'from' | 'to'): Manifest[] => {
    const members = new Set(items);
    const implied = new Set(edges.flatMap((edge) => (edge[far].some((item) => members.has(item)) ? edge[near] : [])));
    return items.filter((item) => !implied.has(item));
  };
  return edges.map((edge) => {
    if (
      edge.to.every((item) => partOf(item) === 'stack-wait') &&
      !edge.from.every((item) => partOf(item) === 'digest')
    ) {
      return { ...edge, from: without(edge.from, 'from', 'to') };
    }
    return edge.from.every((item) => partOf(item) === 'digest')
      ? { ...edge, to: without(edge.to, 'to', 'from') }
      : edge;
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

/** A stage's stacks, each in the step after the last one that it waits for. */
export function stackStepsOf<Stack extends StackEntry>(stacks: readonly Stack[]): Step<Stack>[] {
  const byName = new Map(stacks.map((stack) => [stack.name, stack]));
  const layers = layersOf(stacks, ({ dependsOn }) => dependsOn.flatMap((name) => byName.get(name) ?? []));
  return layers.map((items, at) => ({ title: at === 0 ? 'first' : 'then', items }));
}
