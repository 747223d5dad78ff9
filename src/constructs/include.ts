import { Construct } from 'constructs';
import { recordOrigin, sharingOrigin } from '../core/origin';
import { freeId, problem, warn } from '../core/problems';
import { inChart } from '../core/refusal';
import { Resource } from '../core/resource';
import { dependOn, namespaceOf } from '../core/stack';
import type { ComponentProps } from '../core/workload-props';
import { hashOf } from '../k8s/data';
import { isClusterScoped } from '../k8s/kinds';
import { nameOf, typeOf } from '../k8s/manifest';
import { moveObjects } from '../k8s/move';
import { isDnsLabel, nearest } from '../k8s/names';
import { readManifests } from '../k8s/read/read';
import type * as k8s from '../k8s/types';
import { UserError } from '../k8s/user-error';

/** Which manifests an `Include` reads, and where it puts them. */
export interface IncludeProps extends Pick<ComponentProps, 'dependsOn'> {
  /** A YAML or JSON file, a folder of them with its subfolders, or a kustomization; from the project's folder. */
  readonly path: string;
  /**
   * Moves every object that can have a namespace to this one. It makes no Namespace, and renames none.
   * @default an object keeps its own, and one that has none gets the stack's
   */
  readonly namespace?: string;
}

/** The kinds whose objects `Include.get` gives with their type. */
interface KnownKinds {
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

/** What `get` gives after a mistake. The synth will fail; until then the user's code goes on, and adds no second error. */
class Missing extends Resource {
  override patch(): this {
    return this;
  }

  override addJsonPatch(): void {}
}

/** Existing manifests as part of a stack, with the values that kubectl would read. */
export class Include extends Construct {
  /** Its objects, in the order in which they were read. */
  readonly resources: readonly Resource[];
  readonly #found: { manifest: k8s.Manifest; resource: Resource }[] = [];
  readonly #path: string;
  #isBroken = false;

  constructor(scope: Construct, id: string, props: IncludeProps) {
    super(scope, freeId(inChart(scope, id), id));
    recordOrigin(this);
    dependOn(this, props.dependsOn);
    this.#path = props.path;

    const manifests = this.#read(props);
    const namespace = props.namespace ?? namespaceOf(this);
    if (namespace) moveObjects(manifests, namespace, props.namespace === undefined ? 'homeless' : 'all');
    const counts = new Map<string, number>();
    for (const manifest of manifests) {
      // The constructs library would take a slash for the end of the id.
      const wanted = `${manifest.kind}.${nameOf(manifest)}`.replace(/[/\n]/g, '-');
      const count = (counts.get(wanted) ?? 0) + 1;
      counts.set(wanted, count);
      const resource = sharingOrigin(() => new Resource(this, count > 1 ? `${wanted}~${count}` : wanted, manifest));
      this.#found.push({ manifest, resource });
    }
    this.resources = this.#found.map(({ resource }) => resource);
  }

  /**
   * One object, to patch or to depend on.
   * @param kind As in `Deployment`. Where two groups have the kind, `Service` is the core one and
   *   `Service.serving.knative.dev` the other.
   * @param namespace Needed only where several have an object of that kind and name.
   */
  get<K extends keyof KnownKinds>(kind: K, name: string, namespace?: string): Resource<KnownKinds[K]>;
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
      problem(this, `${this.#path} has ${matches.length} of ${kind} ${name}; write ${ways.join(' or ')}`);
    } else if (!this.#isBroken) {
      const titles = this.#found.map(({ manifest }) => `${manifest.kind} ${nameOf(manifest)}`);
      const near = namespace === undefined ? nearest(`${kind} ${name}`, titles) : undefined;
      const fix = near ? `did you mean ${near}?` : 'its `resources` lists what it has';
      problem(this, `${this.#path} has no ${kind} ${name}${namespace ? ` in ${namespace}` : ''}; ${fix}`);
    }
    const id = `missing-${hashOf([this.node.path, this.node.children.length], 8)}`;
    return new Missing(this, id, { apiVersion: 'v1', kind: 'ConfigMap' });
  }

  #read({ path, namespace }: IncludeProps): k8s.Manifest[] {
    try {
      if (typeof path !== 'string' || path === '') throw new UserError('path is missing; give a file or a folder');
      if (namespace !== undefined && !isDnsLabel(namespace)) {
        throw new UserError(`the namespace "${namespace}" must be up to 63 lower-case letters, digits and dashes`);
      }
      const { objects, warnings } = readManifests(path);
      for (const warning of warnings) warn(this, 'duplicate-key', warning);
      if (objects.length === 0) throw new UserError(`${path} holds no object; see to the command that wrote it`);
      return objects.map(({ manifest }) => manifest);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      problem(this, error.message);
      this.#isBroken = true;
      return [];
    }
  }
}
