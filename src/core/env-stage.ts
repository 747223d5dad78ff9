import * as fs from 'node:fs';
import * as path from 'node:path';
import { Construct, type IConstruct } from 'constructs';
import type { ArgoCdOptions } from '../argocd/application';
import type { Cluster, Platform } from '../assembly/assembly';
import { isDeviceName } from '../assembly/files';
import { type BuildPin, type Pins, isFlagName, isImageVersion, pinnedImage, pinsFile } from '../assembly/pins';
import type { PinnableBuild, StageAnswer } from '../assembly/request';
import { addToSet, getKey } from '../base/data';
import { messageOf } from '../base/errors';
import { nearest } from '../base/text';
import type { HookImages, HookSettings } from '../hooks/settings';
import { isDnsLabel, slugOf } from '../k8s/names';
import { secretIn } from '../k8s/secrets';
import type { App } from './app';
import { chartsOf } from './app-pins';
import type { Check } from './findings/custom-checks';
import { type GatewayRef, gatewayProblem } from './gateway';
import { checkProps } from './known-props';
import { recordOrigin } from './origin';
import type { PreviewSettings } from './preview';
import { APP, problem } from './problems';
import { refuse, requireScope } from './refusal';
import { constructIdFor, recordRename } from './renames';
import { copy } from './values';
import type { WorkloadDefaults } from './workload-props';

/** The props of an `EnvStage`. */
export interface EnvStageProps {
  /**
   * The stage's first id, if you rename it. Its namespaces, Applications and folders keep that id, so that its live
   * objects stay as they are. Keep the prop for good.
   * @default it has not been renamed
   */
  readonly movedFrom?: string;
  /**
   * OpenShift gets Routes for Ingresses, and can build.
   * @default 'kubernetes'
   */
  readonly platform?: Platform;
  /**
   * Makes checks, `promote` and `deploy` more careful.
   * @default false
   */
  readonly production?: boolean;
  /**
   * The cluster's version, such as `'1.27'`. A field or API version that it lacks is an error.
   * @default no version is checked
   */
  readonly kubernetesVersion?: string;
  /**
   * Which cluster the stage runs on.
   * @default the one that Argo CD runs on
   */
  readonly cluster?: Cluster;
  /**
   * The stage whose built images this one runs. It then builds nothing, and `promote` decides which image it gets.
   * @default the stage builds its own images
   */
  readonly buildsFrom?: EnvStage;
  /**
   * The Gateway through which `expose` leads, with HTTPRoutes.
   * @default Ingresses, or Routes on OpenShift
   */
  readonly gateway?: GatewayRef;
  /**
   * One namespace for all of the stage's stacks.
   * @default `<stack>-<stage>`
   */
  readonly namespace?: string;
  /**
   * Labels for every object. They reach no selector, pod or claim template.
   * @default none
   */
  readonly labels?: Readonly<Record<string, string>>;
  /**
   * Props for every workload that is not adopted.
   * @default none
   */
  readonly workloadDefaults?: WorkloadDefaults;
  /**
   * The images in which our own hooks run.
   * @default public images
   */
  readonly hookImages?: HookImages;
  /**
   * How Argo CD syncs the stage's stacks.
   * @default automatically, with prune and self-heal
   */
  readonly argoCd?: ArgoCdOptions;
  /**
   * Objects that something else puts in every stack's namespace, such as `'Secret/regcred'`.
   * @default none
   */
  readonly existing?: readonly `${string}/${string}`[];
  /**
   * Rules of your own for this stage's stacks, beside the App's.
   * @default none
   */
  readonly checks?: readonly Check[];
}

/** The options of `EnvStage.image`. */
export interface ImageOptions {
  /**
   * The tag or digest to run while the stage has no pin for the repository.
   * @default a missing pin is an error
   */
  readonly default?: string;
}

const STAGE = Symbol.for('cdk8s-stages.EnvStage');

/** An environment. It says where its stacks run: cluster, platform, sync policy and image pins. */
export class EnvStage extends Construct {
  /** The stage that a construct is in. Called on a subclass, it gives that subclass, or throws. */
  static of<T extends EnvStage>(this: abstract new (...args: never[]) => T, construct: IConstruct): T;
  /** The stage that a construct is in. */
  static of(construct: IConstruct): EnvStage;
  static of(this: unknown, construct: IConstruct): EnvStage {
    return requireScope(construct, EnvStage._find(construct), EnvStage, this, 'put it in a Stack of one');
  }

  /** @internal */
  static _find(construct: IConstruct | undefined): EnvStage | undefined {
    return !construct || EnvStage._is(construct) ? construct : EnvStage._find(construct.node.scope);
  }

  /** @internal */
  static _is(construct: object): construct is EnvStage {
    return STAGE in construct;
  }

  /** The stage's id. */
  readonly name: string;
  /** @internal */
  readonly movedFrom?: string;
  /** The App that the stage is in. */
  readonly app: App;
  /** Whether it runs on Kubernetes or OpenShift. */
  readonly platform: Platform;
  /** Whether it is a production stage. */
  readonly production: boolean;
  /** The cluster's version, if it was given. */
  readonly kubernetesVersion?: string;
  /** The cluster that it runs on. It is empty for the one that Argo CD runs on. */
  readonly cluster: Cluster;
  /** @internal */
  readonly _checks: readonly Check[];
  /** @internal Where the custom kinds that its workloads make have their pods, by type. */
  readonly _templates = new Map<string, readonly string[]>();
  /** @internal None unless it is valid. */
  readonly _buildsFrom?: EnvStage;
  /** @internal */
  readonly _props: EnvStageProps;
  /** @internal Set for the stage of a preview. */
  readonly _preview?: PreviewSettings;
  /** @internal Each image that `image` has given, with its repository. */
  readonly _images = new Map<string, string>();
  /** By repository, with `undefined` for a call that gave none. */
  readonly #defaults = new Map<string, Set<string | undefined>>();
  readonly #flags = new Set<string>();
  readonly #builds: PinnableBuild[] = [];
  #pins?: Pins | 'unreadable';

  constructor(scope: Construct, id: string, props: EnvStageProps = {}) {
    super(scope, constructIdFor(scope, id, props.movedFrom));
    recordOrigin(this);
    this.movedFrom = recordRename(this, id, props.movedFrom);
    checkProps(this, 'EnvStage', props, new.target !== EnvStage);
    if (!(APP in this.node.root) || EnvStage._find(scope)) {
      refuse(`the stage ${id} must be in the App of cdk8s-stages, and in no other stage`);
    }
    this.name = id;
    this.app = this.node.root as App;
    this.platform = props.platform ?? 'kubernetes';
    this.production = props.production ?? false;
    this.kubernetesVersion = props.kubernetesVersion;
    this._props = copy(props);
    this._preview = this.app._previews.find((previews) => previews === scope)?._settings;
    this.cluster = this._props.cluster ?? {};
    this._checks = [props.checks ?? []].flat();

    checkFolderName(this, 'stage', id);
    if (this.movedFrom) this.#checkOldPins(this.movedFrom);
    if (!['kubernetes', 'openshift'].includes(this.platform)) {
      problem(this, `platform is "${this.platform}"; write 'kubernetes' or 'openshift'`);
    }
    const version: unknown = props.kubernetesVersion;
    if (version !== undefined && (typeof version !== 'string' || !/^1\.\d+(?:\.\d+)?$/.test(version))) {
      problem(this, `kubernetesVersion is ${JSON.stringify(version)}; write Kubernetes' version as text, like '1.30'`);
    }
    if (props.cluster?.server !== undefined && props.cluster.name !== undefined) {
      problem(this, 'cluster has both a server and a name, which Argo CD refuses; keep one');
    }
    if (secretIn(String(props.cluster?.server))) {
      problem(this, 'cluster.server holds a password, and dist/ is committed; give the credentials to Argo CD instead');
    }
    const fault = props.gateway && gatewayProblem(props.gateway);
    if (fault) problem(this, `gateway ${fault}`);
    const source: unknown = props.buildsFrom ?? undefined;
    if (typeof source === 'object' && EnvStage._is(source!) && source.app === this.app) this._buildsFrom = source;
    else if (source !== undefined)
      problem(this, 'buildsFrom takes an EnvStage of the same App, as in { buildsFrom: dev }');
  }

  /** @internal */
  get [STAGE](): true {
    return true;
  }

  /** The repository with the tag or digest that `pins/<stage>.json` gives it. */
  image(repository: string, options: ImageOptions = {}): string {
    if (typeof repository !== 'string' || /@|:[^/]*$|^$/.test(repository)) {
      problem(this, `image() takes a repository, and "${repository}" is none; leave the tag to the pins file`, 'pin');
      return repository;
    }
    const { default: fallback, ...others } = options ?? {};
    if (Object.keys(others).length > 0 || (fallback !== undefined && !isImageVersion(fallback))) {
      const given = JSON.stringify(options);
      problem(this, `image() has ${given} for ${repository}; write a tag or digest, as in { default: '2.1' }`, 'pin');
    }
    addToSet(this.#defaults, repository, fallback);
    const pins = this.#readPins();
    const version = getKey(this._preview?.versions, repository) ?? getKey(pins?.images, repository) ?? fallback;
    if (pins && version === undefined) {
      const near = nearest(repository, Object.keys(pins.images));
      const renamed =
        Object.keys(pins.images).length === 0 ? ', or if you renamed the stage, rename its pins file too' : '';
      const fix = this._preview
        ? `add ${repository}=TAG to "preview up", or give image() a default`
        : `run "npx cdk8s-stages pin ${this.name} ${repository}=TAG"${renamed}`;
      problem(this, `${repository} has no pin${near ? ` (${near} has one)` : ''}; ${fix}`, 'pin');
    }
    const image = pinnedImage(repository, version ?? '0.0.0-unpinned');
    this._images.set(image, repository);
    return image;
  }

  /** Whether `pins/<stage>.json` turns a flag on. Code behind a flag reaches the stages one by one, as an image does. */
  flag(name: string): boolean {
    if (!isFlagName(name)) {
      problem(this, `flag() has ${JSON.stringify(name)}; write a name with no spaces, like 'acme/json-logs'`, 'pin');
      return false;
    }
    this.#flags.add(name);
    return getKey(this.#readPins()?.flags, name) ?? false;
  }

  /** @internal The stage whose pins file it reads. */
  get _pinsName(): string {
    return this._preview?.pinsFrom ?? this.name;
  }

  /** @internal Makes a build known to `pin` and `promote`. */
  _describeBuild(build: PinnableBuild): void {
    this.#builds.push(build);
  }

  /** @internal */
  _buildPin(key: string): BuildPin | undefined {
    return getKey(this.#readPins()?.builds, key);
  }

  /** @internal The keys of the builds that have a pin. */
  _pinnedBuilds(): string[] {
    return Object.keys(this.#readPins()?.builds ?? {});
  }

  /** @internal */
  get _hookSettings(): HookSettings {
    const { nodeSelector, tolerations, imagePullSecrets } = this._props.workloadDefaults ?? {};
    const secrets = imagePullSecrets?.map((secret) => ({ name: typeof secret === 'string' ? secret : secret.name }));
    const pod = copy({ nodeSelector, tolerations, imagePullSecrets: secrets }, true) as HookSettings['pod'];
    return { platform: this.platform, images: this._props.hookImages ?? {}, pod };
  }

  /** @internal */
  _describe(): StageAnswer {
    const { name, production } = this;
    const images = [...this.#defaults.keys()];
    const given = [...this.#defaults].filter(([, all]) => !all.has(undefined));
    const defaults = Object.fromEntries(given.map(([repository, all]) => [repository, [...all] as string[]]));
    return {
      name,
      production,
      images,
      defaults,
      flags: [...this.#flags],
      builds: this.#builds,
      charts: chartsOf(this),
    };
  }

  /** Without its pins, a build would take the newest commit of its branch. */
  #checkOldPins(oldId: string): void {
    const [old, now] = [oldId, this.name].map((id) => path.relative('.', pinsFile(this.app._pinsDir, id))) as [
      string,
      string,
    ];
    if (!fs.existsSync(old)) return;
    const fix = fs.existsSync(now) ? `move its pins to ${now}, and remove it` : `run "git mv ${old} ${now}"`;
    problem(this, `the pins file ${old} has the stage's old id; ${fix}`, 'pin');
    this.#pins = 'unreadable';
  }

  #readPins(): Pins | undefined {
    try {
      this.#pins ??= this.app._pinsOf(this._pinsName);
    } catch (error) {
      problem(this, messageOf(error), 'pin');
      this.#pins = 'unreadable';
    }
    return this.#pins === 'unreadable' ? undefined : this.#pins;
  }
}

/** Stages and stacks give their names to folders, namespaces and Applications. */
export function checkFolderName(construct: IConstruct, what: string, name: string): void {
  if (!name) return;
  if (!isDnsLabel(name)) {
    const example = slugOf(String(name)).slice(0, 30) || 'shop';
    problem(construct, `a ${what}'s id must be up to 63 lower-case letters, digits and dashes, like "${example}"`);
  } else if (isDeviceName(name)) {
    problem(construct, `Windows cannot check out a folder named "${name}"; give the ${what} another id`);
  }
}
