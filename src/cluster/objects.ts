import { cached } from '../base/data';
import { UserError } from '../base/errors';
import type { KubeObject } from '../k8s/kube-object';
import { groupOf, idFor, nameOf, typeOf } from '../k8s/manifest';
import { isNamespace } from '../kinds/core';
import { type Api, ignoring } from './api';

/** The field manager under which we write. Live objects record it, so it can never change. */
export const MANAGER = 'cdk8s-stages';

/** A kind, in one namespace or in all. */
export interface Scope {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
}

/** Which object. A name that ends in a star stands for all those made from one `generateName`. */
export interface ObjectRef extends Scope {
  readonly name: string;
}

export function refOf(manifest: KubeObject): ObjectRef {
  const { apiVersion, kind, metadata } = manifest;
  return { apiVersion, kind, namespace: metadata.namespace, name: nameOf(manifest) };
}

export const idOfRef = (ref: ObjectRef): string => idFor(typeOf(ref), ref.namespace, ref.name);

interface ServedKind {
  readonly kind: string;
  /** The plural that paths and RBAC rules use. */
  readonly name: string;
  readonly namespaced: boolean;
}

export interface ObjectList {
  readonly items: KubeObject[];
  readonly resourceVersion: string;
}

const ACCESS_REVIEWS = { apiVersion: 'authorization.k8s.io/v1', kind: 'SelfSubjectAccessReview' };
const ACCESS_REVIEW_PATH = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';

/** Rights to one of these are checked in the namespace that it stands for, so a RoleBinding there can give them. */
const isOwnNamespace = (scope: Scope): boolean =>
  isNamespace(scope) || typeOf(scope) === 'Project.project.openshift.io';

const rootOf = (apiVersion: string): string => (groupOf(apiVersion) ? `/apis/${apiVersion}` : `/api/${apiVersion}`);

/** A cluster's objects, of any kind that it serves. */
export class Objects {
  readonly #kinds = new Map<string, Promise<ServedKind[]>>();
  readonly #rights = new Map<string, Promise<boolean>>();

  constructor(readonly api: Api) {}

  async served({ apiVersion, kind }: Scope): Promise<ServedKind | undefined> {
    const kinds = await cached(this.#kinds, apiVersion, async () => {
      const list = await this.api.json<{ resources?: ServedKind[] }>(rootOf(apiVersion)).catch(ignoring(404));
      return list?.resources?.filter(({ name }) => !name.includes('/')) ?? [];
    });
    return kinds.find((served) => served.kind === kind);
  }

  /** Waits a while for a kind whose CRD is new. */
  async untilServed(scope: Scope): Promise<void> {
    for (let attempt = 0; attempt < 120 && !(await this.served(scope)); attempt++) {
      await this.api.pause(500);
      this.#kinds.delete(scope.apiVersion);
    }
  }

  /** The same object in a version that the cluster still serves, if it serves the kind at all. */
  async inServedVersion(ref: ObjectRef): Promise<ObjectRef | undefined> {
    if (await this.served(ref)) return ref;
    const group = groupOf(ref.apiVersion);
    if (!group) return undefined;
    const found = await this.api.json<{ versions: { groupVersion: string }[] }>(`/apis/${group}`).catch(ignoring(404));
    for (const { groupVersion: apiVersion } of found?.versions ?? []) {
      if (await this.served({ ...ref, apiVersion })) return { ...ref, apiVersion };
    }
    return undefined;
  }

  async pathOf(scope: Scope & { readonly name?: string }): Promise<string> {
    const served = await this.served(scope);
    if (!served) throw new UserError(`the cluster does not serve ${scope.kind} in ${scope.apiVersion}`);
    const namespace = served.namespaced && scope.namespace ? ['namespaces', scope.namespace] : [];
    const parts = [...namespace, served.name, ...(scope.name === undefined ? [] : [scope.name])];
    return `${rootOf(scope.apiVersion)}/${parts.map(encodeURIComponent).join('/')}`;
  }

  async get(ref: ObjectRef): Promise<KubeObject | undefined> {
    return this.api.json(await this.pathOf(ref)).catch(ignoring(404));
  }

  async list({ apiVersion, kind, namespace }: Scope, query: Record<string, string> = {}): Promise<ObjectList> {
    const list = await this.api.json(await this.pathOf({ apiVersion, kind, namespace }), { query });
    const items = ((list.items ?? []) as KubeObject[]).map((item) => ({ ...item, apiVersion, kind }));
    return { items, resourceVersion: list.metadata.resourceVersion ?? '' };
  }

  /** The live objects that a reference stands for: at most one, unless its name ends in a star. */
  async find(wanted: ObjectRef): Promise<KubeObject[]> {
    const ref = await this.inServedVersion(wanted);
    if (!ref) return [];
    if (!ref.name.endsWith('*')) return [(await this.get(ref)) ?? []].flat();
    return (await this.list(ref)).items.filter(({ metadata }) => `${metadata.generateName}*` === ref.name);
  }

  /** Server-side apply. dist/ wins over other writers, as it does under Argo CD. */
  async apply(manifest: KubeObject, { dryRun = false } = {}): Promise<KubeObject> {
    return this.api.json(await this.pathOf(refOf(manifest)), {
      method: 'PATCH',
      contentType: 'application/apply-patch+yaml',
      query: { fieldManager: MANAGER, force: true, dryRun: dryRun ? 'All' : undefined },
      body: manifest,
    });
  }

  async replace(manifest: KubeObject, { dryRun = false } = {}): Promise<KubeObject> {
    const query = { fieldManager: MANAGER, dryRun: dryRun ? 'All' : undefined };
    return this.api.json(await this.pathOf(refOf(manifest)), { method: 'PUT', query, body: manifest });
  }

  /** A merge patch, provided that the object is still as it was read. */
  async patch(live: KubeObject, { metadata, spec }: { metadata?: object; spec?: object }): Promise<KubeObject> {
    return this.api.json(await this.pathOf(refOf(live)), {
      method: 'PATCH',
      contentType: 'application/merge-patch+json',
      query: { fieldManager: MANAGER },
      body: { metadata: { ...metadata, resourceVersion: live.metadata.resourceVersion }, spec },
    });
  }

  /** Deletes this very object, and not a later one of its name. */
  async delete(live: KubeObject, propagationPolicy: 'Foreground' | 'Background'): Promise<void> {
    const body = { propagationPolicy, preconditions: { uid: live.metadata.uid } };
    await this.api.json(await this.pathOf(refOf(live)), { method: 'DELETE', body }).catch(ignoring(404, 409));
  }

  /** Whether the user may use a verb on an object, or with no name on all of its kind. */
  async may(verb: string, scope: Scope & { readonly name?: string }): Promise<boolean> {
    const served = await this.served(scope);
    if (!served) return true;
    const ask = (name?: string): Promise<boolean> => {
      const namespace = served.namespaced ? scope.namespace : isOwnNamespace(scope) ? name : undefined;
      const resourceAttributes = { verb, group: groupOf(scope.apiVersion), resource: served.name, namespace, name };
      return cached(this.#rights, JSON.stringify(resourceAttributes), async () => {
        const body = { ...ACCESS_REVIEWS, spec: { resourceAttributes } };
        const review = await this.api.json(ACCESS_REVIEW_PATH, { method: 'POST', body });
        return review.status?.allowed === true;
      });
    };
    return (await ask()) || (scope.name !== undefined && ask(scope.name));
  }

  /** For when the user has gained rights, as with a new project. */
  forgetRights(): void {
    this.#rights.clear();
  }

  /** The right to use these verbs on a kind, in the words of an RBAC rule. */
  async describeRight(verbs: readonly string[], scope: Scope & { readonly name?: string }): Promise<string> {
    const served = await this.served(scope);
    const resource = [served?.name ?? scope.kind, groupOf(scope.apiVersion)].filter(Boolean).join('.');
    const namespace = served?.namespaced ? scope.namespace : isOwnNamespace(scope) && scope.name;
    const where = namespace ? `in namespace ${namespace}` : 'across the cluster';
    return `the right to ${verbs.join(' and ')} ${resource} ${where}`;
  }
}
