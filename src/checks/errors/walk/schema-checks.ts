import { cached } from '../../../base/data';
import { versionIn } from '../../../k8s/crd';
import { groupOf, typeOf, valueAt } from '../../../k8s/manifest';
import { type Struct, structNamed, structOfCustomKind, structOfKind } from '../../../k8s/schema';
import type { Manifest } from '../../../k8s/types';
import { StageModel } from '../../../model/stage-model';
import { validateCustom } from '../custom/validate';
import { type Controller, selector, selectsOwnPods } from '../selector';
import { errorCheck } from './rule';
import { type FieldFinding, MISSING_FIELD, type RuleBook, UNKNOWN_FIELD, WRONG_TYPE, Walker } from './walker';

/** The walk itself reports under these ids. */
export const SCHEMA_CHECKS = [UNKNOWN_FIELD, MISSING_FIELD, WRONG_TYPE].map((id) => errorCheck(id, {}));

const customStructs = new WeakMap<object, Struct>();
let metadataOnly: Struct | undefined;

/** The entry for an object's version in the CRD that the stage or the App has for its kind. */
export function crdVersionOf(manifest: Manifest, { kinds }: StageModel): Manifest | undefined {
  return versionIn(kinds.definitionOf(typeOf(manifest))?.crd, manifest);
}

/** Holds an object to its schema, and runs the rules on it. */
export function walk(manifest: Manifest, model: StageModel, book: RuleBook): FieldFinding[] {
  const version = crdVersionOf(manifest, model);
  const custom = version && cached(customStructs, version, () => structOfCustomKind(version.schema?.openAPIV3Schema));
  const builtIn = custom ? undefined : structOfKind(manifest.apiVersion, manifest.kind);
  const walker = new Walker(manifest, model.stage, book, !builtIn || groupOf(manifest.apiVersion) === 'argoproj.io');
  const fits = walker.walk(manifest, custom ?? builtIn ?? (metadataOnly ??= structOfCustomKind(undefined)));
  const findings = version ? [...walker.findings, ...validateCustom(manifest, version, fits)] : walker.findings;
  const { template } = model.kindOf(manifest);
  if (builtIn || !template) return findings;
  const known = new Set(findings.map(({ path }) => path.join('\0')));
  return [
    ...findings,
    ...walkTemplate(manifest, template, model, book).filter(({ path }) => !known.has(path.join('\0'))),
  ];
}

/** An operator hands a custom kind's pod template on to Kubernetes, whatever its CRD accepts. */
function walkTemplate(manifest: Manifest, path: readonly string[], model: StageModel, book: RuleBook): FieldFinding[] {
  const owner: Partial<Controller> | undefined = valueAt(manifest, path.slice(0, -1));
  const template: Controller['template'] = valueAt(manifest, path);
  const walker = new Walker(manifest, model.stage, book, false);
  walker.path.push(...path);
  if (template == null || !walker.walk(template, structNamed('PodTemplateSpec'))) return walker.findings;
  walker.path.pop();
  if (owner?.selector?.matchLabels) walker.run(selector.id, selectsOwnPods, { selector: owner.selector, template });
  return walker.findings;
}
