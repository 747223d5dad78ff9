// The waves of an object whose operator must have made a Secret before the pods that read it start.
import { addTo } from '../base/data';
import { annotationOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { writtenWaveOf } from '../model/hooks';
import type { Edge } from './edge';

/** On such an object: the pods and builds that read its Secret go in a later wave. */
export const READY_FIRST = 'cdk8s-stages/ready-first';

export const isReadyFirst = (manifest: Manifest): boolean => annotationOf(manifest, READY_FIRST) === 'true';

/**
 * Such an object follows what all of its readers wait for. In the wave just before them it could stand beside a
 * migration, and change the Secret of the old pods although that fails.
 */
export function readyFirstEdges(manifests: readonly Manifest[], edges: readonly Edge[]): Edge[] {
  const makers = manifests.filter(isReadyFirst);
  if (makers.length === 0) return [];
  const [awaited, readers] = [new Map<Manifest, Edge[]>(), new Map<Manifest, Edge[]>()];
  for (const edge of edges.filter(({ kind, weak, guess }) => kind === 'ready' && (!weak || guess))) {
    for (const manifest of edge.from) addTo(awaited, manifest, edge);
    for (const maker of edge.to.filter(isReadyFirst)) addTo(readers, maker, edge);
  }
  const allAwaitedBy = (reader: Manifest): Set<Manifest> => {
    const found = new Set([reader]);
    for (const manifest of found) {
      for (const { to } of awaited.get(manifest) ?? []) for (const target of to) found.add(target);
    }
    found.delete(reader);
    return found;
  };
  return makers.flatMap((maker): Edge[] => {
    const own = [...new Set(readers.get(maker)?.flatMap(({ from }) => from))];
    // A written wave may leave no room for another one before it.
    if (own.length === 0 || own.some((reader) => writtenWaveOf(reader) !== undefined)) return [];
    const [first, ...others] = own.map(allAwaitedBy);
    const to = [...first!].filter((target) => !isReadyFirst(target) && others.every((set) => set.has(target)));
    return [{ from: [maker], to, kind: 'ready', reason: 'has readers that wait for', weak: true }];
  });
}
