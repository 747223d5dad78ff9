import { isRecord, partOf } from '../assembly/annotations';
import { annotate, annotationOf, titleOf, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { keepsRunning, podsOf } from '../kinds/pods';
import { SYNC_PHASES, WAVE, isHook, phasesOf, writtenWaveOf } from '../model/hooks';
import { StageKinds } from '../model/stage-kinds';
import { goesFirst, goesLast } from './awaited';
import { type Edge, GUESSES } from './edge';
import type { Rollout } from './rollout';
import { type Sorted, ringsOf, sortTopologically } from './sort';

export interface OrderFault {
  readonly check: 'cycle' | 'wave-conflict';
  readonly manifest: Manifest;
  readonly message: string;
}

/** An object; or, with no manifest, the one node through which an edge joins two groups. */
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
  readonly edge: Edge;
}

/** Writes each object's sync wave into its annotations, but for wave 0 and those that the user wrote. */
export function assignWaves(manifests: readonly Manifest[], { edges, late }: Rollout, kinds: StageKinds): OrderFault[] {
  const faults = edges.flatMap(phaseFaults);
  // Argo CD counts waves within each phase.
  for (const phase of new Set(manifests.map(phaseOf))) {
    if (phase < 0) continue;
    const { sorted } = sortPhase(
      manifests.filter((manifest) => phaseOf(manifest) === phase),
      edges,
    );
    if (sorted.cycle) return [...faults, cycleFault(sorted.cycle)];
    place(sorted.order, late, kinds);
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
  return SYNC_PHASES.findIndex((phase) => phase === phasesOf(manifest)[0]);
}

/** The edges without those that give way to a cycle. */
export function withoutCycles(manifests: readonly Manifest[], edges: readonly Edge[]): readonly Edge[] {
  return sortPhase(
    manifests.filter((manifest) => phasesOf(manifest)[0] === 'Sync'),
    edges,
  ).edges;
}

function sortPhase(
  manifests: readonly Manifest[],
  all: readonly Edge[],
): { sorted: Sorted<Node>; edges: readonly Edge[] } {
  const rankOf = ({ guess }: Edge): number => (guess ? GUESSES.indexOf(guess) : -1);
  const earlierOf = (node: Node): Node[] => node.earlier.map((arc) => arc.node);
  for (let edges = all; ;) {
    const nodes = graphOf(manifests, edges);
    const sorted = sortTopologically(nodes, earlierOf);
    if (!sorted.cycle) return { sorted, edges };
    // All the weakest edges of a ring give way, so that the result does not depend on where the search began.
    const weakest = new Set(
      ringsOf(new Map(nodes.map((node) => [node, earlierOf(node)]))).flatMap((ring) => {
        const weak = ring.flatMap(({ manifest, earlier }) =>
          !manifest && earlier[0]!.edge.weak ? earlier[0]!.edge : [],
        );
        const rank = highest(weak, rankOf, -1);
        return weak.filter((edge) => rankOf(edge) === rank);
      }),
    );
    if (weakest.size === 0) return { sorted, edges };
    edges = edges.flatMap((edge) =>
      !weakest.has(edge) ? edge : edge.kind === 'needs' ? { ...edge, kind: 'serves' } : [],
    );
  }
}

function graphOf(manifests: readonly Manifest[], edges: readonly Edge[]): Node[] {
  const nodeFor = (manifest?: Manifest): Node => {
    const written = manifest && writtenWaveOf(manifest);
    return { manifest, written, earlier: [], later: [], served: [], floats: !manifest, wave: 0 };
  };
  const link = (from: Node, to: Node, gap: 0 | 1, edge: Edge): void => {
    from.earlier.push({ node: to, gap, edge });
    to.later.push({ node: from, gap, edge });
  };
  const byManifest = new Map(manifests.map((manifest) => [manifest, nodeFor(manifest)]));
  const nodes = [...byManifest.values()];
  for (const edge of edges) {
    const { kind } = edge;
    const from = edge.from.flatMap((manifest) => byManifest.get(manifest) ?? []);
    const to = edge.to.flatMap((manifest) => byManifest.get(manifest) ?? []);
    if (from.length === 0 || to.length === 0) continue;
    for (const target of to) target.floats ||= kind === 'needs' || kind === 'serves';
    if (kind === 'serves') {
      for (const service of to) for (const workload of from) service.served.push(workload);
      continue;
    }
    const meeting = nodeFor();
    nodes.push(meeting);
    for (const source of from) link(source, meeting, kind === 'ready' ? 1 : 0, edge);
    for (const target of to) link(meeting, target, 0, edge);
  }
  return nodes;
}

/** Sets every node's wave. `order` has each node after all that it follows. */
function place(order: readonly Node[], late: ReadonlySet<Manifest>, kinds: StageKinds): void {
  const reversed = [...order].reverse();
  const objects = order.filter((node) => node.manifest);
  const free = objects.filter((node) => node.written === undefined);
  const lastWritten = highest(objects, ({ written }) => written ?? 0, 0);
  const last = new Set(free.filter((node) => isLast(node, kinds, lastWritten > 0, late)));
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
    // A guess moves nothing back to a wave that was written for something earlier, such as a migration.
    const hasEarlier = objects.some(({ written = 0 }) => written < 0);
    const counts = ({ edge }: Arc): boolean => !(hasEarlier && edge.weak && (edge.guess || isRecord(edge.from[0]!)));
    for (const node of reversed) node.wave = node.written ?? Math.min(0, latest({ later: node.later.filter(counts) }));
    for (const node of order) node.wave = node.written ?? Math.max(node.wave, earliest(node));
  }

  const end = lastWave();
  for (const node of last) node.wave = end;
  // A workload that is awaited may need what an unknown operator makes.
  const firstApp = -highest(
    objects,
    ({ manifest, wave }) => (keepsRunning(manifest!, kinds) ? -wave : -Infinity),
    -end,
  );
  for (const node of last) {
    const { makesUnknown, goesLast } = kinds.of(typeOf(node.manifest!));
    if (makesUnknown && !goesLast) node.wave = Math.max(earliest(node), firstApp);
  }
  // A workload that a Service selects may itself move to its first user's wave. So these waves are read before anything
  // has moved, or the result would depend on the order of the code.
  const floating = reversed
    .filter(({ floats, written }) => floats && written === undefined)
    .map((node) => ({ node, firstServed: -highest(node.served, ({ wave }) => -wave, -Infinity) }));
  for (const { node, firstServed } of floating) {
    node.wave = Math.max(earliest(node), Math.min(latest(node), firstServed));
  }
  const start = -highest(objects, ({ wave }) => -wave, 0);
  for (const node of free)
    if (kinds.kindOf(node.manifest!).beforePods || (goesFirst(node.manifest!, kinds) && !node.floats))
      node.wave = Math.max(earliest(node), start);
}

/**
 * Whether nothing follows the object, and it might hold back what shared or followed its wave. `hasLaterWaves` says that
 * the user wrote a wave above 0, perhaps to wait for a custom resource that has none.
 */
function isLast(
  { manifest, later, earlier }: Node,
  kinds: StageKinds,
  hasLaterWaves: boolean,
  late: ReadonlySet<Manifest>,
): boolean {
  if (later.length > 0 || isHook(manifest!)) return false;
  const { bindsOnUse, operated, stallsIf } = kinds.of(typeOf(manifest!));
  // A Rollout that names its Ingress takes that along, and must not take it out of the last wave.
  const needsLast = earlier.some(
    ({ node, gap }) => gap === 0 && node.earlier.some((arc) => goesLast(arc.node.manifest!, kinds)),
  );
  return Boolean(
    goesLast(manifest!, kinds) ||
    bindsOnUse ||
    stallsIf?.(manifest!) ||
    ((late.has(manifest!) || (operated && !podsOf(manifest!, kinds))) && !hasLaterWaves) ||
    needsLast ||
    partOf(manifest!) === 'digest',
  );
}

function highest<T>(items: readonly T[], valueOf: (item: T) => number, floor: number): number {
  return items.reduce((most, item) => Math.max(most, valueOf(item)), floor);
}

function earliest(node: Node): number {
  return highest(node.earlier, (arc) => arc.node.wave + arc.gap, -Infinity);
}

function latest(node: Pick<Node, 'later'>): number {
  return -highest(node.later, (arc) => arc.gap - arc.node.wave, -Infinity);
}

function phaseFaults({ from, to, kind, reason, weak }: Edge): OrderFault[] {
  if (kind !== 'ready' || weak) return [];
  const target = to.reduce((last, manifest) => (phaseOf(manifest) > phaseOf(last) ? manifest : last));
  return from
    .filter((manifest) => phaseOf(manifest) >= 0 && phaseOf(manifest) < phaseOf(target))
    .map((manifest) => ({
      check: 'wave-conflict',
      manifest,
      message:
        `is applied in phase ${SYNC_PHASES[phaseOf(manifest)]}, but must follow ${titleOf(target)} (${reason}), ` +
        `of phase ${SYNC_PHASES[phaseOf(target)]}; make the hook a Sync hook, or drop the dependency`,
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
  if (chain.every(({ gap }) => gap === 0) || chain.some(({ edge }) => edge.weak)) return [];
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
    .flatMap(({ node, edge }) => (node.manifest ? `${titleOf(node.manifest)} (${edge.reason})` : []))
    .join(', which must follow ');
}
