import { ApiObject, ApiObjectMetadataDefinition, JsonPatch, type OwnerReference } from 'cdk8s';
import type { Construct } from 'constructs';
import { isPlainMap, setKey } from '../base/data';
import { messageOf } from '../base/errors';
import { typeOf } from '../k8s/manifest';
import type { Manifest, ObjectMeta } from '../k8s/types';
import { isClusterScoped } from '../kinds';
import { ObjectIndex } from '../model/object-index';
import type { Access } from './access';
import type { StringMap } from './container-props';
import { checkEdit } from './edit';
import { RESOURCE, recordOrigin } from './origin';
import { APP, type ErrorId, freeId, problem } from './problems';
import { inChart } from './refusal';
import { resolveFor } from './resolvers';
import { copy, holdsTokens, resolved } from './values';

/** A manifest of the kind given, or else of any, whose `metadata` may be left out. */
export type ResourceManifest<T extends Manifest> = string extends T['kind']
  ? AnyManifest | Manifest
  : Omit<T, 'metadata'> & { readonly metadata?: ObjectMeta };

/** A manifest of a kind that the compiler does not know. */
export interface AnyManifest {
  /** The API group and version, as in `apps/v1`. */
  readonly apiVersion: string;
  /** As in `Deployment`. */
  readonly kind: string;
  /** Its name, namespace, labels and annotations. */
  readonly metadata?: ObjectMeta;
  readonly [field: string]: unknown;
}

/** Marks the objects of our own constructs that are not adopted: the synth may copy a Config, and have pods read copies and gates. */
export type ResourceRole = 'deployment' | 'migration' | 'config';

/** @internal What a construct derives from the final objects, once all patches and transforms have run. */
export type Finish = (
  manifest: Manifest,
  stage: ObjectIndex,
  report: (check: ErrorId, message: string) => void,
) => void;

/**
 * Any Kubernetes object, as written. It is named by its id, and gains its stack's namespace and labels, unless it
 * gives its own.
 */
export class Resource<T extends Manifest = Manifest> extends ApiObject {
  /** @internal */
  static _is(construct: object): construct is Resource {
    return RESOURCE in construct;
  }

  /** Passes only a Resource, where ApiObject's own test would pass any ApiObject as any subclass. */
  static override [Symbol.hasInstance](candidate: unknown): candidate is Resource {
    if (typeof candidate !== 'object' || candidate === null) return false;
    return this === Resource ? RESOURCE in candidate : Object.prototype.isPrototypeOf.call(this.prototype, candidate);
  }

  /** cdk8s's way to read and edit the object's metadata. */
  override readonly metadata: ApiObjectMetadataDefinition;
  readonly #written: Manifest;
  readonly #patches: ((manifest: T) => void)[] = [];
  readonly #jsonPatches: JsonPatch[] = [];
  /** @internal */
  readonly _finishes: Finish[] = [];
  /** @internal */
  _role?: ResourceRole;
  /** @internal The labels as its construct's props gave them. A null, for one or for all, keeps the stack's out. */
  _labelProps?: StringMap | null;
  /** @internal Set on the object that makes a workload's pods. */
  _access?: Access;
  /** @internal Fills in what its construct derives only at the synth. */
  _complete?: (manifest: Manifest) => void;
  /** @internal Edits that run before all patches. Returns whether there were any. */
  _prepare?: (manifest: Manifest) => boolean;

  constructor(scope: Construct, id: string, manifest: ResourceManifest<NoInfer<T>>);
  /** @internal For an object that one of our constructs derives from its props. */
  constructor(scope: Construct, id: string, manifest: T, derived: true);
  constructor(scope: Construct, id: string, manifest: AnyManifest, derived = false) {
    const given = isPlainMap(manifest as unknown) ? manifest : ({} as AnyManifest);
    const { apiVersion, kind, metadata } = given;
    const typed = typeof apiVersion === 'string' && /^[^/]+(?:\/[^/]+)?$/.test(apiVersion) && typeof kind === 'string';
    const type = typed ? { apiVersion, kind } : { apiVersion: 'unknown.example/v1', kind: 'Unknown' };
    const name = metadata?.name ?? (metadata?.generateName ? undefined : id);
    const identity = {
      apiVersion: type.apiVersion,
      kind: type.kind,
      metadata: { name: name ?? metadata?.generateName },
    };
    super(scope, freeId(inChart(scope, id), id), identity);
    if (!derived) recordOrigin(this);
    if (!typed) problem(this, `the manifest needs an apiVersion and a kind, as in 'apps/v1' and 'Deployment'`);
    if (metadata && 'name' in metadata && metadata.name === undefined && !metadata.generateName) {
      problem(this, 'metadata.name is undefined; set it, or leave it out to use the id', 'value');
    }

    const namespace = isClusterScoped(typeOf(type)) ? undefined : metadata?.namespace || this.chart.namespace;
    // A construct has merged these in itself, so that its props can remove one.
    const shared = derived ? {} : this.chart.labels;
    const labels = Object.keys(shared).length > 0 ? { ...shared, ...copy(metadata?.labels) } : metadata?.labels;
    try {
      const own = withOthers({ name, namespace, labels }, metadata);
      // In the props of our constructs, a null removes.
      this.#written = copy(withOthers({ apiVersion: type.apiVersion, kind: type.kind, metadata: own }, given), derived);
    } catch (error) {
      problem(this, messageOf(error), 'value');
      this.#written = { ...type, metadata: { name, namespace } };
    }
    this.metadata = new WrittenMetadata(this, this.#written.metadata);
  }

  /** @internal */
  get [RESOURCE](): true {
    return true;
  }

  /** Edits the object in wire format, exactly as written. Edits run in order at each synth, before JSON patches. */
  patch(edit: (manifest: T) => void): this {
    this.#patches.push(edit);
    return this;
  }

  /** Adds JSON patches, which apply after those of `patch`. */
  override addJsonPatch(...operations: JsonPatch[]): void {
    this.#jsonPatches.push(...operations);
  }

  /** The object with its patches. Waves and all else that depends on other objects come from its Stack's `toJson`. */
  override toJson(): T {
    const manifest = this._draft();
    if (this._finishes.length > 0 && !(APP in this.node.root)) {
      const others = this.chart.node.findAll().filter(ApiObject.isApiObject) as ApiObject[];
      const index = new ObjectIndex(others.map((other) => (Resource._is(other) ? other._draft() : other.toJson())));
      // A plain cdk8s App runs no checks.
      for (const finish of this._finishes) finish(manifest, index, () => {});
    }
    return manifest;
  }

  /** @internal */
  _unpatched(): T {
    const manifest = copy(this.#written);
    this._complete?.(manifest);
    return this.#resolved(manifest);
  }

  #resolved(data: Manifest): T {
    const resolve = resolveFor(this);
    return (resolve || holdsTokens(data) ? resolved(data, resolve) : data) as T;
  }

  /** @internal */
  _draft(): T {
    let manifest = this._unpatched();
    if (this._prepare?.(manifest)) manifest = this.#resolved(manifest);
    for (const edit of this.#patches) {
      checkEdit(edit(manifest), manifest);
      // A patch may have put in an object of its own, which the next one must not change.
      manifest = this.#resolved(copy(manifest));
    }
    return this.#jsonPatches.length > 0 ? copy(JsonPatch.apply(manifest, ...this.#jsonPatches)) : manifest;
  }
}

/** @internal Adds the fields that `first` lacks. This runs for every object, and Node 20 is slow at a rest and a spread. */
export function withOthers<T extends Record<string, unknown>>(first: T, others: object | undefined): T {
  for (const key in others) if (!Object.hasOwn(first, key)) setKey<unknown>(first, key, (others as T)[key]);
  return first;
}

/** cdk8s's way to edit metadata, acting on ours: its own drops empty values and fails on a key named `constructor`. */
class WrittenMetadata extends ApiObjectMetadataDefinition {
  readonly #written: ObjectMeta;

  constructor(apiObject: ApiObject, written: ObjectMeta) {
    super({ name: written.name, namespace: written.namespace, apiObject });
    this.#written = written;
  }

  override addLabel(key: string, value: string): void {
    this.add('labels', { ...this.#written.labels, [key]: value });
  }

  override getLabel(key: string): string | undefined {
    return this.#written.labels?.[key];
  }

  override addAnnotation(key: string, value: string): void {
    this.add('annotations', { ...this.#written.annotations, [key]: value });
  }

  override addFinalizers(...finalizers: string[]): void {
    this.add('finalizers', [...(this.#written.finalizers ?? []), ...finalizers]);
  }

  override addOwnerReference(owner: OwnerReference): void {
    this.add('ownerReferences', [...(this.#written.ownerReferences ?? []), owner]);
  }

  override add(key: string, value: unknown): void {
    Object.assign(this.#written, { [key]: value });
  }

  override toJson(): ObjectMeta {
    return copy(this.#written);
  }
}
