import {
  BUILT_IMAGE,
  WAITS_FOR,
  annotationOf,
  hookPhasesOf,
  isHook,
  isPlumbing,
  partOf,
} from '../assembly/annotations';
import type { Dependency } from '../assembly/assembly';
import { addTo, mapsIn } from '../k8s/data';
import { groupOf, idFor, idOf, typeOf } from '../k8s/manifest';
import { PodIndex, podsOf } from '../k8s/pods';
import { referencesOf } from '../k8s/references';
import { secretsMadeBy } from '../k8s/secret-makers';
import type { Manifest, Subject } from '../k8s/types';
import { awaitedAmong, goesLast, isClaim, isGround } from './awaited';
import { STREAM_TYPE, buildEdges } from './build-edges';
import { mentionEdges } from './mention-edges';

/** Every `from` follows every `to`. Groups keep the number of edges linear in the number of objects. */
export interface Edge {
  readonly from: Manifest[];
  readonly to: Manifest[];
  /**
   * `ready`: in a later wave. `needs`: `to` goes in the wave of its first user.
   * `serves`: the same, as for a Service, but `to` never holds `from` back.
   */
  readonly kind: 'ready' | 'needs' | 'serves';
  readonly reason: string;
}

const RBAC = 'rbac.authorization.k8s.io';
const USES = { env: 'reads', volume: 'mounts', pull: 'pulls with', account: 'runs as' } as const;

/** The objects that an id stands for. */
export type Find = (id: string) => Manifest[];

/** What must come before what in a stack, read from its final manifests and from what `dependsOn` said. */
export function edgesOf(manifests: readonly Manifest[], dependencies: readonly Dependency[]): Edge[] {
  const byId = new Map<string, Manifest[]>();
  for (const manifest of manifests) addTo(byId, idOf(manifest), manifest);
  const find: Find = (id) => byId.get(id) ?? [];
  const providers = providersOf(manifests, find);
  const provide: Find = (id) => [...new Set([...find(id), ...(providers.get(id) ?? [])])];
  const needs = podEdges(manifests, provide);
  const services = serviceEdges(manifests);
  const builds = buildEdges(manifests, provide);
  return [
    ...declaredEdges(dependencies, find),
    ...needs,
    ...services,
    ...definitionEdges(manifests),
    ...builds,
    ...mentionEdges(manifests, provide, [...needs, ...builds]),
    ...waitEdges(manifests, find, services),
    ...plumbingEdges(manifests, needs),
  ].filter(({ from, to }) => from.length > 0 && to.length > 0);
}

function declaredEdges(dependencies: readonly Dependency[], find: Find): Edge[] {
  return dependencies.flatMap((dependency): Edge[] => {
    const from = dependency.from.flatMap(find);
    const to = dependency.to.flatMap(find);
    // A claim may stay Pending until its first pod exists.
    return [
      { from, to: to.filter((target) => !isClaim(target)), kind: 'ready', reason: 'dependsOn' },
      { from, to: to.filter(isClaim), kind: 'needs', reason: 'dependsOn' },
    ];
  });
}

function podEdges(manifests: readonly Manifest[], provide: Find): Edge[] {
  const edges = new Map<string, Edge>();
  for (const manifest of manifests) {
    const pods = podsOf(manifest);
    for (const { kind, name, use } of pods ? referencesOf(pods.spec) : []) {
      const id = idFor(kind, manifest.metadata.namespace, name);
      let edge = edges.get(`${use} ${id}`);
      if (!edge) {
        edge = {
          from: [],
          to: provide(id),
          kind: 'needs',
          reason: USES[use],
        };
        edges.set(`${use} ${id}`, edge);
      }
      if (edge.from.at(-1) !== manifest) edge.from.push(manifest);
    }
  }
  return [...edges.values()];
}

/** What an object is of no use without: a ServiceAccount's bindings and roles, and what makes a Secret. */
function providersOf(manifests: readonly Manifest[], find: Find): Map<string, Manifest[]> {
  const providers = new Map<string, Manifest[]>();
  for (const maker of manifests) {
    if (goesLast(maker)) continue;
    for (const name of secretsMadeBy(maker)) addTo(providers, idFor('Secret', maker.metadata.namespace, name), maker);
  }
  for (const binding of manifests) {
    if (!binding.kind.endsWith('RoleBinding') || groupOf(binding.apiVersion) !== RBAC) continue;
    const { namespace } = binding.metadata;
    const { kind, name } = binding.roleRef ?? {};
    const role = find(idFor(`${kind}.${RBAC}`, kind === 'Role' ? namespace : undefined, name));
    for (const subject of mapsIn<Subject>(binding.subjects)) {
      const account = idFor(subject.kind, subject.namespace ?? namespace, subject.name);
      for (const manifest of [binding, ...role]) addTo(providers, account, manifest);
    }
  }
  return providers;
}

function serviceEdges(manifests: readonly Manifest[]): Edge[] {
  const services = manifests.filter((manifest) => typeOf(manifest) === 'Service');
  if (services.length === 0) return [];
  const pods = new PodIndex(manifests);
  return services.map((service) => ({
    from: pods.select(service.metadata.namespace, service.spec?.selector),
    to: [service],
    kind: 'serves',
    reason: 'is reached through',
  }));
}

function definitionEdges(manifests: readonly Manifest[]): Edge[] {
  const definitions = manifests.filter(({ kind }) => kind === 'CustomResourceDefinition');
  if (definitions.length === 0) return [];
  const byType = new Map<string, Manifest[]>();
  for (const manifest of manifests) addTo(byType, typeOf(manifest), manifest);
  return definitions.map((definition) => ({
    from: byType.get(`${definition.spec?.names?.kind}.${definition.spec?.group}`) ?? [],
    to: [definition],
    kind: 'needs',
    reason: 'is defined by',
  }));
}

/** A Wait for something in its own stack would hold that back if it came first. */
function waitEdges(manifests: readonly Manifest[], find: Find, services: readonly Edge[]): Edge[] {
  const waits = manifests.filter((manifest) => annotationOf(manifest, WAITS_FOR));
  if (waits.length === 0) return [];
  // What makes a Service answer, or fills a stream.
  const behind = new Map(services.map(({ from, to }) => [idOf(to[0]!), awaitedAmong(from)]));
  for (const hook of manifests.filter((manifest) => partOf(manifest) === 'build')) {
    const stream = /([^/:]+):[^/:]+$/.exec(annotationOf(hook, BUILT_IMAGE) ?? '')?.[1] ?? '';
    addTo(behind, idFor(STREAM_TYPE, hook.metadata.namespace, stream), hook);
  }
  return waits.map((wait) => {
    const id = annotationOf(wait, WAITS_FOR)!;
    const to = [...find(id), ...(behind.get(id) ?? [])].filter((target) => target !== wait);
    return { from: [wait], to, kind: 'ready', reason: 'waits for' };
  });
}

function plumbingEdges(manifests: readonly Manifest[], needs: readonly Edge[]): Edge[] {
  const edges: Edge[] = [];
  const inSync = (manifest: Manifest): boolean => !isHook(manifest) || hookPhasesOf(manifest).includes('Sync');

  const waits = new Set(manifests.filter((manifest) => partOf(manifest) === 'stack-wait'));
  if (waits.size > 0) {
    const needed = new Set(needs.filter(({ from }) => from.some((user) => waits.has(user))).flatMap(({ to }) => to));
    const held = (manifest: Manifest): boolean =>
      inSync(manifest) && !waits.has(manifest) && !needed.has(manifest) && !isGround(manifest);
    edges.push({ from: manifests.filter(held), to: [...waits], kind: 'ready', reason: 'Stack.dependsOn' });
  }

  for (const digest of manifests.filter((manifest) => partOf(manifest) === 'digest')) {
    // After the hooks, a failed one leaves the Application OutOfSync. Before them, it would look Synced.
    const hooks = manifests.filter((manifest) => isHook(manifest) && partOf(manifest) && inSync(manifest));
    edges.push({ from: [digest], to: hooks, kind: 'ready', reason: 'records the hook' });
    if (digest.data?.content === undefined) continue;
    const content = manifests.filter((manifest) => inSync(manifest) && !isPlumbing(manifest) && !isClaim(manifest));
    edges.push({ from: [digest], to: awaitedAmong(content), kind: 'ready', reason: 'tells later stacks' });
  }
  return edges;
}
