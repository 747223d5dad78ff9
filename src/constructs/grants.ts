import { ApiObject } from 'cdk8s';
import type { Construct } from 'constructs';
import { nearest } from '../base/text';
import type { Grant } from '../core/access';
import type { ObjectRef } from '../core/existing';
import { ownTrace } from '../core/origin';
import { problem } from '../core/problems';
import { typeOf } from '../k8s/manifest';
import { builtInTypes } from '../k8s/schema';
import { typeNamed } from '../kinds';
import { Component } from './component';
import { shown } from './hook';

/** What a rule of Kubernetes' RBAC can allow. */
export type Verb = 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete';

/** A kind, with what else a rule can say of it. */
export interface GrantedKind {
  /** As in `'Pod'` or `'Lease.coordination.k8s.io'`. */
  readonly kind: Capitalize<string>;
  /**
   * Gives the rights in every namespace. A kind that has no namespace needs it.
   * @default false
   */
  readonly clusterWide?: boolean;
  /**
   * A part of its objects, such as `'log'` or `'scale'`.
   * @default the objects themselves
   */
  readonly subresource?: string;
}

/** A kind, one object or the construct that makes it, or cdk8s-plus's `ApiResource`. */
export type GrantTarget =
  | Capitalize<string>
  | GrantedKind
  | ObjectRef
  | Component
  | { readonly apiGroup: string; readonly resourceType: string };

const SUBRESOURCES = ['log', 'exec', 'attach', 'portforward', 'eviction', 'proxy', 'scale', 'status', 'finalizers'];
const READ: Verb[] = ['get', 'list', 'watch'];
const WRITE: Verb[] = [...READ, 'create', 'update', 'patch', 'delete'];

/** @internal One target of a call of `grant`, or none if it has a mistake. */
export function grantOf(workload: Construct, access: 'read' | 'write' | readonly Verb[], target: GrantTarget): Grant[] {
  const refuse = (message: string): [] => (problem(workload, `grant ${message}`), []);
  const asked: unknown = access === 'read' ? READ : access === 'write' ? WRITE : access;
  if (!Array.isArray(asked) || asked.length === 0 || !asked.every((verb) => WRITE.includes(verb))) {
    return refuse(`has ${shown(access)}; write 'read', 'write', or a list of ${WRITE.join(', ')}`);
  }
  const [verbs, at] = [WRITE.filter((verb) => asked.includes(verb)), ownTrace()];
  const given = (typeof target === 'string' ? { kind: target } : (target ?? {})) as Partial<
    GrantedKind & ObjectRef & Construct
  >;
  const made = ApiObject.isApiObject(given) ? given : given.node?.defaultChild;
  const object = made && ApiObject.isApiObject(made) ? (made as ApiObject) : undefined;
  const { kind, name } = object ?? given;
  if (typeof kind !== 'string') {
    if ('resourceType' in given) return [{ verbs, what: target as Exclude<Grant['what'], string>, at }];
    return refuse("takes a kind such as 'Pod', or one object such as a Config");
  }
  const what = object
    ? typeOf(object)
    : (builtInTypes().find((type) => type === typeNamed(kind)) ??
      builtInTypes().find((type) => type.startsWith(`${kind}.`)) ??
      typeNamed(kind));
  const meant =
    given.subresource && !SUBRESOURCES.includes(given.subresource) && nearest(given.subresource, SUBRESOURCES);
  if (meant) return refuse(`names the subresource "${given.subresource}"; did you mean "${meant}"?`);
  if (!name) return [{ verbs, what, subresource: given.subresource, clusterWide: given.clusterWide, at }];
  // The name of an object that is being created is not known when the request is authorized.
  if (access !== 'write' && verbs.includes('create'))
    return refuse(`cannot limit create to ${kind} ${name}; give it the kind '${kind}'`);
  return [{ verbs: verbs.filter((verb) => verb !== 'create'), what, name, object, at }];
}
