import { ApiObject, Chart } from 'cdk8s';
import { Construct } from 'constructs';
import { isPlainMap } from '../base/data';
import type { StringMap } from '../core/container-props';
import { type ObjectRef, declareExisting } from '../core/existing';
import type { Field } from '../core/findings/prop-names';
import { isKnownProp } from '../core/known-props';
import { recordOrigin } from '../core/origin';
import { freeId, problem } from '../core/problems';
import { inChart } from '../core/refusal';
import { Resource, type ResourceManifest, withOthers } from '../core/resource';
import { Stack, dependOn, namespaceOf } from '../core/stack';
import { copy, holdsLazy } from '../core/values';
import { removesDefaults } from '../core/with-defaults';
import type { AdoptableProps, DerivedProps } from '../core/workload-props';
import { NAME_LABEL, fitName } from '../k8s/names';
import type { Manifest, ObjectMeta } from '../k8s/types';
import { propOf } from './prop-names/objects';
import { Workload } from './workload';

const COMPONENT = Symbol.for('cdk8s-stages.Component');

/**
 * What all our constructs share: a name, labels, annotations and dependencies. Extend it for a construct that is made of
 * other constructs and objects.
 */
export abstract class Component extends Construct {
  /** Lets `instanceof Component` work across two copies of this package. */
  static override [Symbol.hasInstance](candidate: unknown): boolean {
    return isInstance(candidate, this, Component, COMPONENT);
  }

  /** The name of the construct's objects. */
  readonly name: string;
  /** @internal */
  readonly _namespace: string | undefined;
  /** @internal As they were given, so that a finding can name one. */
  _props: object;
  /** @internal See `checkProps`. */
  _knownProps?: object;
  readonly #labels: StringMap;
  readonly #inheritsLabels: boolean;
  readonly #annotations: StringMap | undefined;

  constructor(scope: Construct, id: string, props: AdoptableProps) {
    super(scope, freeId(inChart(scope, id), id));
    recordOrigin(this);
    this._props = props;
    this.name = props.name ?? id;
    this._namespace = props.namespace ?? namespaceWithin(scope, this);
    const own = props.adopt ? undefined : { [NAME_LABEL]: fitName(this.name) };
    this.#inheritsLabels = !removesDefaults(props.labels);
    this.#labels = { ...(this.#inheritsLabels && { ...Chart.of(this).labels, ...own }), ...copy(props.labels) };
    this.#annotations = copy(props.annotations ?? undefined);
    for (const prop in props) {
      if (isKnownProp(prop) && holdsLazy(props[prop as keyof AdoptableProps])) {
        problem(
          this,
          `${prop} holds a Lazy, but props are read at once; set that value in a patch, which runs at the synth`,
        );
      }
    }
    dependOn(this, props.dependsOn);
    if (props.dependsOn?.length) this._requireStack('dependsOn');
  }

  /** @internal */
  get [COMPONENT](): true {
    return true;
  }

  /**
   * Adds an object. It gets the construct's labels and, unless it has its own, the construct's name and namespace. A
   * field that is `null` is left out. The first object is the main one, which takes the `annotations` prop; in a
   * workload, that is the one of `addPodOwner`.
   * @param id Unique within the construct, such as the object's kind.
   */
  protected addResource<T extends Manifest = Manifest>(
    id: string,
    manifest: ResourceManifest<NoInfer<T>>,
  ): Resource<T> {
    const draft = manifest as unknown as Draft<T>;
    return this._lacksMain ? this._mainResource(id, draft) : this._resource(id, draft);
  }

  /** @internal */
  get _lacksMain(): boolean {
    return !this.node.defaultChild;
  }

  /** @internal `addResource`, for an object that is not the main one. */
  _resource<T extends Manifest>(id: string, manifest: Draft<T>, more?: StringMap): Resource<T> {
    const { name = this.name, namespace = this._namespace, labels, annotations } = manifest.metadata ?? {};
    const allLabels = labels ? { ...this.#labels, ...copy(labels) } : this.#labels;
    const metadata = {
      name,
      namespace,
      labels: nonEmptyMap(allLabels),
      annotations: nonEmptyMap(more ? { ...annotations, ...more } : annotations),
    };
    const resource = new Resource<T>(
      this,
      id,
      Object.assign({}, manifest, { metadata: withOthers(metadata, manifest.metadata) }) as unknown as T,
      true,
    );
    resource._labelProps = this.#inheritsLabels ? allLabels : null;
    return resource;
  }

  /** @internal The object that takes the construct's annotations, and that `ApiObject.of` finds. */
  _mainResource<T extends Manifest>(id: string, manifest: Draft<T>): Resource<T> {
    const resource = this._resource<T>(id, manifest, this.#annotations);
    this.node.defaultChild = resource;
    return resource;
  }

  /** @internal See `PropNames`. */
  _propOf(field: Field): string | undefined {
    const prop = propOf({ ...field, props: this._props });
    // A subclass may add an object of a kind for which its base class has no prop.
    return Object.keys(this._knownProps ?? {}).some((known) => prop?.startsWith(known)) ? prop : undefined;
  }

  /** @internal The construct's Stack. If there is none, it records that `what` needs one. */
  _requireStack(what: string): Stack | undefined {
    const stack = Stack._find(this);
    if (!stack) problem(this, `${what} needs sync waves; put it in a Stack of cdk8s-stages, and not a plain Chart`);
    return stack;
  }
}

/** @internal A new construct's namespace. A composite, which extends Component and none of our other classes, hands its own on. */
export function namespaceWithin(scope: Construct, construct: Construct): string | undefined {
  const { _knownProps, _namespace, mergedProps } = scope as Partial<Workload>;
  return COMPONENT in scope && !_knownProps && !mergedProps ? _namespace : namespaceOf(construct);
}

/** @internal `instanceof` for a class with a brand. Its subclasses inherit the test, and go by their prototypes. */
export function isInstance(candidate: unknown, asked: { prototype: object }, branded: object, brand: symbol): boolean {
  if (typeof candidate !== 'object' || candidate === null) return false;
  return asked === branded ? brand in candidate : Object.prototype.isPrototypeOf.call(asked.prototype, candidate);
}

/** @internal A manifest before it has the construct's name and labels. */
export type Draft<T extends Manifest> = { [K in keyof T as K extends 'metadata' ? never : K]: T[K] } & {
  metadata?: DerivedProps & Pick<ObjectMeta, 'namespace'>;
};

/** @internal The map without its nulls, or undefined if nothing is left. */
export function nonEmptyMap(map: StringMap | null | undefined): Record<string, string> | undefined {
  const entries = map && (copy(map, true) as Record<string, string>);
  return entries && Object.keys(entries).length > 0 ? entries : undefined;
}

/** @internal Whether the value refers to an object, as opposed to being a piece of a manifest. */
export function isObjectRef(value: object): value is ObjectRef {
  return typeof (value as ObjectRef).kind === 'string' && 'name' in value;
}

const REF_KEYS = ['apiVersion', 'kind', 'name', 'accessModes'];

/** @internal Reports a key that a reference would ignore, such as a mount's `readOnly`. */
export function checkRefKeys(scope: Construct, ref: object, prop: string, keys: readonly string[] = REF_KEYS): void {
  if (!isPlainMap(ref)) return;
  const unknownKey = Object.keys(ref).find((key) => ref[key] !== undefined && !keys.includes(key));
  if (unknownKey === undefined) return;
  const fix = prop.startsWith('mounts')
    ? `a mount's options go beside its source, as in { from: …, readOnly: true }`
    : prop === 'envFrom'
      ? "options need the wire format, as in { secretRef: { name: 'db' }, prefix: 'DB_' }"
      : 'remove it';
  problem(scope, `${prop} has "${unknownKey}" within a reference, where it would be ignored; ${fix}`);
}

/** @internal The name of a referenced object. If no construct makes it, it is declared as existing. */
export function nameOfRef(scope: Construct, ref: string | ObjectRef, kinds: readonly string[], prop: string): string {
  if (typeof ref === 'string') return ref;
  if (!kinds.includes(ref?.kind)) {
    problem(scope, `${prop} takes a ${kinds.join(' or ')}, and was given ${ref?.kind ? `a ${ref.kind}` : ref}`);
    return ref?.name;
  }
  checkRefKeys(scope, ref, prop);
  const object = ApiObject.isApiObject(ref) ? ref : (ref as Partial<Construct>).node?.defaultChild;
  const refNamespace = (object as Partial<ApiObject> | undefined)?.metadata?.namespace;
  const ownNamespace = (scope as Partial<Component>)._namespace;
  if (!object) declareExisting(scope, ref.kind, ref.name);
  else if (refNamespace && ownNamespace && refNamespace !== ownNamespace) {
    problem(
      scope,
      `${prop} names ${ref.kind} ${ref.name} of the namespace ${refNamespace}, which ${ownNamespace} cannot read; define it here too`,
    );
  } else if ((ref as { _isAwaited?: boolean })._isAwaited) {
    // Within one stack, the order comes from the manifests.
    const [own, other] = [Stack._find(scope), Stack._find(object as Construct)];
    if (own && other && own !== other && own.stage === other.stage) dependOn(scope, [object as Construct]);
  }
  return ref.name;
}
