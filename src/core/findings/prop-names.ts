// Rewords a finding about one of our constructs, so that it names the prop and not the manifest's field.
import type { IConstruct } from 'constructs';
import { cached, canonicalJson } from '../../base/data';
import { type CheckResult, sentenceOf } from '../../checks/run';
import { valueAt } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { EnvStage } from '../env-stage';
import { authorOf } from '../origin';
import { Resource } from '../resource';
import { Stack } from '../stack';
import { type Path, accessorOf, below } from './field-path';
import { inheritedProp } from './inherited-props';

/** A field that a finding is about, and that no patch or transform has changed. */
export interface Field {
  /** The construct that derived the object. */
  readonly construct: IConstruct;
  /** The object as the props gave it. */
  readonly manifest: Manifest;
  readonly path: Path;
  /** The construct's, by which to tell two props that can give the same field. */
  readonly props?: object;
}

/** Whether the props set something at these steps. */
export const isGiven = (props: unknown, ...steps: Path): boolean => valueAt(props, steps) != null;

/** What a construct says about the objects that it derives. It is asked only once there is a finding. */
export interface PropNames {
  /** The prop that gave a field, as in `autoscale.max`. */
  _propOf(field: Field): string | undefined;
}

/**
 * Props by the fields that they give. The first entry that is a prefix of a field's path counts. The remaining steps
 * follow a string, and are passed to a function.
 */
export type PropTable = Readonly<Record<string, string | ((rest: Path, field: Field) => string | undefined)>>;

export function lookUp(table: PropTable, field: Field, path = field.path): string | undefined {
  for (const [prefix, prop] of Object.entries(table)) {
    const rest = below(path, prefix);
    if (rest) return typeof prop === 'string' ? `${prop}${accessorOf(rest)}`.replace(/^\./, '') : prop(rest, field);
  }
  return undefined;
}

/** A check's result as a sentence, in the words of the props that made its object. */
export function inPropTerms(result: CheckResult, manifest: Manifest, source: IConstruct): string {
  const author = authorOf(source);
  const isDerived = author !== source && Resource._is(source) && '_propOf' in author && isOurs(source);
  const problem = (isDerived && result.inProps) || result.problem;
  const propAt = (path: Path): string | undefined => {
    if (Stack._is(source) || EnvStage._is(source)) return inheritedProp({ construct: source, manifest, path });
    const field = isDerived && { construct: author, manifest: unpatched(source), path };
    if (!field || !isSameField(path, field.manifest, manifest)) return undefined;
    const prop = (author as IConstruct & PropNames)._propOf(field);
    return inheritedProp(field, prop) ?? prop;
  };
  try {
    const prop = result.path && propAt(result.path);
    if (prop) return `${prop} ${problem}`;
  } catch {
    // Malformed props give an object of any shape. The finding matters more than its wording.
  }
  return sentenceOf({ ...result, problem });
}

/** We give an object its kind as its id. An object with another may be a subclass's, which no prop of ours gives. */
const isOurs = ({ node, kind }: Resource): boolean => node.id.startsWith(kind);

/** Whether the value is the same in both, and so are the names of the list items that lead to it. */
function isSameField(path: Path, before: Manifest, after: Manifest): boolean {
  const isSame = (at: Path): boolean => canonicalJson(valueAt(before, at)) === canonicalJson(valueAt(after, at));
  // A field can be missing from a map that only a patch has added.
  if (valueAt(before, path.slice(0, -1)) === undefined && valueAt(after, path.slice(0, -1)) !== undefined) return false;
  return (
    isSame(path) && path.every((step, at) => typeof step === 'string' || isSame([...path.slice(0, at + 1), 'name']))
  );
}

const drafts = new WeakMap<Resource, Manifest>();

/** A derived object as its props gave it. */
export function unpatched(resource: Resource): Manifest {
  return cached(drafts, resource, () => resource._unpatched());
}
