import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import {
  type ArgoCdOptions,
  type ArgoCdRepository,
  appOfApps,
  appOfAppsName,
  argoCdNamespace,
} from '../argocd/application';
import { PREVIEWS } from '../assembly/annotations';
import { startsPath } from '../assembly/previews';
import { compareText } from '../base/data';
import { App } from '../core/app';
import { EnvStage, type EnvStageProps, checkFolderName } from '../core/env-stage';
import { checkProps } from '../core/known-props';
import { recordOrigin } from '../core/origin';
import { type PreviewSettings, namespacePatterns } from '../core/preview';
import { APP, problem } from '../core/problems';
import { refuse } from '../core/refusal';
import { constructIdFor } from '../core/renames';
import { Resource } from '../core/resource';
import { Stack } from '../core/stack';
import { annotate, nameOf } from '../k8s/manifest';
import { fitName } from '../k8s/names';
import type { Manifest } from '../k8s/types';
import { isNamespace } from '../kinds/core';
import { CASCADE_FINALIZER, MANAGED_BY_LABEL } from '../model/applications';
import { IN_CLUSTER } from '../model/cluster';
import { WAVE } from '../model/hooks';
import { AppProject } from './app-project';

/** The props of a `Previews`. Those of an `EnvStage` hold for each preview. */
export interface PreviewsProps extends Omit<EnvStageProps, 'movedFrom' | 'production' | 'buildsFrom'> {
  /** The stage whose pins and flags each preview starts from. Unless `cluster` is given, previews run where it does. */
  readonly pinsFrom: EnvStage;
  /** Adds a preview's stacks. The stage's name is `<id>-<ID>`, and each host must hold it. */
  readonly stacks: (stage: EnvStage) => void;
  /**
   * The branch of this repository that holds the previews, and nothing else. The first preview makes it.
   * @default 'previews'
   */
  readonly branch?: string;
  /**
   * One namespace for all stacks of a preview. The stage's name is added to it.
   * @default `<stack>-<stage>`
   */
  readonly namespace?: string;
  /**
   * Where the Applications lie, and how often a sync is tried. A preview always has a project of its own, and syncs and
   * prunes automatically.
   * @default as the App says
   */
  readonly argoCd?: ArgoCdOptions;
  /**
   * Makes the stage, if that is of a class of your own. Hand on all three arguments.
   * @default an `EnvStage`
   */
  readonly createStage?: (scope: Construct, id: string, props: EnvStageProps) => EnvStage;
}

/** The stack that holds a preview's Namespaces. Argo CD does not delete one that it made by `CreateNamespace`. */
const NAMESPACES = 'preview-namespaces';

/**
 * Short-lived stages, such as one for each pull request. `preview up` renders one onto a branch of its own, and a synth
 * writes only the Application that follows that branch.
 */
export class Previews extends Construct {
  /** Its id, with which the name of each preview's stage starts. */
  readonly name: string;
  /** @internal */
  _settings?: PreviewSettings;
  readonly #props: PreviewsProps;
  readonly #app: App;
  /** None if the props are wrong. */
  readonly #repository?: ArgoCdRepository;

  constructor(scope: Construct, id: string, props: PreviewsProps) {
    super(scope, constructIdFor(scope, id, undefined));
    recordOrigin(this);
    if (!(APP in this.node.root) || EnvStage._find(scope))
      refuse(`the previews ${id} must be in the App, and in no stage`);
    checkProps(this, 'Previews', props ?? {}, new.target !== Previews);
    checkFolderName(this, 'Previews', id);
    [this.name, this.#app] = [id, this.node.root as App];
    this.#app._previews.push(this);
    const [{ pinsFrom, stacks, branch = 'previews' } = {} as PreviewsProps, repository] = [
      props,
      this.#app._props.argoCd,
    ];
    const faults = [
      !repository && 'previews reach the cluster through Argo CD; give the App argoCd.repoUrl',
      !(pinsFrom instanceof Construct && EnvStage._is(pinsFrom)) &&
        'pinsFrom takes an EnvStage, as in { pinsFrom: dev }',
      typeof stacks !== 'function' && 'stacks takes a function, as in (stage) => { new Shop(stage); }',
      !/^\w[\w-]*(?:[./][\w-]+)*$/.test(branch) && `the branch "${branch}" is no plain name; write one like 'previews'`,
      branch === (repository?.revision ?? 'main') && `the stages follow the branch ${branch}; give previews their own`,
    ].filter((fault) => fault !== false);
    for (const fault of faults) problem(this, fault);
    this.#props = faults.length > 0 || props.cluster ? props : besideSource(props);
    if (faults.length === 0) this.#repository = { ...repository!, revision: branch };
  }

  /** @internal */
  _application(): Manifest | undefined {
    if (!this.#repository) return undefined;
    const { platform = 'kubernetes', labels = {}, argoCd: { namespace, appOfAppsProject: project } = {} } = this.#props;
    const settings = { repository: this.#repository, platform, labels, options: { namespace, project } };
    const application = appOfApps(this.#app._name, this.name, { ...settings, folder: startsPath(this.name) });
    // Without this, Argo CD would not remove the last preview.
    application.spec.syncPolicy.automated.allowEmpty = true;
    application.metadata.finalizers = [CASCADE_FINALIZER];
    annotate(application, PREVIEWS, this.name);
    return application;
  }

  /** @internal */
  _start(name: string, versions: Readonly<Record<string, string>>): void {
    if (!this.#repository) return;
    const { pinsFrom, stacks, branch, createStage, namespace, ...props } = this.#props;
    const project = appOfAppsName(this.#app._name, name, this.#repository);
    this._settings = {
      folder: `${this.name}/${name}`,
      broughtBy: nameOf(this._application()!),
      argoCd: {
        ...{ autoSync: true, prune: true, selfHeal: true, cascadeDelete: true, createNamespace: true },
        ...{ name: undefined, project, revision: this.#repository.revision, namespace: props.argoCd?.namespace },
      },
      pinsFrom: pinsFrom.name,
      versions,
    };
    const stageProps = { ...props, namespace: namespace && `${namespace}-${name}` };
    const stage = createStage ? createStage(this, name, stageProps) : new EnvStage(this, name, stageProps);
    if (stage?.node?.scope !== this || stage.name !== name)
      refuse('createStage must hand its scope and id to the stage, and return that');
    stacks(stage);

    const { server = IN_CLUSTER, name: cluster } = stage.cluster;
    // These rules stay as they are while stacks come and go, so Argo CD may always delete what a stack leaves.
    const destinations = namespacePatterns(name).map((pattern) => ({
      ...(cluster ? { name: cluster } : { server }),
      namespace: pattern,
    }));
    new AppProject(stage, project, { destinations }).patch((manifest) => annotate(manifest as Manifest, WAVE, '-2'));
    addNamespaces(stage, fitName(`${project}-namespaces`));
  }
}

/** The props, over what `pinsFrom` says of its cluster. The default cluster may well be production's. */
function besideSource(props: PreviewsProps): PreviewsProps {
  const { cluster, platform, kubernetesVersion, gateway, hookImages, argoCd } = props.pinsFrom._props;
  const own = Object.fromEntries(
    Object.entries(props).filter(([, value]) => value !== undefined),
  ) as unknown as PreviewsProps;
  return {
    cluster,
    platform,
    kubernetesVersion,
    gateway,
    hookImages,
    ...own,
    argoCd: { namespace: argoCd?.namespace, ...own.argoCd },
  };
}

/** Their Application is deleted after the others, since a sync that is still running would make a namespace again. */
function addNamespaces(stage: EnvStage, applicationName: string): void {
  const all = stage.node.findAll();
  const defined = new Set(all.flatMap((one) => (ApiObject.isApiObject(one) && isNamespace(one) ? one.name : [])));
  const missing = new Set(all.flatMap((one) => (Stack._is(one) && !defined.has(one.namespace) ? one.namespace : [])));
  if (missing.size === 0) return;
  const stack = new Stack(stage, NAMESPACES, { namespace: [...missing].sort(compareText)[0] });
  const { platform, app } = stage;
  const labels =
    platform === 'openshift'
      ? { [MANAGED_BY_LABEL]: argoCdNamespace(app._props.argoCd, stack._argoCd, platform) }
      : undefined;
  for (const name of missing)
    new Resource(stack, name, { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
  stack.patchApplication((application) => {
    // Every repository has a stack of this name.
    application.metadata!.name = applicationName;
    annotate(application as Manifest, WAVE, '-1');
  });
}
