import { BUILD_CONFIG, BUILT_IMAGE, WAITS_FOR, partOf } from '../assembly/annotations';
import type { Dependency } from '../assembly/assembly';
import { addTo } from '../base/data';
import { groupBy } from '../base/group-by';
import { annotationOf, idOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { BUILD_CONFIG_TYPE, INTERNAL_REGISTRY } from '../kinds/openshift-builds';
import { surges } from '../kinds/pods';
import { streamFilledBy } from '../model/build-hooks';
import { isOrdinary } from '../model/hooks';
import { ObjectIndex } from '../model/object-index';
import { awaitedAmong, bindsOnUse, withPart } from './awaited';
import type { Edge } from './edge';
import { gateEdges } from './gates';
import { needEdges } from './need-edges';
import { operatorEdges } from './operator-edges';
import { plumbingEdges } from './plumbing-edges';
import { readyFirstEdges } from './ready-first';
import { type Rollout, rolloutOf } from './rollout';
import { withoutCycles } from './waves';

type Find = (id: string) => Manifest[];

export interface Order extends Rollout {
  /** The rolling Deployments that follow what they call, and that a wave may wait for. */
  readonly callers: readonly Manifest[];
}

/** What must come before what in a stack, read from its final manifests and from what `dependsOn` said. */
export function orderOf(index: ObjectIndex, dependencies: readonly Dependency[], production: boolean): Order {
  let byId: Map<string, Manifest[]> | undefined;
  const find: Find = (id) => (byId ??= groupBy(index.manifests, idOf)).get(id) ?? [];
  const needs = needEdges(index);
  const services = serviceEdges(index);
  const ownEdges = (): Edge[] => [
    ...buildEdges(index),
    ...loginEdges(index),
    ...waitEdges(index, find, services),
    ...gateEdges(index, find),
    ...plumbingEdges(index, needs),
  ];
  const known = [
    ...dependencies.flatMap((dependency) => declaredEdges(dependency, find, index)),
    ...needs,
    ...services,
    ...operatorEdges(index),
    ...(index.manifests.some(partOf) ? ownEdges() : []),
  ].filter(isWhole);
  const { edges: guesses, late } = rolloutOf(index, known, production);
  const all = [...known, ...guesses.filter(isWhole)];
  // A route's edge closes a cycle only where something depends on that route, which the waves find.
  const edges = guesses.some(({ guess }) => guess !== 'switch') ? withoutCycles(index.manifests, all) : all;
  const calling = new Set(edges.flatMap(({ guess, from }) => (guess === 'call' ? from : [])));
  const callers = [...calling].filter((caller) => surges(caller, index) && !late.has(caller));
  // A wave passes between the callers' rollout and the prune, in which their old pods get their last requests.
  const pause: Edge = {
    from: withPart(index, 'digest').filter(isOrdinary),
    to: callers,
    kind: 'ready',
    reason: 'holds the prune for',
    weak: true,
  };
  return { edges: [...edges, ...[pause, ...readyFirstEdges(index.manifests, edges)].filter(isWhole)], late, callers };
}

const isWhole = ({ from, to }: Edge): boolean => from.length > 0 && to.length > 0;

function declaredEdges(dependency: Dependency, find: Find, index: ObjectIndex): Edge[] {
  const [from, to] = [dependency.from.flatMap(find), dependency.to.flatMap(find)];
  return [
    { from, to: to.filter((target) => !bindsOnUse(target, index)), kind: 'ready', reason: 'dependsOn' },
    { from, to: to.filter((manifest) => bindsOnUse(manifest, index)), kind: 'needs', reason: 'dependsOn' },
  ];
}

function serviceEdges(index: ObjectIndex): Edge[] {
  return index.having('selects').map((service) => ({
    from: index.select(service.metadata.namespace, index.kindOf(service).selects!(service)),
    to: [service],
    kind: 'serves',
    reason: 'is reached through',
  }));
}

/** A build's hook follows its BuildConfig, and what runs the image follows the hook. */
function buildEdges(index: ObjectIndex): Edge[] {
  const hooks = withPart(index, 'build');
  const users = new Map<string | undefined, Manifest[]>();
  for (const manifest of hooks.length > 0 ? index.manifests : []) {
    for (const image of index.imagesOf(manifest)) addTo(users, image, manifest);
  }
  return hooks.flatMap((hook): Edge[] => {
    const config = index.find(BUILD_CONFIG_TYPE, hook.metadata.namespace, annotationOf(hook, BUILD_CONFIG) ?? '');
    return [
      { from: [hook], to: config ? [config] : [], kind: 'ready', reason: 'builds' },
      { from: users.get(annotationOf(hook, BUILT_IMAGE)) ?? [], to: [hook], kind: 'ready', reason: 'uses its image' },
    ];
  });
}

/** OpenShift adds its registry's login to a new account a moment later, and a pod that is made before never gets it. */
function loginEdges(index: ObjectIndex): Edge[] {
  return index.workloads.flatMap(({ manifest }): Edge[] => {
    if (![...index.imagesOf(manifest)].some((image) => String(image).startsWith(`${INTERNAL_REGISTRY}/`))) return [];
    const to = index.needsOf(manifest).flatMap((need) => (need.use === 'account' ? index.providersOf(need) : []));
    return [{ from: [manifest], to, kind: 'ready', reason: 'pulls as', weak: true }];
  });
}

/** A Wait for something in its own stack would hold that back if it came first. */
function waitEdges(index: ObjectIndex, find: Find, services: readonly Edge[]): Edge[] {
  const waits = index.manifests.filter((manifest) => annotationOf(manifest, WAITS_FOR));
  if (waits.length === 0) return [];
  // What makes a Service answer, or fills a stream.
  const behind = new Map(services.map(({ from, to }) => [idOf(to[0]!), awaitedAmong(from, index.kinds)]));
  for (const hook of withPart(index, 'build')) addTo(behind, streamFilledBy(hook), hook);
  return waits.map((wait) => {
    const id = annotationOf(wait, WAITS_FOR)!;
    const to = [...find(id), ...(behind.get(id) ?? [])].filter((target) => target !== wait);
    return { from: [wait], to, kind: 'ready', reason: 'waits for' };
  });
}
