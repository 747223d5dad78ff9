import { COPY_OF, partOf } from '../assembly/annotations';
import { cached } from '../base/data';
import { annotationOf, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import type { Need } from '../kinds/kind';
import { surges } from '../kinds/pods';
import { ObjectIndex, type Reference, idOfTarget } from '../model/object-index';
import { goesLast, withPart } from './awaited';
import type { Edge } from './edge';
import { isReadyFirst } from './ready-first';

const REASONS: Partial<Record<NonNullable<Need['use']>, string>> = {
  env: 'reads',
  volume: 'mounts',
  pull: 'pulls with',
  account: 'runs as',
  build: 'builds with',
  mention: 'names',
};

/** What objects name comes no later than they do. */
export function needEdges(index: ObjectIndex): Edge[] {
  const edges = new Map<string, Edge>();
  const hasCopies = withPart(index, 'copy').length > 0;
  const read = new Set(
    hasCopies ? index.workloads.flatMap(({ manifest }) => index.needsOf(manifest).map(idOfTarget)) : [],
  );
  const isGate = (need: Reference): boolean =>
    need.use === 'env' && index.providersOf(need).some((provider) => partOf(provider) === 'gate');
  for (const manifest of index.manifests) {
    for (const need of hasCopies ? withOriginals(manifest, read, index) : index.needsOf(manifest)) {
      // A role goes with its binding, in `suppliersOf`.
      if (need.use === 'role') continue;
      // What goes last follows these anyway, and they need not move for it.
      if (/^(?:backend|tls|mention)$/.test(need.use ?? '') && goesLast(manifest, index.kinds)) continue;
      const reason = (need.use && REASONS[need.use]) ?? 'needs';
      const { from, to } = cached(edges, `${reason} ${idOfTarget(need)}`, (): Edge => ({
        from: [],
        to: suppliersOf(need, index),
        kind: need.use === 'mention' ? 'serves' : isGate(need) ? 'follows' : 'needs',
        reason,
        weak: !need.use,
      }));
      if (from.at(-1) !== manifest && !to.includes(manifest)) from.push(manifest);
    }
  }
  // A mention matters only for what is held back until its first user's wave, which may be too late for this one.
  const held = new Set([...edges.values()].flatMap(({ kind, to }) => (kind === 'needs' ? to : [])));
  return [...edges.values()].flatMap((edge) =>
    edge.kind === 'serves' ? { ...edge, to: edge.to.filter((target) => held.has(target)) } : withReadyEdge(edge),
  );
}

/** A Config of which pods read only copies goes with the first app among them, which may read it by name too. */
function withOriginals(manifest: Manifest, read: ReadonlySet<string>, index: ObjectIndex): readonly Reference[] {
  const needs = index.needsOf(manifest);
  if (!surges(manifest, index)) return needs;
  return needs.flatMap((need) => {
    const source = index.find(need.type, need.namespace, need.name);
    const name = source && annotationOf(source, COPY_OF);
    return name && !read.has(idOfTarget({ ...need, name })) ? [need, { ...need, name }] : need;
  });
}

/** A weak edge is a custom resource's, whose operator tries again. A pod would start, or use up its deadline. */
function withReadyEdge(edge: Edge): Edge[] {
  const to = edge.weak ? [] : edge.to.filter(isReadyFirst);
  return to.length === 0 ? [edge] : [edge, { ...edge, to, kind: 'ready' }];
}

/** The object or its makers, and what it is of no use without: an account's bindings and their roles. */
function suppliersOf(need: Reference, index: ObjectIndex): Manifest[] {
  const providers = index
    .providersOf(need)
    .filter((provider) => typeOf(provider) === need.type || !goesLast(provider, index.kinds));
  const bindings = index.bindings.get(idOfTarget(need)) ?? [];
  return [...new Set([...providers, ...bindings.flatMap((binding) => [binding, index.roleOf(binding) ?? binding])])];
}
