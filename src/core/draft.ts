import { ApiObject } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { appOfAppsName } from '../argocd/application';
import { isSyncSupport } from '../assembly/annotations';
import { firstIdOf } from '../assembly/assembly';
import { isPlainMap } from '../base/data';
import { UserError, messageOf } from '../base/errors';
import { nameEachRun } from '../hooks/each-run';
import { typeOf } from '../k8s/manifest';
import { slugOf } from '../k8s/names';
import type { Manifest } from '../k8s/types';
import { isClusterScoped } from '../kinds';
import { runsOnce } from '../kinds/pods';
import { ObjectIndex } from '../model/object-index';
import { StageKinds } from '../model/stage-kinds';
import type { App } from './app';
import { kindsFor, recordKind } from './app-kinds';
import { copyConfigs } from './copies';
import { checkEdit } from './edit';
import { EnvStage } from './env-stage';
import { settleForeignNames } from './foreign-names';
import type { ErrorId, Problem } from './problems';
import { resolveGenerated } from './resolvers';
import { Resource, type ResourceRole } from './resource';
import { Stack } from './stack';
import type { StackTree, StageTree } from './tree';
import { badValues, copy } from './values';

/** Edits any object of the app, after its patches. `source` is the construct that made it. */
export type Transform = (manifest: Manifest, source: IConstruct) => void;

/** A stack's objects on their way to being final. */
export interface StackDraft extends StackTree {
  /** One for each of `objects`, or none where that could not be rendered. */
  readonly drafts: (Manifest | undefined)[];
  /** Those, and the plumbing that is added to them. */
  readonly manifests: Manifest[];
  /** Those of its stage. */
  readonly kinds: StageKinds;
  /** The user's objects of the whole stage. */
  readonly stageIndex: ObjectIndex;
}

/** Runs the user's code on objects, and keeps what went wrong and where each object came from. */
export class Drafter {
  readonly sources = new Map<Manifest, IConstruct>();

  constructor(
    private readonly transforms: readonly Transform[],
    readonly problems: Problem[],
  ) {}

  draftStage({ stacks, stage }: StageTree): StackDraft[] {
    const result = stacks.map((tree) => {
      const made = tree.objects.map((object) => this.#attempt(object, () => ownDraft(object, tree)));
      settleForeignNames(made.filter((manifest) => manifest !== undefined));
      const drafts = made.map((manifest, index) => manifest && this.finish(tree.objects[index]!, () => manifest));
      return { tree, drafts, manifests: drafts.filter((manifest) => manifest !== undefined) };
    });

    const all = result.flatMap(({ manifests }) => manifests);
    const definitions = kindsFor(stage, all);
    const index = new ObjectIndex(
      all,
      new StageKinds(
        all,
        definitions.map((kind) => recordKind(kind, [], () => undefined)),
        stage.app._crds,
      ),
    );
    // Only now is the scope of every custom kind known.
    for (const { tree, manifests } of result) {
      for (const manifest of manifests) {
        const clusterWide = index.kindOf(manifest).scope === 'cluster';
        if (clusterWide === isClusterScoped(typeOf(manifest))) continue;
        if (clusterWide) delete manifest.metadata.namespace;
        else manifest.metadata.namespace ??= tree.stack.namespace;
      }
    }
    // Before the checksums, which leave out what a pod reads from a copy.
    for (const { tree, manifests } of result) manifests.push(...copyConfigs(tree.stack, manifests, index, this));
    for (const manifest of all) {
      const source = this.sources.get(manifest)!;
      if (!Resource._is(source)) continue;
      const report = (check: ErrorId, message: string): void =>
        void this.problems.push({ severity: 'error', check, source, message });
      for (const finish of source._finishes) this.#attempt(source, () => finish(manifest, index, report));
    }
    const attempt = <T>(manifest: Manifest, work: () => T): T | undefined =>
      this.#attempt(this.sources.get(manifest)!, work);
    const kinds = new StageKinds(
      all,
      definitions.map((kind) => recordKind(kind, index.ofType(kind.type), attempt)),
      stage.app._crds,
    );
    return result.map(({ tree, drafts, manifests }) => ({ drafts, manifests, kinds, stageIndex: index, ...tree }));
  }

  /** The object after the App's transforms; or none, with a problem recorded, if it could not be written. */
  finish(source: IConstruct, make: () => Manifest): Manifest | undefined {
    const manifest = this.#attempt(source, () => {
      const transformed = this.transforms.reduce((draft, transform) => {
        checkEdit(transform(draft, source), draft);
        return copy(draft);
      }, make());
      // An ApiObject has resolved its own values.
      const isGenerated = !ApiObject.isApiObject(source) && isWhole(transformed);
      return isGenerated ? resolveGenerated(source, transformed, this.problems) : transformed;
    });
    if (!manifest) return undefined;
    const faults = badValues(manifest, repositoryNamesOf(source));
    if (!isWhole(manifest))
      faults.push({ check: 'value', message: 'apiVersion, kind or metadata.name is gone; set it' });
    for (const { check, message } of faults) this.problems.push({ severity: 'error', check, source, message });
    if (faults.some(({ check }) => check === 'value')) return undefined;
    if (isSyncSupport(manifest) && runsOnce(manifest)) nameEachRun(manifest);
    this.sources.set(manifest, source);
    return manifest;
  }

  /** An object that the synth adds to a stack, with the stack's labels and after the App's transforms. */
  generate(stack: Stack, manifest: Manifest): Manifest | undefined {
    const labels = { ...stack.labels, ...manifest.metadata.labels };
    if (Object.keys(labels).length > 0) manifest.metadata.labels = labels;
    return this.finish(stack, () => copy(manifest));
  }

  roleOf(manifest: Manifest): ResourceRole | undefined {
    const source = this.sources.get(manifest) as Partial<Resource> | undefined;
    // A workload is the source of its policies and roles too.
    return source?.kind === manifest.kind ? source._role : undefined;
  }

  #attempt<T>(source: IConstruct, work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      const cause = messageOf(error).split('\n')[0]!;
      const message =
        error instanceof UserError ? cause : `could not be rendered: ${cause}; fix the patch or value that threw`;
      this.problems.push({
        severity: 'error',
        check: 'construct',
        source,
        message,
        at: error instanceof UserError ? undefined : (error as Error | undefined),
      });
      return undefined;
    }
  }
}

function ownDraft(object: ApiObject, { stack }: StackTree): Manifest {
  const manifest: Manifest = Resource._is(object) ? object._draft() : copy(object.toJson());
  // cdk8s gives every object its Chart's namespace, and a Chart within a Stack has none.
  if (isClusterScoped(typeOf(object))) {
    if (!Resource._is(object)) delete manifest.metadata.namespace;
  } else manifest.metadata.namespace ??= stack.namespace;
  const given = Resource._is(object) ? object._labelProps : undefined;
  if (object.chart === stack || given === null) return manifest;
  const shared = Object.fromEntries(Object.entries(stack.labels).filter(([key]) => given?.[key] !== null));
  if (Object.keys(shared).length > 0) manifest.metadata.labels = { ...shared, ...manifest.metadata.labels };
  return manifest;
}

/** The names that come from the repository's own, which may well hold the word "undefined". */
function repositoryNamesOf(source: IConstruct): () => string[] {
  return () => {
    const { _name: name, _props: props } = source.node.root as App;
    // The app of apps is named after the URL, and a slip in the URL is reported there.
    const derived = props.argoCd && EnvStage._is(source) ? appOfAppsName(name, firstIdOf(source), props.argoCd) : '';
    const parts = String(props.argoCd?.repoUrl ?? '')
      .toLowerCase()
      .replace(/(?:\.git)?\/*$/, '')
      .split(/[/:]/);
    return [derived, name ?? '', ...parts.slice(-2).map(slugOf)].filter((part) => /-undefined|undefined-/.test(part));
  };
}

function isWhole({ apiVersion, kind, metadata }: Manifest): boolean {
  if (typeof apiVersion !== 'string' || typeof kind !== 'string' || !isPlainMap(metadata as unknown)) return false;
  return (metadata.name ?? metadata.generateName) !== undefined;
}
