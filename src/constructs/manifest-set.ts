import { Construct } from 'constructs';
import { hashOf } from '../base/data';
import { UserError } from '../base/errors';
import { nearest } from '../base/text';
import { recordOrigin, sharingOrigin } from '../core/origin';
import { freeId, problem } from '../core/problems';
import { inChart } from '../core/refusal';
import { MANIFEST_SET } from '../core/releases';
import { Resource } from '../core/resource';
import { dependOn } from '../core/stack';
import type { ComponentProps } from '../core/workload-props';
import { nameOf, typeOf } from '../k8s/manifest';
import { isDnsLabel } from '../k8s/names';
import type * as k8s from '../k8s/types';
import { isClusterScoped } from '../kinds';

/** The kinds whose objects `get` gives with their type. */
export interface KnownKinds {
  ClusterRole: k8s.ClusterRole;
  ClusterRoleBinding: k8s.ClusterRoleBinding;
  ConfigMap: k8s.ConfigMap;
  CronJob: k8s.CronJob;
  DaemonSet: k8s.DaemonSet;
  Deployment: k8s.Deployment;
  HorizontalPodAutoscaler: k8s.HorizontalPodAutoscaler;
  Ingress: k8s.Ingress;
  Job: k8s.Job;
  Namespace: k8s.Namespace;
  NetworkPolicy: k8s.NetworkPolicy;
  PersistentVolumeClaim: k8s.PersistentVolumeClaim;
  PodDisruptionBudget: k8s.PodDisruptionBudget;
  Role: k8s.Role;
  RoleBinding: k8s.RoleBinding;
  Route: k8s.Route;
  Service: k8s.Service;
  ServiceAccount: k8s.ServiceAccount;
  StatefulSet: k8s.StatefulSet;
}

/** What `get` returns when it finds no object. It ignores patches, so that they add no second error. */
class MissingResource extends Resource {
  override patch(): this {
    return this;
  }

  override addJsonPatch(): void {}
}

/** Objects that come from outside the program: those of an `Include` or a `HelmChart`. */
export abstract class ManifestSet extends Construct {
  readonly #found: { manifest: k8s.Manifest; resource: Resource }[] = [];
  readonly #counts = new Map<string, number>();
  readonly #title: string;
  /** @internal Whether it has reported that it cannot give its objects. */
  protected _isBroken = false;
  /** @internal Whether the user's code has relied on which objects it has. */
  protected _isListed = false;

  /** @internal */
  constructor(scope: Construct, id: string, title: string, props: Pick<ComponentProps, 'dependsOn'>) {
    super(scope, freeId(inChart(scope, id), id));
    recordOrigin(this);
    dependOn(this, props.dependsOn);
    this.#title = title;
  }

  /** @internal */
  get [MANIFEST_SET](): true {
    return true;
  }

  /** Its objects, in the order in which they were read. */
  abstract readonly resources: readonly Resource[];

  /** @internal */
  protected _list(): readonly Resource[] {
    this._isListed = true;
    return this.#found.map(({ resource }) => resource);
  }

  /**
   * One object, to patch or to depend on.
   * @param kind As in `Deployment`. Where two groups have the kind, `Service` is the core one and
   *   `Service.serving.knative.dev` the other.
   * @param namespace Needed only where several have an object of that kind and name.
   */
  get<K extends keyof KnownKinds>(kind: K, name: string, namespace?: string): Resource<KnownKinds[K]>;
  /** One object of any other kind. */
  get(kind: string, name: string, namespace?: string): Resource;
  get(kind: string, name: string, namespace?: string): Resource {
    const named = this.#found.filter(
      ({ manifest }) =>
        nameOf(manifest) === name && (namespace === undefined || manifest.metadata.namespace === namespace),
    );
    const exact = named.filter(({ manifest }) => typeOf(manifest) === kind);
    const matches = exact.length > 0 ? exact : named.filter(({ manifest }) => manifest.kind === kind);
    if (matches.length === 1) return matches[0]!.resource;

    if (matches.length > 1) {
      const ways = matches.map(({ manifest }) => {
        const where = isClusterScoped(typeOf(manifest)) ? '' : `, '${manifest.metadata.namespace}'`;
        return `get('${typeOf(manifest)}', '${name}'${where})`;
      });
      problem(this, `${this.#title} has ${matches.length} of ${kind} ${name}; write ${ways.join(' or ')}`);
    } else if (!this._isBroken) {
      const titles = this.#found.map(({ manifest }) => `${manifest.kind} ${nameOf(manifest)}`);
      const near = namespace === undefined ? nearest(`${kind} ${name}`, titles) : undefined;
      const fix = near ? `did you mean ${near}?` : 'its `resources` lists what it has';
      problem(this, `${this.#title} has no ${kind} ${name}${namespace ? ` in ${namespace}` : ''}; ${fix}`);
    }
    this._isListed = true;
    const id = `missing-${hashOf([this.node.path, this.node.children.length], 8)}`;
    return new MissingResource(this, id, { apiVersion: 'v1', kind: 'ConfigMap' });
  }

  /** @internal */
  protected _add(manifest: k8s.Manifest): Resource {
    // The constructs library would take a slash for the end of the id.
    const wanted = `${manifest.kind}.${nameOf(manifest)}`.replace(/[/\n]/g, '-');
    const count = (this.#counts.get(wanted) ?? 0) + 1;
    this.#counts.set(wanted, count);
    const resource = sharingOrigin(() => new Resource(this, count > 1 ? `${wanted}~${count}` : wanted, manifest));
    this.#found.push({ manifest, resource });
    return resource;
  }

  /** @internal Runs `load`, and reports what is wrong with the input in place of throwing. */
  protected _load(namespace: string | undefined, load: () => void): void {
    try {
      if (namespace !== undefined && !isDnsLabel(namespace)) {
        throw new UserError(`the namespace "${namespace}" must be up to 63 lower-case letters, digits and dashes`);
      }
      load();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      problem(
        this,
        error.message,
        error instanceof PinError ? 'pin' : error instanceof RenderError ? 'construct' : 'props',
      );
      this._isBroken = true;
    }
  }
}

/** A fault in the pins, and not in the props. */
export class PinError extends UserError {}

/** Helm is missing, or gave no objects that can be used. */
export class RenderError extends UserError {}
