import { hookPhasesOf, mayNeverBeHealthy, partOf, waveOf } from '../assembly/annotations';
import type { StackAssembly, StackEntry } from '../assembly/assembly';
import { addTo, compareText } from '../k8s/data';
import { titleOf } from '../k8s/manifest';
import { podsOf } from '../k8s/pods';
import type { Manifest } from '../k8s/types';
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

/** A stack's waves in Argo CD's order. A hook of several phases is in the first. */
export function wavesOf({ manifests }: StackAssembly): Step<Manifest>[] {
  const placed = manifests.map((manifest) => {
    const known = hookPhasesOf(manifest).flatMap((name) => (PHASES.includes(name) ? PHASES.indexOf(name) : []));
    const phase = known.length > 0 ? Math.min(...known) : PHASES.indexOf('Sync');
    return { manifest, phase, wave: waveOf(manifest), role: ROLES.indexOf(roleOf(manifest)), title: titleOf(manifest) };
  });
  placed.sort((a, b) => a.phase - b.phase || a.wave - b.wave || a.role - b.role || compareText(a.title, b.title));
  const waves = new Map<string, Manifest[]>();
  for (const { manifest, phase, wave } of placed) {
    addTo(waves, `${PHASES[phase] === 'Sync' ? '' : `${PHASES[phase]}, `}wave ${wave}`, manifest);
  }
  return [...waves].map(([title, items]) => ({ title, items }));
}

/** How many others come before each node, along the longest chain. In a cycle, that is none. */
export function depthsOf<T>(nodes: readonly T[], earlierOf: (node: T) => readonly T[]): Map<T, number> {
  const sorted = sortTopologically(nodes, earlierOf);
  if (sorted.cycle) return new Map(nodes.map((node) => [node, 0]));
  const depths = new Map<T, number>();
  for (const node of sorted.order) {
    depths.set(
      node,
      earlierOf(node).reduce((depth, earlier) => Math.max(depth, depths.get(earlier)! + 1), 0),
    );
  }
  return depths;
}

/** A stage's stacks, each in the step after the last one that it waits for. */
export function stackStepsOf<Stack extends StackEntry>(stacks: readonly Stack[]): Step<Stack>[] {
  const byName = new Map(stacks.map((stack) => [stack.name, stack]));
  const depths = depthsOf(stacks, ({ dependsOn }) => dependsOn.flatMap((name) => byName.get(name) ?? []));
  const steps: Stack[][] = [];
  for (const stack of stacks) (steps[depths.get(stack)!] ??= []).push(stack);
  return steps.map((items, at) => ({ title: at === 0 ? 'first' : 'then', items }));
}
