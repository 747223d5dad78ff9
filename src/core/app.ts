import * as path from 'node:path';
import { App as Cdk8sApp, type IResolver } from 'cdk8s';
import type { IConstruct } from 'constructs';
import type { ArgoCdRepository } from '../argocd/application';
import { applicationFile, bootstrapFile, firstIdOf, manifestsPath, projectFile } from '../assembly/assembly';
import { fileNames, formatManifest } from '../assembly/files';
import type { Pins } from '../assembly/pins';
import { REQUEST_VARIABLE, type SynthRequest } from '../assembly/request';
import { tuneForOneRun } from '../base/tune';
import type { CrdEntry } from '../k8s/crd';
import { nameOf } from '../k8s/manifest';
import { fitName, isDnsLabel, slugOf } from '../k8s/names';
import type { Manifest } from '../k8s/types';
import type { KindDefinition } from '../kinds/kind';
import { readCrds } from './app-crds';
import { validKinds } from './app-kinds';
import { pinsOf } from './app-pins';
import type { Transform } from './draft';
import type { EnvStage } from './env-stage';
import type { Check } from './findings/custom-checks';
import { type DetailedFinding, type Finding, toFindings } from './findings/findings';
import { verify } from './findings/verify';
import { checkProps } from './known-props';
import { recordOrigin } from './origin';
import type { PreviewSource } from './preview';
import { APP, problem } from './problems';
import { type Rendered, render } from './render';
import type { Stack } from './stack';
import { failOnErrors, synthesize } from './synthesize';

/** The props of an `App`. */
export interface AppProps {
  /**
   * Tells this repository from others on a cluster, such as `team-a-infra`. It names each stage's app of apps,
   * `<name>-<stage>-apps`, and marks what `deploy` applies.
   * @default none; the app of apps is named after the path of `argoCd.repoUrl`
   */
  readonly name?: string;
  /**
   * Where Argo CD finds this repository.
   * @default no Applications are written
   */
  readonly argoCd?: ArgoCdRepository;
  /**
   * The folder that `synth` publishes to.
   * @default 'dist'
   */
  readonly outdir?: string;
  /**
   * The folder with each stage's `<stage>.json`.
   * @default 'pins'
   */
  readonly pinsDir?: string;
  /**
   * Rules of your own, run with ours.
   * @default none
   */
  readonly checks?: readonly Check[];
  /**
   * What operators' kinds need and make, and when they are ready. An entry wins over what we know of its kind.
   * @default only the common operators are known
   */
  readonly kinds?: readonly KindDefinition[];
  /**
   * Files or folders with the CRDs that the cluster already has, from the project's folder. Custom resources are
   * checked against them. They are never emitted, and a CRD that a stage defines wins.
   * @default only the CRDs that a stage defines are known
   */
  readonly crds?: readonly string[];
  /**
   * Edits for every object, Applications and hooks included. They run after all patches.
   * @default none
   */
  readonly transforms?: readonly Transform[];
  /**
   * cdk8s's resolvers. They see Applications and a stack's own hooks too, after `transforms`, but may not rename or
   * redirect those.
   * @default none
   */
  readonly resolvers?: readonly IResolver[];
}

/** One final object, and where it comes from and goes. */
export interface RenderedObject {
  /** The stage's name, or the id of a `Previews`. */
  readonly stage: string;
  /** None for a stage's app of apps and its projects. */
  readonly stack?: string;
  /** Its path within dist/. */
  readonly file: string;
  /** The final object. */
  readonly manifest: Manifest;
  /** The construct that made it. */
  readonly source: IConstruct;
}

/** What `App.render` gives. */
export interface RenderResult {
  /** All that a synth would publish, Applications included. */
  readonly objects: RenderedObject[];
  /** What is wrong, errors first. */
  readonly findings: Finding[];
}

/** The root of the tree: it holds stages, and publishes their stacks. */
export class App extends Cdk8sApp {
  /** @internal */
  readonly _props: AppProps;
  /** @internal None unless it is valid, so that a mistake in it is reported once. */
  readonly _name: string | undefined;
  /** @internal */
  readonly _kinds: readonly KindDefinition[];
  /** @internal */
  readonly _crds: readonly CrdEntry[];
  /** @internal The image of each S2IBuild, and its stage. */
  readonly _builtImages = new Map<string, EnvStage>();
  /** @internal */
  readonly _previews: PreviewSource[] = [];
  /** @internal */
  readonly _pinsDir: string;
  /** @internal What the `cdk8s-stages` command asks, if that runs the app. */
  readonly _request: SynthRequest | undefined = JSON.parse(process.env[REQUEST_VARIABLE] || 'null') ?? undefined;

  constructor(props: AppProps = {}) {
    super({ outdir: props.outdir ?? 'dist', resolvers: props.resolvers && [...props.resolvers] });
    recordOrigin(this);
    if (this._request || process.env.CDK8S_OUTDIR) tuneForOneRun();
    checkProps(this, 'App', props, new.target !== App);
    this._props = props;
    this._kinds = validKinds(this, props.kinds);
    this._crds = readCrds(this, props.crds);
    this._pinsDir = path.resolve(props.pinsDir ?? 'pins');

    const name: unknown = props.name;
    this._name = typeof name === 'string' && isDnsLabel(name) ? name : undefined;
    if (name !== this._name) {
      const example = (typeof name === 'string' && fitName(slugOf(name))) || 'team-a-infra';
      const rule = 'at most 63 lower-case letters, digits and dashes, with no dash at either end';
      problem(this, `the App's name ${JSON.stringify(name)} must be ${rule}; write one such as '${example}'`);
    }
    const url: unknown = props.argoCd?.repoUrl;
    if (props.argoCd && (typeof url !== 'string' || url === '')) {
      problem(this, "argoCd.repoUrl is missing; give this repository's git URL, as Argo CD knows it");
    }
  }

  /** @internal */
  get [APP](): true {
    return true;
  }

  /** The objects and findings of a synth. It writes nothing, and does not throw on findings. */
  render(): RenderResult {
    const { rendered, findings } = this._renderAndCheck();
    return { objects: objectsOf(rendered), findings: findings.map(({ parts, ...finding }) => finding) };
  }

  /** Renders and checks everything, then publishes it. On an error it throws, and dist/ stays as it was. */
  override synth(): void {
    synthesize(this, (root) => {
      const { rendered, findings } = this._renderAndCheck(root);
      return { stages: rendered.stages, objects: objectsOf(rendered), findings };
    });
  }

  /** The stacks' objects as one YAML text, without the Applications. */
  override synthYaml(): string {
    const { rendered, findings } = this._renderAndCheck();
    failOnErrors(findings);
    const stacks = rendered.stages.flatMap((stage) => stage.stacks);
    return stacks.flatMap(({ manifests }) => manifests.map(formatManifest)).join('');
  }

  /** @internal */
  _renderAndCheck(root: IConstruct = this): { rendered: Rendered; findings: DetailedFinding[] } {
    const rendered = render(this, root);
    return { rendered, findings: toFindings([...rendered.problems, ...verify(this, rendered)]) };
  }

  /** @internal */
  _manifestsOf(stack: Stack): Manifest[] {
    const { stages, problems } = render(this, stack.stage);
    const concern = problems.filter(({ source }) => source === stack.stage || source.node.scopes.includes(stack));
    failOnErrors(toFindings(concern));
    return [...stages[0]!.stacks.find(({ construct }) => construct === stack)!.manifests];
  }

  /** @internal */
  _pinsOf(stage: string): Pins {
    return pinsOf(this, stage);
  }
}

function objectsOf({ stages, previews, sources }: Rendered): RenderedObject[] {
  const objects: RenderedObject[] = [];
  for (const stage of stages) {
    const add = (file: string, manifest: Manifest | undefined, stack?: string): void => {
      if (manifest) objects.push({ stage: stage.name, stack, file, manifest, source: sources.get(manifest)! });
    };
    const stageId = firstIdOf(stage);
    for (const stack of stage.stacks) {
      const { name, namespace, manifests, stubs = [], application } = stack;
      const folder = manifestsPath(stageId, firstIdOf(stack));
      for (const [manifest, file] of fileNames([...manifests, ...stubs], namespace))
        add(`${folder}/${file}`, manifest, name);
      add(applicationFile(stageId, firstIdOf(stack)), application, name);
    }
    for (const project of stage.projects ?? []) add(projectFile(stageId, nameOf(project)), project);
    add(bootstrapFile(stageId), stage.bootstrap);
  }
  for (const [name, manifest] of previews)
    if (manifest) objects.push({ stage: name, file: bootstrapFile(name), manifest, source: sources.get(manifest)! });
  return objects;
}
