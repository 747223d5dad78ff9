import { addTo, cached, getKey } from '../base/data';
import { idFor, typeOf } from '../k8s/manifest';
import { containersOf } from '../k8s/pods';
import type { Manifest } from '../k8s/types';
import { typeNamed } from '../kinds';
import type { Kind, Kinds, Need } from '../kinds/kind';
import { type Pods, podNeedsOf, podsOf } from '../kinds/pods';
import { isSkipped } from './hooks';
import { StageKinds } from './stage-kinds';

/** A need, with the type and the namespace in which to look for it. */
export interface Reference extends Need {
  readonly type: string;
  readonly name: string;
}

export interface IndexedWorkload {
  readonly manifest: Manifest;
  readonly pods: Pods;
}

/** An object that an operator creates for another. */
export interface Product {
  readonly maker: Manifest;
  readonly keys?: readonly string[];
}

type Target = Pick<Reference, 'type' | 'namespace' | 'name'>;

export const idOfTarget = ({ type, namespace, name }: Target): string => idFor(type, namespace, name);

/** Whether an object cannot work until what it names is there. */
export const isRequired = ({ optional, use }: Need): boolean => !optional && use !== 'mention';

/** Up to this many workloads, comparing each costs less than an index. */
const FEW = 8;

/** Look-ups over some objects, so that nothing compares each with every other. Each is built on its first use. */
export class ObjectIndex implements Kinds {
  readonly #byType = new Map<string, Manifest[]>();
  readonly #byName = new Map<string, Map<string | undefined, Map<string | undefined, Manifest[]>>>();
  readonly #byTrait = new Map<keyof Kind, Manifest[]>();
  readonly #needs = new Map<Manifest, Reference[]>();
  readonly #byLabel = new Map<string | undefined, Map<string, IndexedWorkload[]>>();
  #workloads?: IndexedWorkload[];
  #workloadsByNamespace?: Map<string | undefined, IndexedWorkload[]>;
  #products?: Map<string, Product[]>;
  #bindings?: Map<string, Manifest[]>;
  #scalers?: Map<Manifest | undefined, Manifest>;

  constructor(
    readonly manifests: readonly Manifest[],
    readonly kinds = new StageKinds(manifests),
  ) {
    for (const manifest of manifests) addTo(this.#byType, typeOf(manifest), manifest);
  }

  kindOf(manifest: Pick<Manifest, 'apiVersion' | 'kind'>): Kind {
    return this.kinds.of(typeOf(manifest));
  }

  ofType(type: string): readonly Manifest[] {
    return this.#byType.get(type) ?? [];
  }

  /** The objects whose kind has a trait. */
  having(trait: keyof Kind): readonly Manifest[] {
    return cached(this.#byTrait, trait, () =>
      ([] as Manifest[]).concat(
        ...[...this.#byType].map(([type, manifests]) => (this.kinds.of(type)[trait] ? manifests : [])),
      ),
    );
  }

  ofTypeIn(type: string, namespace: string | undefined): Manifest[] {
    return [...(this.#named(type, namespace)?.values() ?? [])].flat();
  }

  find(type: string, namespace: string | undefined, name: string | undefined): Manifest | undefined {
    return this.#named(type, namespace)?.get(name)?.[0];
  }

  #named(type: string, namespace: string | undefined): Map<string | undefined, Manifest[]> | undefined {
    return cached(this.#byName, type, () => {
      const byNamespace = new Map<string | undefined, Map<string | undefined, Manifest[]>>();
      for (const manifest of this.ofType(type)) {
        addTo(
          cached(byNamespace, manifest.metadata.namespace, () => new Map()),
          manifest.metadata.name,
          manifest,
        );
      }
      return byNamespace;
    }).get(namespace);
  }

  /** What an object names, with its pods' needs first. */
  needsOf(manifest: Manifest): readonly Reference[] {
    return cached(this.#needs, manifest, () =>
      this.resolve(manifest, [...podNeedsOf(manifest, this), ...(this.kindOf(manifest).needs?.(manifest) ?? [])]),
    );
  }

  /** Says where to look for the objects that one names. Those with no name are left out. */
  resolve(user: Manifest, related: readonly Need[]): Reference[] {
    const references: Reference[] = [];
    for (const need of related) {
      const { name } = need;
      if (typeof name !== 'string' || name === '') continue;
      const type = typeNamed(need.kind);
      const namespace = this.kinds.of(type).scope === 'cluster' ? undefined : need.namespace || user.metadata.namespace;
      references.push(Object.assign({}, need, { type, kind: type.split('.', 1)[0]!, namespace, name }));
    }
    return references;
  }

  /** What operators say that they create under a name. */
  productsAt(target: Target): readonly Product[] {
    if (!this.#products) {
      this.#products = new Map();
      for (const maker of this.having('makes')) {
        for (const made of this.resolve(maker, this.kindOf(maker).makes!(maker))) {
          addTo(this.#products, idOfTarget(made), { maker, keys: made.keys });
        }
      }
    }
    return this.#products.size === 0 ? [] : (this.#products.get(idOfTarget(target)) ?? []);
  }

  /** What defines the object, or else has an operator make it. */
  providersOf(target: Target): Manifest[] {
    const defined = this.#named(target.type, target.namespace)?.get(target.name) ?? [];
    return [...defined, ...this.productsAt(target).map(({ maker }) => maker)];
  }

  /** The bindings that give rights to an account, by its id. */
  get bindings(): ReadonlyMap<string, readonly Manifest[]> {
    if (!this.#bindings) {
      this.#bindings = new Map();
      for (const binding of this.having('grantsTo')) {
        for (const account of this.resolve(binding, this.kindOf(binding).grantsTo!(binding))) {
          addTo(this.#bindings, idOfTarget(account), binding);
        }
      }
    }
    return this.#bindings;
  }

  /** The role that a binding gives, if it is among these objects. */
  roleOf(binding: Manifest): Manifest | undefined {
    return this.needsOf(binding).flatMap((role) => this.providersOf(role))[0];
  }

  /** Without those that are never applied, such as a chart's tests. */
  get workloads(): readonly IndexedWorkload[] {
    return (this.#workloads ??= this.manifests.flatMap((manifest) => {
      const pods = podsOf(manifest, this);
      return pods && !isSkipped(manifest) ? { manifest, pods } : [];
    }));
  }

  workloadsIn(namespace: string | undefined): readonly IndexedWorkload[] {
    if (!this.#workloadsByNamespace) {
      this.#workloadsByNamespace = new Map();
      for (const workload of this.workloads)
        addTo(this.#workloadsByNamespace, workload.manifest.metadata.namespace, workload);
    }
    return this.#workloadsByNamespace.get(namespace) ?? [];
  }

  /** The workloads whose pods have all these labels. No labels select none. */
  select(namespace: string | undefined, labels: Record<string, string> | undefined): Manifest[] {
    const wanted = Object.entries(labels ?? {});
    let candidates = wanted.length === 0 ? [] : this.workloadsIn(namespace);
    if (candidates.length > FEW) {
      const byLabel = cached(this.#byLabel, namespace, () => indexByLabel(candidates));
      candidates = wanted
        .map(([key, value]) => byLabel.get(`${key}=${value}`) ?? [])
        .reduce((fewest, others) => (others.length < fewest.length ? others : fewest));
    }
    return candidates
      .filter(({ pods }) => wanted.every(([key, value]) => getKey(pods.metadata?.labels, key) === value))
      .map(({ manifest }) => manifest);
  }

  /** The workload that an autoscaler scales. */
  targetOf(scaler: Manifest): Manifest | undefined {
    const { kind, name } = this.kindOf(scaler).scales!(scaler).target;
    return this.find(kind, scaler.metadata.namespace, name);
  }

  scalerOf(workload: Manifest): Manifest | undefined {
    this.#scalers ??= new Map(this.having('scales').map((scaler) => [this.targetOf(scaler), scaler]));
    return this.#scalers.size === 0
      ? undefined
      : this.#scalers.get(this.find(typeOf(workload), workload.metadata.namespace, workload.metadata.name));
  }

  /** The fewest and the most pods that a workload runs, outside a rollout. A DaemonSet counts as on one node. */
  replicasOf(workload: Manifest): { min: number; max: number } {
    const count = (value: unknown): number => (typeof value === 'number' ? value : 1);
    const scaler = this.scalerOf(workload);
    const scaling = scaler && this.kindOf(scaler).scales!(scaler);
    if (scaling) return { min: count(scaling.min), max: count(scaling.max) };
    const spec = workload.spec?.jobTemplate?.spec ?? workload.spec;
    const replicas = count(spec?.replicas ?? Math.min(count(spec?.parallelism), count(spec?.completions ?? Infinity)));
    return { min: replicas, max: replicas };
  }

  /** The images that an object runs, imports or builds on, by their full names. */
  imagesOf(manifest: Manifest): Set<string> {
    const pods = podsOf(manifest, this);
    return new Set(
      pods ? containersOf(pods.spec).flatMap(({ image }) => image ?? []) : this.kindOf(manifest).images?.(manifest),
    );
  }
}

function indexByLabel(workloads: readonly IndexedWorkload[]): Map<string, IndexedWorkload[]> {
  const byLabel = new Map<string, IndexedWorkload[]>();
  for (const workload of workloads) {
    for (const [key, value] of Object.entries(workload.pods.metadata?.labels ?? {}))
      addTo(byLabel, `${key}=${value}`, workload);
  }
  return byLabel;
}
