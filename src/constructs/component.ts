import { ApiObject, Chart } from 'cdk8s';
import { Construct } from 'constructs';
import type { StringMap } from '../core/container-props';
import { type ObjectRef, declareExisting } from '../core/existing';
import { recordOrigin } from '../core/origin';
import { freeId, problem, warn } from '../core/problems';
import { inChart } from '../core/refusal';
import { Resource } from '../core/resource';
import { Stack, dependOn, namespaceOf } from '../core/stack';
import { copy, holdsLazy } from '../core/values';
import type { AdoptableProps, DerivedProps } from '../core/workload-props';
import { isPlainMap } from '../k8s/data';
import { NAME_LABEL, fitName } from '../k8s/names';
import type { Manifest, ObjectMeta } from '../k8s/types';
import { KNOWN_PROPS, meantProp } from './known-props';

/** What all our constructs share: a name, labels, annotations and dependencies. */
export abstract class Component extends Construct {
  /** The name of the construct's objects. */
  readonly name: string;
  /** @internal */
  readonly _namespace: string | undefined;
  readonly #labels: StringMap;
  readonly #annotations: StringMap | undefined;

  constructor(scope: Construct, id: string, props: AdoptableProps) {
    super(scope, freeId(inChart(scope, id), id));
    recordOrigin(this);
    this.name = props.name ?? id;
    this._namespace = props.namespace ?? namespaceOf(this);
    const own = props.adopt ? undefined : { [NAME_LABEL]: fitName(this.name) };
    this.#labels = props.labels === null ? {} : { ...Chart.of(this).labels, ...own, ...copy(props.labels) };
    this.#annotations = copy(props.annotations ?? undefined);
    for (const prop in props) {
      if (KNOWN_PROPS.has(prop) && holdsLazy(props[prop as keyof AdoptableProps])) {
        problem(
          this,
          `${prop} holds a Lazy, but props are read at once; set that value in a patch, which runs at the synth`,
        );
      }
      const meant = meantProp(prop);
      if (meant)
        warn(this, 'unknown-prop', `there is no prop "${prop}", so it changes nothing; did you mean "${meant}"?`);
    }
    dependOn(this, props.dependsOn);
    if (props.dependsOn?.length) this._requireStack('dependsOn');
  }

  /** @internal One of the construct's objects, named like it unless it says otherwise, with its labels and no nulls. */
  _resource<T extends Manifest>(id: string, manifest: Draft<T>, more?: StringMap): Resource<T> {
    const { name = this.name, namespace = this._namespace, labels, annotations } = manifest.metadata ?? {};
    const metadata = {
      name,
      namespace,
      labels: filled(labels ? { ...this.#labels, ...copy(labels) } : this.#labels),
      annotations: filled(more ? { ...annotations, ...more } : annotations),
    };
    return new Resource<T>(this, id, Object.assign({}, manifest, { metadata }) as unknown as T, true);
  }

  /** @internal The object that takes the construct's annotations, and that `ApiObject.of` finds. */
  _mainResource<T extends Manifest>(id: string, manifest: Draft<T>): Resource<T> {
    const resource = this._resource<T>(id, manifest, this.#annotations);
    this.node.defaultChild = resource;
    return resource;
  }

  /** @internal The stack, or a problem that says what needs one. */
  _requireStack(what: string): Stack | undefined {
    const stack = Stack._find(this);
    if (!stack) problem(this, `${what} needs sync waves; put it in a Stack of cdk8s-stages, and not a plain Chart`);
    return stack;
  }
}

/** @internal A manifest before it has the construct's name and labels. */
export type Draft<T extends Manifest> = { [K in keyof T as K extends 'metadata' ? never : K]: T[K] } & {
  metadata?: DerivedProps & Pick<ObjectMeta, 'namespace'>;
};

/** @internal The map without its nulls, or none if nothing is left. */
export function filled(map: StringMap | null | undefined): Record<string, string> | undefined {
  const entries = map && (copy(map, true) as Record<string, string>);
  return entries && Object.keys(entries).length > 0 ? entries : undefined;
}

/** @internal Whether the value refers to an object, as opposed to being a piece of a manifest. */
export function isObjectRef(value: object): value is ObjectRef {
  return typeof (value as ObjectRef).kind === 'string' && 'name' in value;
}

const REF_KEYS = ['apiVersion', 'kind', 'name', 'accessModes'];

/** @internal Refuses a reference that was written with more than it can carry, such as a mount's `readOnly`. */
export function vetRef(scope: Construct, ref: object, prop: string, keys: readonly string[] = REF_KEYS): void {
  if (!isPlainMap(ref)) return;
  const stray = Object.keys(ref).find((key) => ref[key] !== undefined && !keys.includes(key));
  if (stray === undefined) return;
  const fix = prop.startsWith('mounts')
    ? `a mount's options go beside its source, as in { from: …, readOnly: true }`
    : prop === 'envFrom'
      ? "options need the wire format, as in { secretRef: { name: 'db' }, prefix: 'DB_' }"
      : 'remove it';
  problem(scope, `${prop} has "${stray}" within a reference, where it would be ignored; ${fix}`);
}

/** @internal The name of a referenced object. One that no construct makes is thereby declared to exist. */
export function nameOfRef(scope: Construct, ref: string | ObjectRef, kinds: readonly string[], prop: string): string {
  if (typeof ref === 'string') return ref;
  if (!kinds.includes(ref?.kind)) {
    problem(scope, `${prop} takes a ${kinds.join(' or ')}, and was given ${ref?.kind ? `a ${ref.kind}` : ref}`);
    return ref?.name;
  }
  vetRef(scope, ref, prop);
  const object = ApiObject.isApiObject(ref) ? ref : (ref as Partial<Construct>).node?.defaultChild;
  const theirs = (object as Partial<ApiObject> | undefined)?.metadata?.namespace;
  const ours = (scope as Partial<Component>)._namespace;
  if (!object) declareExisting(scope, ref.kind, ref.name);
  else if (theirs && ours && theirs !== ours) {
    problem(
      scope,
      `${prop} names ${ref.kind} ${ref.name} of the namespace ${theirs}, which ${ours} cannot read; define it here too`,
    );
  }
  return ref.name;
}
