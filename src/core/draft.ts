import type { ApiObject } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { isPlainMap } from '../k8s/data';
import { isClusterScoped } from '../k8s/kinds';
import { typeOf } from '../k8s/manifest';
import { namespacedTest } from '../k8s/move';
import type { Manifest } from '../k8s/types';
import { UserError, messageOf } from '../k8s/user-error';
import { vetEdit } from './edit';
import { settleForeignNames } from './foreign-names';
import { Neighbours } from './neighbours';
import type { Problem } from './problems';
import { Resource } from './resource';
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
}

/** Runs the user's code on objects, and keeps what went wrong and where each object came from. */
export class Drafter {
  readonly sources = new Map<Manifest, IConstruct>();

  constructor(
    private readonly transforms: readonly Transform[],
    readonly problems: Problem[],
  ) {}

  draftStage({ stacks }: StageTree): StackDraft[] {
    const result = stacks.map((tree) => {
      const made = tree.objects.map((object) => this.#attempt(object, () => ownDraft(object, tree)));
      settleForeignNames(made.filter((manifest) => manifest !== undefined));
      const drafts = made.map((manifest, index) => manifest && this.finish(tree.objects[index]!, () => manifest));
      return { ...tree, drafts, manifests: drafts.filter((manifest) => manifest !== undefined) };
    });

    const all = result.flatMap(({ manifests }) => manifests);
    // A custom kind is known to be cluster-wide only by a definition that the stage holds.
    if (all.some(({ kind }) => kind === 'CustomResourceDefinition')) {
      const isNamespaced = namespacedTest(all);
      for (const manifest of all) if (!isNamespaced(manifest)) delete manifest.metadata.namespace;
    }
    const neighbours = new Neighbours(all);
    for (const manifest of all) {
      const source = this.sources.get(manifest)!;
      if (!Resource._is(source)) continue;
      for (const finish of source._finishes) this.#attempt(source, () => finish(manifest, neighbours));
    }
    return result;
  }

  /** The object after the App's transforms; or none, with a problem recorded, if it could not be written. */
  finish(source: IConstruct, make: () => Manifest): Manifest | undefined {
    const manifest = this.#attempt(source, () =>
      this.transforms.reduce((draft, transform) => {
        vetEdit(transform(draft, source), draft);
        return copy(draft);
      }, make()),
    );
    if (!manifest) return undefined;
    const faults = badValues(manifest);
    if (!isWhole(manifest))
      faults.push({ check: 'value', message: 'apiVersion, kind or metadata.name is gone; set it' });
    for (const { check, message } of faults) this.problems.push({ severity: 'error', check, source, message });
    if (faults.some(({ check }) => check === 'value')) return undefined;
    this.sources.set(manifest, source);
    return manifest;
  }

  #attempt<T>(source: IConstruct, work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      const cause = messageOf(error).split('\n')[0]!;
      const message =
        error instanceof UserError ? cause : `could not be rendered: ${cause}; mend the patch or value that threw`;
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
  const shared = object.chart === stack ? {} : stack.labels;
  if (Object.keys(shared).length > 0) manifest.metadata.labels = { ...shared, ...manifest.metadata.labels };
  return manifest;
}

function isWhole({ apiVersion, kind, metadata }: Manifest): boolean {
  if (typeof apiVersion !== 'string' || typeof kind !== 'string' || !isPlainMap(metadata as unknown)) return false;
  return (metadata.name ?? metadata.generateName) !== undefined;
}
