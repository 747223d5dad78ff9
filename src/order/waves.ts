import { WAVE, annotate, annotationOf, hookPhasesOf, isHook, partOf, writtenWaveOf } from '../assembly/annotations';
import { titleOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { goesLast, isClaim, isGround } from './awaited';
import type { Edge } from './edges';
import { sortTopologically } from './sort';

export interface OrderFault {
  readonly check: 'cycle' | 'wave-conflict';
  readonly manifest: Manifest;
  readonly message: string;
}

/** An object, or the meeting point of an edge between two groups. */
interface Node {
  readonly manifest?: Manifest;
  readonly written?: number;
  readonly earlier: Arc[];
  readonly later: Arc[];
  /** What it must not come after, such as the workloads that a Service selects. */
  readonly served: Node[];
  /** Whether it goes in the wave of its first user. */
  floats: boolean;
  wave: number;
}

interface Arc {
  readonly node: Node;
  readonly gap: 0 | 1;
  readonly reason: string;
}

const PHASES = ['PreSync', 'Sync', 'PostSync'];

/** Writes each object's sync wave into its annotations, but for wave 0 and those that the user wrote. */
export function assignWaves(manifests: readonly Manifest[], edges: readonly Edge[]): OrderFault[] {
  const faults = edges.flatMap(phaseFaults);
  // Argo CD counts waves within each phase.
  for (const phase of new Set(manifests.map(phaseOf))) {
    if (phase < 0) continue;
    const nodes = graphOf(
      manifests.filter((manifest) => phaseOf(manifest) === phase),
      edges,
    );
    const sorted = sortTopologically(nodes, (node) => node.earlier.map((arc) => arc.node));
    if (sorted.cycle) return [...faults, cycleFault(sorted.cycle)];
    place(sorted.order);
    for (const node of sorted.order) {
      const { manifest, wave, written } = node;
      if (manifest && written !== undefined) faults.push(...waveFaults(node, manifest));
      else if (manifest && wave !== 0 && annotationOf(manifest, WAVE) === undefined)
        annotate(manifest, WAVE, `${wave}`);
    }
  }
  return faults;
}

/** The index of the first phase of a sync in which the object is applied, or -1. */
function phaseOf(manifest: Manifest): number {
  const phases = hookPhasesOf(manifest);
  return phases.length === 0 ? 1 : PHASES.findIndex((phase) => phases.includes(phase));
}

function graphOf(manifests: readonly Manifest[], edges: readonly Edge[]): Node[] {
  const nodeFor = (manifest?: Manifest): Node => {
    const written = manifest && writtenWaveOf(manifest);
    return { manifest, written, earlier: [], later: [], served: [], floats: !manifest, wave: 0 };
  };
  const link = (from: Node, to: Node, gap: 0 | 1, reason: string): void => {
    from.earlier.push({ node: to, gap, reason });
    to.later.push({ node: from, gap, reason });
  };
  const byManifest = new Map(manifests.map((manifest) => [manifest, nodeFor(manifest)]));
  const nodes = [...byManifest.values()];
  for (const { kind, reason, ...ends } of edges) {
    const from = ends.from.flatMap((manifest) => byManifest.get(manifest) ?? []);
    const to = ends.to.flatMap((manifest) => byManifest.get(manifest) ?? []);
    if (from.length === 0 || to.length === 0) continue;
    for (const target of to) target.floats ||= kind !== 'ready';
    if (kind === 'serves') {
      for (const service of to) for (const workload of from) service.served.push(workload);
      continue;
    }
    const meeting = nodeFor();
    nodes.push(meeting);
    for (const source of from) link(source, meeting, kind === 'ready' ? 1 : 0, reason);
    for (const target of to) link(meeting, target, 0, reason);
  }
  return nodes;
}

/** Sets every node's wave. `order` has each node after all that it follows. */
function place(order: readonly Node[]): void {
  const reversed = [...order].reverse();
  const objects = order.filter((node) => node.manifest);
  const free = objects.filter((node) => node.written === undefined);
  const last = new Set(free.filter(isLast));
  const mayHang = [...last].some(({ manifest }) => partOf(manifest!) !== 'digest');
  // Argo CD awaits the last wave only if it holds a hook.
  const lastWave = (): number =>
    highest(objects, ({ manifest, wave }) => (mayHang && isHook(manifest!) ? wave + 1 : wave), 0);

  if (free.length === objects.length) {
    for (const node of order) node.wave = Math.max(0, earliest(node));
    const top = lastWave();
    for (const node of order) node.wave -= top;
  } else {
    // Whoever writes waves counts on the rest being in wave 0, so the rest moves only as far as it must.
    for (const node of reversed) node.wave = node.written ?? Math.min(0, latest(node));
    for (const node of order) node.wave = node.written ?? Math.max(node.wave, earliest(node));
  }

  const end = lastWave();
  for (const node of last) node.wave = end;
  // Some of the served float too. Read before any has moved, their waves do not depend on the order of the code.
  const floating = reversed
    .filter(({ floats, written }) => floats && written === undefined)
    .map((node) => ({ node, firstServed: -highest(node.served, ({ wave }) => -wave, -Infinity) }));
  for (const { node, firstServed } of floating) {
    node.wave = Math.max(earliest(node), Math.min(latest(node), firstServed));
  }
  const start = -highest(objects, ({ wave }) => -wave, 0);
  for (const node of free) if (isGround(node.manifest!)) node.wave = Math.max(earliest(node), start);
}

function isLast({ manifest, later }: Node): boolean {
  if (later.length > 0 || isHook(manifest!)) return false;
  return goesLast(manifest!) || isClaim(manifest!) || partOf(manifest!) === 'digest';
}

function highest<T>(items: readonly T[], valueOf: (item: T) => number, floor: number): number {
  return items.reduce((most, item) => Math.max(most, valueOf(item)), floor);
}

function earliest(node: Node): number {
  return highest(node.earlier, (arc) => arc.node.wave + arc.gap, -Infinity);
}

function latest(node: Node): number {
  return -highest(node.later, (arc) => arc.gap - arc.node.wave, -Infinity);
}

function phaseFaults({ from, to, kind, reason }: Edge): OrderFault[] {
  if (kind !== 'ready') return [];
  const target = to.reduce((last, manifest) => (phaseOf(manifest) > phaseOf(last) ? manifest : last));
  return from
    .filter((manifest) => phaseOf(manifest) >= 0 && phaseOf(manifest) < phaseOf(target))
    .map((manifest) => ({
      check: 'wave-conflict',
      manifest,
      message:
        `is applied in phase ${PHASES[phaseOf(manifest)]}, but must follow ${titleOf(target)} (${reason}), ` +
        `of phase ${PHASES[phaseOf(target)]}; make the hook a Sync hook, or drop the dependency`,
    }));
}

/** Follows what holds an object back to the written wave that causes it. A pod's mere needs are left to the checks. */
function waveFaults(node: Node, manifest: Manifest): OrderFault[] {
  if (earliest(node) <= node.wave) return [];
  const chain: Arc[] = [];
  for (let step = node; step === node || step.written === undefined;) {
    if (step.earlier.length === 0) break;
    const bound = (arc: Arc): number => firstPossible(arc.node) + arc.gap;
    chain.push(step.earlier.reduce((worst, arc) => (bound(arc) > bound(worst) ? arc : worst)));
    step = chain.at(-1)!.node;
  }
  if (chain.every(({ gap }) => gap === 0)) return [];
  const message =
    `is written into wave ${node.wave}, but must follow ${describe(chain)}, which is in wave ` +
    `${chain.at(-1)!.node.wave}; remove the sync-wave annotations and let the order be derived, or raise this one`;
  return [{ check: 'wave-conflict', manifest, message }];
}

function firstPossible(node: Node): number {
  return node.manifest ? node.wave : earliest(node);
}

function cycleFault(cycle: readonly Node[]): OrderFault {
  const start = cycle.findIndex((node) => node.manifest);
  const ring = [...cycle.slice(start), ...cycle.slice(0, start + 1)];
  const chain = ring.slice(1).map((node, index) => ring[index]!.earlier.find((arc) => arc.node === node)!);
  const message = `can never start: it must follow ${describe(chain)}; remove one of these dependencies`;
  return { check: 'cycle', manifest: ring[0]!.manifest!, message };
}

function describe(chain: readonly Arc[]): string {
  return chain
    .flatMap(({ node, reason }) => (node.manifest ? `${titleOf(node.manifest)} (${reason})` : []))
    .join(', which must follow ');
}
