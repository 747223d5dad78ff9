import { addTo, mapsIn } from '../../k8s/data';
import { idFor, nameOf, typeOf } from '../../k8s/manifest';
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

/** The look-ups over a stage that checks share, so that none compares every object with every other. */
export class StageIndex {
  static readonly #known = new WeakMap<CheckedStage, StageIndex>();

  static of(stage: CheckedStage): StageIndex {
    let index = this.#known.get(stage);
    if (!index) this.#known.set(stage, (index = new StageIndex(stage)));
    return index;
  }

  readonly workloads: Workload[] = [];
  readonly #byId = new Map<string, Manifest>();
  readonly #byType = new Map<string, Manifest[]>();
  readonly #byTypeAndNamespace = new Map<string, Map<string | undefined, Manifest[]>>();
  readonly #stacks = new Map<Manifest, CheckedStack>();
  readonly #byNamespace = new Map<string | undefined, Workload[]>();
  readonly #declared = new Map<string, Set<string>>();
  readonly #autoscalers = new Map<Manifest | undefined, Manifest>();
  #pods?: PodIndex;

  private constructor(stage: CheckedStage) {
    for (const stack of stage.stacks) {
      const declared = this.#declared.get(stack.namespace) ?? new Set();
      for (const entry of stack.existing) declared.add(entry);
      this.#declared.set(stack.namespace, declared);
      for (const manifest of stack.manifests) this.#add(manifest, stack);
    }
    for (const autoscaler of this.ofType(AUTOSCALER)) this.#autoscalers.set(this.targetOf(autoscaler), autoscaler);
  }

  #add(manifest: Manifest, stack: CheckedStack): void {
    const type = typeOf(manifest);
    this.#byId.set(idFor(type, manifest.metadata.namespace, nameOf(manifest)), manifest);
    addTo(this.#byType, type, manifest);
    this.#stacks.set(manifest, stack);
    const pods = podsOf(manifest);
    if (!pods) return;
    const workload = { manifest, pods, stack, references: requiredReferences(manifest, pods) };
    this.workloads.push(workload);
    addTo(this.#byNamespace, manifest.metadata.namespace, workload);
  }

  find(type: string, namespace: string | undefined, name: string): Manifest | undefined {
    return this.#byId.get(idFor(type, namespace, name));
  }

  ofType(type: string): readonly Manifest[] {
    return this.#byType.get(type) ?? [];
  }

  ofTypeIn(type: string, namespace: string | undefined): readonly Manifest[] {
    let byNamespace = this.#byTypeAndNamespace.get(type);
    if (!byNamespace) {
      this.#byTypeAndNamespace.set(type, (byNamespace = new Map()));
      for (const manifest of this.ofType(type)) addTo(byNamespace, manifest.metadata.namespace, manifest);
    }
    return byNamespace.get(namespace) ?? [];
  }

  types(): Iterable<string> {
    return this.#byType.keys();
  }

  stackOf(manifest: Manifest): CheckedStack {
    return this.#stacks.get(manifest)!;
  }

  workloadsIn(namespace: string | undefined): readonly Workload[] {
    return this.#byNamespace.get(namespace) ?? [];
  }

  /** Whether the user said that an object exists, in the code of the one that names it or of that one's namespace. */
  isDeclared(user: Manifest, kind: string, name: string): boolean {
    const entry = `${kind}/${name}`;
    return this.stackOf(user).existing.has(entry) || !!this.#declared.get(user.metadata.namespace ?? '')?.has(entry);
  }

  /** The workloads whose pods have all these labels. */
  select(namespace: string | undefined, labels: Record<string, string> | undefined): Manifest[] {
    this.#pods ??= new PodIndex(this.workloads.map(({ manifest }) => manifest));
    return this.#pods.select(namespace, labels);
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
  const templates = mapsIn<Manifest>(manifest.spec?.volumeClaimTemplates).map(({ metadata }) => metadata?.name);
  const own =
    templates.length > 0 ? { ...spec, volumes: mapsIn(spec.volumes).filter((v) => !templates.includes(v.name)) } : spec;
  return referencesOf(own).filter(({ name, optional }) => name !== '' && !optional);
}
