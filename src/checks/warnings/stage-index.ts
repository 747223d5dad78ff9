import { addTo, getKey, mapsIn } from '../../k8s/data';
import { typeOf } from '../../k8s/manifest';
import { PodIndex, podsOf, type Pods } from '../../k8s/pods';
import { referencesOf, type PodReference } from '../../k8s/references';
import type { Manifest } from '../../k8s/types';
import type { CheckedStack, CheckedStage } from '../check';

export const AUTOSCALER = 'HorizontalPodAutoscaler.autoscaling';

export interface Workload {
  readonly manifest: Manifest;
  readonly pods: Pods;
  readonly stack: CheckedStack;
  /** What its pods cannot start without. */
  readonly references: readonly PodReference[];
}

export interface Entry {
  readonly manifest: Manifest;
  readonly type: string;
  readonly stack: CheckedStack;
}

/** What a stage has in one namespace. */
interface Contents {
  readonly byName: Map<string | undefined, Entry[]>;
  readonly workloads: Workload[];
  declared?: Set<string>;
  pods?: PodIndex;
}

/** Up to this many workloads, comparing each costs less than an index. */
const FEW = 8;

/** The look-ups over a stage that checks share, so that none compares every object with every other. */
export class StageIndex {
  static readonly #known = new WeakMap<CheckedStage, StageIndex>();

  static of(stage: CheckedStage): StageIndex {
    let index = this.#known.get(stage);
    if (!index) this.#known.set(stage, (index = new StageIndex(stage)));
    return index;
  }

  readonly workloads: Workload[] = [];
  readonly #byType = new Map<string, Manifest[]>();
  readonly #namespaces = new Map<string | undefined, Contents>();
  readonly #autoscalers = new Map<Manifest | undefined, Manifest>();

  private constructor(stage: CheckedStage) {
    for (const stack of stage.stacks) {
      for (const entry of stack.existing) (this.#contentsOf(stack.namespace).declared ??= new Set()).add(entry);
      for (const manifest of stack.manifests) this.#add(manifest, stack);
    }
    for (const autoscaler of this.ofType(AUTOSCALER)) this.#autoscalers.set(this.targetOf(autoscaler), autoscaler);
  }

  #contentsOf(namespace: string | undefined): Contents {
    let contents = this.#namespaces.get(namespace);
    if (!contents) this.#namespaces.set(namespace, (contents = { byName: new Map(), workloads: [] }));
    return contents;
  }

  #add(manifest: Manifest, stack: CheckedStack): void {
    const contents = this.#contentsOf(manifest.metadata.namespace);
    const type = typeOf(manifest);
    addTo(contents.byName, manifest.metadata.name, { manifest, type, stack });
    addTo(this.#byType, type, manifest);
    const pods = podsOf(manifest);
    if (!pods) return;
    const workload = { manifest, pods, stack, references: requiredReferences(manifest, pods) };
    this.workloads.push(workload);
    contents.workloads.push(workload);
  }

  locate(type: string, namespace: string | undefined, name: string): Entry | undefined {
    return this.#named(namespace, name).find((entry) => entry.type === type);
  }

  #named(namespace: string | undefined, name: string | undefined): readonly Entry[] {
    return this.#namespaces.get(namespace)?.byName.get(name) ?? [];
  }

  find(type: string, namespace: string | undefined, name: string): Manifest | undefined {
    return this.locate(type, namespace, name)?.manifest;
  }

  ofType(type: string): readonly Manifest[] {
    return this.#byType.get(type) ?? [];
  }

  ofTypeIn(type: string, namespace: string | undefined): readonly Manifest[] {
    const named = this.#namespaces.get(namespace)?.byName.values() ?? [];
    return [...named].flat().flatMap((entry) => (entry.type === type ? entry.manifest : []));
  }

  types(): Iterable<string> {
    return this.#byType.keys();
  }

  stackOf(manifest: Manifest): CheckedStack {
    const { namespace, name } = manifest.metadata;
    return this.#named(namespace, name).find((entry) => entry.manifest === manifest)!.stack;
  }

  workloadsIn(namespace: string | undefined): readonly Workload[] {
    return this.#namespaces.get(namespace)?.workloads ?? [];
  }

  /** Whether the user said that an object exists, in the stack of the one that names it or another of its namespace. */
  isDeclared(user: Manifest, kind: string, name: string): boolean {
    const entry = `${kind}/${name}`;
    const nearby = this.#namespaces.get(user.metadata.namespace)?.declared;
    return this.stackOf(user).existing.has(entry) || (nearby?.has(entry) ?? false);
  }

  /** The workloads whose pods have all these labels. No labels select none. */
  select(namespace: string | undefined, labels: Record<string, string> | undefined): Manifest[] {
    const contents = this.#namespaces.get(namespace);
    if (!contents || !labels) return [];
    if (contents.workloads.length > FEW) {
      contents.pods ??= new PodIndex(contents.workloads.map(({ manifest }) => manifest));
      return contents.pods.select(namespace, labels);
    }
    const keys = Object.keys(labels);
    return contents.workloads
      .filter(({ pods }) => keys.length > 0 && keys.every((key) => getKey(pods.metadata?.labels, key) === labels[key]))
      .map(({ manifest }) => manifest);
  }

  targetOf(autoscaler: Manifest): Manifest | undefined {
    const { apiVersion = 'apps/v1', kind, name } = autoscaler.spec?.scaleTargetRef ?? {};
    if (typeof apiVersion !== 'string') return undefined;
    return this.find(typeOf({ apiVersion, kind }), autoscaler.metadata.namespace, name);
  }

  /** The fewest and the most pods that a workload runs, outside a rollout. A DaemonSet counts as on one node. */
  replicasOf(workload: Manifest): { min: number; max: number } {
    const count = (value: unknown): number => (typeof value === 'number' ? value : 1);
    const autoscaler = this.#autoscalers.get(workload);
    if (autoscaler) return { min: count(autoscaler.spec.minReplicas), max: count(autoscaler.spec.maxReplicas) };
    const spec = workload.spec?.jobTemplate?.spec ?? workload.spec;
    const parallel = Math.min(count(spec?.parallelism), count(spec?.completions ?? Infinity));
    const replicas = count(spec?.replicas ?? parallel);
    return { min: replicas, max: replicas };
  }
}

/** What a workload's pods cannot start without. A claim template replaces the volume of its name. */
export function requiredReferences(manifest: Manifest, { spec }: Pods): PodReference[] {
  const templates = manifest.spec?.volumeClaimTemplates;
  if (templates) {
    const replaced = new Set(mapsIn<Manifest>(templates).map(({ metadata }) => metadata?.name));
    spec = { ...spec, volumes: mapsIn(spec.volumes).filter(({ name }) => !replaced.has(name)) };
  }
  return referencesOf(spec).filter(({ name, optional }) => name !== '' && !optional);
}
