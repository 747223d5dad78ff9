import type { Construct } from 'constructs';
import { USES } from '../assembly/annotations';
import { getKey, mapsIn, setKey } from '../base/data';
import type { Access } from '../core/access';
import { isTemplatePath } from '../core/app-kinds';
import type { ContainerProps, Env, Mount, SidecarProps, VolumeSource } from '../core/container-props';
import { EnvStage } from '../core/env-stage';
import { accessorOf } from '../core/findings/field-path';
import { checkKeys, checkProps, isKnownProp } from '../core/known-props';
import { sharingOrigin } from '../core/origin';
import { APP, problem } from '../core/problems';
import type { AnyManifest, Resource } from '../core/resource';
import { copy } from '../core/values';
import { snapshot, withDefaults } from '../core/with-defaults';
import type { WorkloadProps } from '../core/workload-props';
import { annotate, typeOf, valueAt } from '../k8s/manifest';
import { NAME_LABEL, fitName } from '../k8s/names';
import type * as k8s from '../k8s/types';
import { builtInKind } from '../kinds';
import { isBatch } from '../kinds/pods';
import { Account } from './account';
import { Component, type Draft, isInstance } from './component';
import { addConfigChecksum } from './config-checksum';
import { mainPortOf, portsOf } from './container';
import type { Usable, UseOptions } from './endpoint';
import { type GrantTarget, type Verb, grantOf } from './grants';
import type { JobProps } from './job';
import { type BuiltPod, type PodOptions, renderPod } from './pod';
import { type PodTemplate, patchTemplate } from './pod-patch';
import { connect } from './use';
import type { WorkerProps } from './worker';
import { withWorkloadDefaults } from './workload-defaults';

/** How cdk8s-plus selects pods. Its `LabelSelector` is a class of each version's own, so only `never` fits them all. */
export interface PodSelectorConfig {
  /** The labels of the pods. */
  readonly labelSelector: never;
  /** The namespace of the pods. */
  readonly namespaces?: { readonly names: string[] };
}

/** An object that makes pods, without its pod template. */
export type PodOwnerManifest<T extends k8s.Manifest> = 'CronJob' extends T['kind']
  ? AnyManifest
  : Omit<T, 'metadata' | 'spec'> & {
      readonly metadata?: k8s.ObjectMeta;
      readonly spec: Omit<NonNullable<T['spec']>, 'template'>;
    };

const WORKLOAD = Symbol.for('cdk8s-stages.Workload');

/**
 * A construct that runs pods. Its objects are made at once, and its pod at the synth, so other code can add to the pod
 * until then. cdk8s-plus's Service and NetworkPolicy can select it. Our constructors call no method that a subclass can
 * override, since its fields would still be unset.
 */
export abstract class Workload<Props extends WorkloadProps = WorkloadProps> extends Component {
  /** Lets `instanceof Workload` work across two copies of this package. */
  static override [Symbol.hasInstance](candidate: unknown): boolean {
    return isInstance(candidate, this, Workload, WORKLOAD);
  }

  /** The labels that select its pods. */
  readonly selector: Readonly<Record<string, string>>;
  /** The namespace of its objects. */
  readonly namespace: string | undefined;
  /** The main container's image. */
  readonly image: string;
  /** The number of the main container's port `http`, or else of its first that is not for metrics, if it has ports. */
  readonly port: number | undefined;
  /** @internal */
  readonly _adopted: boolean;
  /** @internal */
  readonly _access: Access = { connections: [], grants: [] };
  /** The variables of `use`. */
  readonly #addresses = new Map<string, NonNullable<Env[string]>>();
  readonly #podPatches: ((pod: PodTemplate) => void)[] = [];
  readonly #isBatch: boolean;
  #podOptions?: PodOptions;
  /** The pod, for as long as these props and this number of builds hold. */
  #rendered?: { readonly pod: BuiltPod; readonly props: object; readonly builds: number | undefined };
  #account?: Account;

  /**
   * @param defaults The class's own, which the stage's `workloadDefaults` override. For pods that run to an end, give a
   * `restartPolicy`: they then get native sidecars, and none of the stage's probes.
   */
  constructor(
    scope: Construct,
    id: string,
    props: Props,
    defaults: Partial<Props> & Pick<JobProps, 'restartPolicy'> = {},
  ) {
    const all = withWorkloadDefaults(scope, defaults, props);
    super(scope, id, all);
    // The pod is rendered later, when a loop may have changed the caller's maps.
    const own: Record<string, unknown> = {};
    for (const key in all) setKey(own, key, isKnownProp(key) ? snapshot(all[key]) : all[key]);
    this._props = own;
    this.#isBatch = 'restartPolicy' in defaults;
    this._adopted = all.adopt ?? false;
    this.selector = { ...(all.selector ?? (all.adopt ? {} : { [NAME_LABEL]: fitName(this.name) })) };
    if (all.isolate && Object.keys(this.selector).length === 0)
      problem(this, 'isolate needs a selector; give it the labels of its pods');
    if (all.isolate) this._requireStack('isolate');
    this.namespace = this._namespace;
    this.image = all.image;
    this.port = mainPortOf(portsOf(all.ports))?.containerPort;
  }

  /** @internal */
  get [WORKLOAD](): true {
    return true;
  }

  /** @internal That place is kept for the object that makes the pods. */
  override get _lacksMain(): boolean {
    return false;
  }

  /** The props over the stage's defaults and the class's, with all that was added since. */
  get mergedProps(): Readonly<Props> {
    return this._props as Props;
  }

  /** Adds a variable to the main container, after those that it has. A name that is taken is an error. */
  addEnv(name: string, value: NonNullable<Env[string]>): this {
    return this.#add('env', name, value);
  }

  /** Mounts something in the main container. A path that is taken is an error. */
  addMount(path: string, source: VolumeSource | Mount | string): this {
    return this.#add('mounts', path, source);
  }

  /**
   * Adds a container beside the main one, hardened like it. In a Job it ends with it. A name that is taken is an error,
   * but an entry of `sidecars` with no image changes the container's fields.
   */
  addSidecar(name: string, container: ContainerProps): this {
    return this.#add('sidecars', name, container);
  }

  /** Adds a container that runs to its end first, after those that the pod has. A name that is taken is an error. */
  addInitContainer(name: string, container: ContainerProps): this {
    return this.#add('initContainers', name, container);
  }

  #add(prop: 'env' | 'mounts' | 'sidecars' | 'initContainers', key: string, value: unknown): this {
    const props: WorkloadProps = this.mergedProps;
    const entry = `${prop}${accessorOf([key])}`;
    const known =
      getKey<unknown>(props[prop] ?? undefined, key) ?? (prop === 'env' ? this.#addresses.get(key) : undefined);
    // A container of the props that has no image is there to tune the one that is added.
    const isTuning = (prop === 'sidecars' || prop === 'initContainers') && (known as SidecarProps)?.image === undefined;
    const added = { [prop]: { [key]: snapshot(value) } };
    if (value === undefined || value === null) problem(this, `${entry} is added as ${value}; give it a value`);
    else if (known !== undefined && !isTuning) {
      problem(this, `${entry} is set already, by the props, a default or an earlier call; remove one of the two`);
    } else {
      checkKeys(this, 'Workload', added);
      this._props = withDefaults<object>(props, withDefaults<object>(added, { [prop]: { [key]: known } }));
    }
    return this.#changed();
  }

  /**
   * Connects the pods to a server of the same stage: its address in variables, the order, and for each side with `isolate`
   * a NetworkPolicy.
   */
  use<Key extends string = never>(target: Usable<Key>, options: UseOptions<NoInfer<Key>> = {}): this {
    const { wait = this._waitsByDefault, ...rest } = options;
    for (const [name, value] of connect(this, target, { ...rest, wait })) {
      if (this.#addresses.has(name) || getKey(this.mergedProps.env ?? undefined, name) != null) {
        problem(this, `env${accessorOf([name])} is set already, so use cannot set it; remove one of the two`);
      } else this.#addresses.set(name, value);
    }
    this.#rendered = undefined;
    return this.#changed();
  }

  /** @internal */
  get _waitsByDefault(): boolean {
    return false;
  }

  /**
   * Lets the pods call the Kubernetes API, as their `account()`.
   * @param access `'read'` is get, list and watch. `'write'` adds create, update, patch and delete.
   * @param targets Kinds in the workload's namespace, such as `'Pod'`, or single objects of the stage.
   */
  grant(access: 'read' | 'write' | readonly Verb[], ...targets: GrantTarget[]): this {
    if (targets.length === 0) problem(this, "grant has no target; give it a kind, as in grant('read', 'Pod')");
    if (this._requireStack('grant')) this.account();
    this._access.grants.push(...targets.flatMap((target) => grantOf(this, access, target)));
    return this;
  }

  /** The ServiceAccount that the pods run as. If the props name none, the first call makes one of the workload's name. */
  account(): Account {
    if (this.#account) return this.#account;
    const given = this.mergedProps.serviceAccount;
    const name = (typeof given === 'string' ? given : given?.name) ?? this.name;
    if (!given) {
      this._resource<k8s.ServiceAccount>('ServiceAccount', { apiVersion: 'v1', kind: 'ServiceAccount' });
      this._props = { ...this._props, serviceAccount: name };
      this.#changed();
    }
    return (this.#account = new Account(this, name, this._namespace));
  }

  /** Edits the pod template in wire format. These edits run before those of `patch`. */
  patchPod(edit: (pod: PodTemplate) => void): this {
    this.#podPatches.push(edit);
    return this;
  }

  /** For cdk8s-plus. */
  toPodSelectorConfig(): PodSelectorConfig {
    if (Object.keys(this.selector).length === 0) {
      problem(this, 'it has no selector, so cdk8s-plus would select every pod; give it the `selector` of its pods');
    }
    const labelSelector = { isEmpty: () => false, _toKube: () => ({ matchLabels: { ...this.selector } }) };
    const namespace = this._namespace;
    return { labelSelector: labelSelector as never, namespaces: namespace ? { names: [namespace] } : undefined };
  }

  /** For cdk8s-plus. */
  toNetworkPolicyPeerConfig(): { readonly podSelector: PodSelectorConfig } {
    return { podSelector: this.toPodSelectorConfig() };
  }

  /** For cdk8s-plus. */
  toPodSelector(): this {
    return this;
  }

  /**
   * Adds the object that makes the pods, such as an Argo Rollout, and fills in its pod template. Write its selector
   * yourself, from `this.selector`. Pods that keep running restart when a Config that they read changes.
   * @param template The fields that lead to the pod template. By default, the kind's own, or `['spec', 'template']`.
   */
  protected addPodOwner<T extends k8s.Manifest = k8s.Manifest>(
    manifest: PodOwnerManifest<NoInfer<T>>,
    template?: readonly string[],
  ): Resource<T> {
    return this._podOwner(manifest, template);
  }

  /** @internal `addPodOwner`. */
  _podOwner<T extends k8s.Manifest>(given: object, template?: readonly string[]): Resource<T> {
    const manifest = given as k8s.Manifest;
    const [stage, type, props] = [EnvStage._find(this), typeOf(manifest), this.mergedProps as WorkerProps & JobProps];
    const known = builtInKind(type).template ?? stage?.app._kinds.find((kind) => kind.type === type)?.template;
    const isValid = template === undefined || isTemplatePath(template);
    if (!isValid)
      problem(this, "addPodOwner takes the fields that lead to the pod template, as in ['spec', 'template']");
    const path = known ?? (isValid ? template : undefined) ?? ['spec', 'template'];
    if (!known) stage?._templates.set(type, path);
    if (!this._knownProps) checkProps(this, 'Workload', props, true);
    if (this.#podOptions) problem(this, 'addPodOwner is called twice; make a second workload for the second object');
    if (isBatch(manifest) && !this.#isBatch) {
      problem(
        this,
        `the pods of a ${manifest.kind} run to an end; pass { restartPolicy: 'Never' } to super as defaults`,
      );
    }
    this.#podOptions = {
      batch: this.#isBatch ? { restartPolicy: props.restartPolicy } : undefined,
      spread: this.#isBatch || manifest.kind === 'DaemonSet' ? undefined : props.spread,
      storage: mapsIn<k8s.Manifest>(manifest.spec?.volumeClaimTemplates).map(({ metadata }) => metadata?.name ?? ''),
    };

    const resource = this._mainResource<T>(manifest.kind, manifest as Draft<T>);
    resource._access = this._access;
    resource._complete = (draft) => {
      const parent = path.slice(0, -1).reduce((map, field) => (map[field] ??= {}), draft);
      parent[path.at(-1)!] = copy(this._settle()!.template, true);
      const hosts = new Set(this._access.connections.map(({ host }) => host));
      if (hosts.size > 0) annotate(draft, USES, [...hosts].sort().join(','));
    };
    resource._prepare = (draft) => {
      for (const edit of this.#podPatches) patchTemplate(valueAt(draft, path), edit);
      return this.#podPatches.length > 0;
    };
    // Each run of a Job reads its configuration anew, so there is nothing to restart.
    if (!this.#isBatch && !this._adopted) resource._finishes.push(addConfigChecksum);
    this.#changed();
    return resource;
  }

  /** @internal The pod. The synth calls this before it collects problems, which are placed at the construct's line. */
  _settle(): BuiltPod | undefined {
    const [props, options, builds] = [this.mergedProps, this.#podOptions, EnvStage._find(this)?.app._builtImages.size];
    if (!options)
      return void sharingOrigin(() => problem(this, 'it has no object that makes its pods; call addPodOwner'));
    if (this.#rendered?.props !== props || this.#rendered.builds !== builds) {
      this.#rendered = {
        pod: sharingOrigin(() => renderPod(this, this.#withAddresses(props), this.selector, options)),
        props,
        builds,
      };
    }
    return this.#rendered.pod;
  }

  #withAddresses(props: WorkloadProps): WorkloadProps {
    if (this.#addresses.size === 0) return props;
    // The second time overrides a null of the props.
    const first = Object.fromEntries(this.#addresses);
    return { ...props, env: { ...first, ...props.env, ...first } };
  }

  /** A plain cdk8s App asks for problems before it renders anything. */
  #changed(): this {
    if (this.#podOptions && !(APP in this.node.root)) this._settle();
    return this;
  }
}
