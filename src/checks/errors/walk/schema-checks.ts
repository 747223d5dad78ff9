import { cached } from '../../../base/data';
import { versionIn } from '../../../k8s/crd';
import { groupOf, typeOf } from '../../../k8s/manifest';
import { type Struct, structOfCustomKind, structOfKind } from '../../../k8s/schema';
import type { Manifest } from '../../../k8s/types';
import { StageModel } from '../../../model/stage-model';
import { validateCustom } from '../custom/validate';
import { errorCheck } from './rule';
import { type Finding, MISSING_FIELD, type RuleBook, UNKNOWN_FIELD, WRONG_TYPE, Walker } from './walker';

/** The walk itself reports under these ids. */
export const SCHEMA_CHECKS = [UNKNOWN_FIELD, MISSING_FIELD, WRONG_TYPE].map((id) => errorCheck(id, {}));

const customStructs = new WeakMap<object, Struct>();
let metadataOnly: Struct | undefined;

/** The entry for an object's version in the CRD that the stage or the App has for its kind. */
export function crdVersionOf(manifest: Manifest, { kinds }: StageModel): Manifest | undefined {
  return versionIn(kinds.definitionOf(typeOf(manifest))?.crd, manifest);
}

/** Holds an object to its schema, and runs the rules on it. */
export function walk(manifest: Manifest, model: StageModel, book: RuleBook): Finding[] {
  const version = crdVersionOf(manifest, model);
  const custom = version && cached(customStructs, version, () => structOfCustomKind(version.schema?.openAPIV3Schema));
  const builtIn = custom ? undefined : structOfKind(manifest.apiVersion, manifest.kind);
  const walker = new Walker(manifest, model.stage, book, !builtIn || groupOf(manifest.apiVersion) === 'argoproj.io');
  const fits = walker.walk(manifest, custom ?? builtIn ?? (metadataOnly ??= structOfCustomKind(undefined)));
  return version ? [...walker.findings, ...validateCustom(manifest, version, fits)] : walker.findings;
}
