// Gates: empty ConfigMaps that are hooks, so that only a full sync makes them.
import { TASK_NAME, partOf } from '../assembly/annotations';
import { recordOf } from '../assembly/records';
import { addTo, cached, compareText, hashOf, mapsIn } from '../base/data';
import { dataOf } from '../k8s/config-data';
import { annotationOf, idOf } from '../k8s/manifest';
import { fitName } from '../k8s/names';
import type { Manifest } from '../k8s/types';
import { podsOf, runsOnce } from '../kinds/pods';
import {
  DELETE_POLICIES,
  HOOK_DELETE_POLICY,
  SYNC_HOOK,
  WAVE,
  isHook,
  isSyncTask,
  phasesOf,
  waveOf,
} from '../model/hooks';
import { ObjectIndex } from '../model/object-index';
import { withPart } from './awaited';
import type { Edge } from './edge';

const gateOf = (name: string, namespace: string | undefined, annotations: object = {}): Manifest =>
  recordOf('gate', name, namespace, { annotations: { ...SYNC_HOOK, ...annotations } });

/** On a gate: the `idOf` id of the Task that it follows. */
const PASSED = 'cdk8s-stages/passed';

/**
 * A sync of one object, and the self-heal after it, run no hook, and so would roll an app out past its failed Task. So the
 * pods of these Deployments name a gate for each Task that they follow. Until that version has passed they cannot start,
 * and the old ones serve. `add` puts a gate into the stack.
 */
export function addGates(
  deployments: readonly Manifest[],
  edges: readonly Edge[],
  index: ObjectIndex,
  add: (gate: Manifest) => Manifest | undefined,
): void {
  const awaited = new Map<Manifest, Manifest[][]>();
  for (const { kind, from, to } of edges) {
    const jobs = kind === 'ready' ? to.filter(runsOnce) : [];
    for (const manifest of jobs.length > 0 ? from : []) addTo(awaited, manifest, jobs);
  }
  const gates = new Map<string, Manifest | undefined>();
  for (const deployment of deployments) {
    const { namespace } = deployment.metadata;
    const earlier = new Set([deployment]);
    for (const manifest of earlier) for (const job of awaited.get(manifest)?.flat() ?? []) earlier.add(job);
    const tasks = [...earlier].filter(isSyncTask);
    const names = tasks.flatMap((task) => {
      const make = (): Manifest | undefined =>
        add(
          gateOf(`${annotationOf(task, TASK_NAME)}-passed-${versionOf(task, index)}`, namespace, {
            [PASSED]: idOf(task),
          }),
        );
      return cached(gates, `${namespace} ${idOf(task)}`, make)?.metadata.name ?? [];
    });
    if (names.length === 0) continue;
    const { initContainers, containers } = podsOf(deployment, index)!.spec;
    const [first] = mapsIn(initContainers);
    const references = names.sort(compareText).map((name) => ({ configMapRef: { name } }));
    for (const container of first ? [first] : mapsIn(containers)) {
      // Anything but a list is left for the checks.
      if (Array.isArray((container.envFrom ??= []))) container.envFrom.push(...structuredClone(references));
    }
  }
}

/** What a Task runs, with the values that it reads from a copy of a fixed name. */
function versionOf(task: Manifest, index: ObjectIndex): string {
  const copies = index
    .needsOf(task)
    .flatMap((need) => index.providersOf(need))
    .filter((source) => partOf(source) === 'copy');
  return hashOf([podsOf(task, index)?.spec, copies.filter(isHook).map(dataOf)], 10);
}

export function gateEdges(index: ObjectIndex, find: (id: string) => Manifest[]): Edge[] {
  return withPart(index, 'gate').map((gate) => ({
    from: [gate],
    to: find(annotationOf(gate, PASSED) ?? ''),
    kind: 'ready',
    reason: 'records the success of',
    weak: true,
  }));
}

/**
 * Argo CD reads health from a cache. If that lags, a changed caller still looks healthy, and its old callee is pruned
 * while the old pods call it. A new object is awaited until the cache has it, and with it the rest of its wave. So this
 * gives one for each wave of these callers that has no hook yet.
 */
export function barriersFor(
  callers: readonly Manifest[],
  stack: { name: string; namespace: string },
  manifests: readonly Manifest[],
): Manifest[] {
  const waves = new Set(callers.map(waveOf));
  for (const manifest of manifests)
    if (isHook(manifest) && phasesOf(manifest).includes('Sync')) waves.delete(waveOf(manifest));
  return [...waves]
    .sort((a, b) => a - b)
    .map((wave, at) =>
      gateOf(fitName(`${stack.name}-callers-${at + 1}`), stack.namespace, {
        [WAVE]: `${wave}`,
        [HOOK_DELETE_POLICY]: DELETE_POLICIES.join(','),
      }),
    );
}
