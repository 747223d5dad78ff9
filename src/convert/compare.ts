import { makeApplicable } from '../argocd/applicable';
import { canonicalJson, isPlainMap } from '../base/data';
import { groupBy } from '../base/group-by';
import { nameEachRun } from '../hooks/each-run';
import { type FieldChange, diffManifests } from '../k8s/diff';
import { idOf, listOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { runsOnce } from '../kinds/pods';
import { COMPARE_OPTIONS, PRUNE_LAST, SKIP_DRY_RUN, SYNC_OPTIONS } from '../model/applications';
import { WAVE } from '../model/hooks';
import { StageKinds } from '../model/stage-kinds';
import { settleHelmHooks } from '../order/helm-hooks';
import { withRouteDefaults } from './route-defaults';

/** An object that did not come back as it went in. */
export interface Difference {
  readonly manifest: Manifest;
  readonly kind: 'missing' | 'added' | 'changed';
  readonly changes: readonly FieldChange[];
}

/** What a synth may add to Argo CD's lists of options: to keep an object, to prune it late, and to get it applied. */
const OUR_OPTIONS = new Map([
  [SYNC_OPTIONS, ['Prune=false', 'Delete=false', 'ServerSideApply=true', PRUNE_LAST, SKIP_DRY_RUN]],
  [COMPARE_OPTIONS, ['IgnoreExtraneous', 'ServerSideDiff=true']],
]);

/** Compares field by field, with no allowance for nulls or spellings, nor for any defaults but an HTTPRoute's. */
export function compareStage(given: readonly Manifest[], output: readonly Manifest[]): Difference[] {
  const input = asSynthesized(given).map(withRouteDefaults);
  // Objects with one `generateName` share an id, and are told apart by their order.
  const made = groupBy(output.map(withRouteDefaults), idOf);
  const differences = input.flatMap((manifest): Difference[] => {
    // Whether a hook keeps its name depends on other stacks too.
    if (runsOnce(manifest) && !made.has(idOf(manifest))) nameEachRun(manifest);
    const counterpart = made.get(idOf(manifest))?.shift();
    if (!counterpart) return [{ manifest, kind: 'missing', changes: [] }];
    const own = withoutOurAnnotations(counterpart, manifest);
    if (canonicalJson(own) === canonicalJson(manifest)) return [];
    return [{ manifest, kind: 'changed', changes: diffManifests(manifest, own) }];
  });
  const added = [...made.values()].flat().map((manifest): Difference => ({ manifest, kind: 'added', changes: [] }));
  return [...differences, ...added];
}

/** The objects with the edits that a synth makes to any: for Helm's hooks, and for later applies. */
export function asSynthesized(manifests: readonly Manifest[]): readonly Manifest[] {
  const copies = structuredClone(manifests);
  const kinds = new StageKinds(copies);
  settleHelmHooks(copies, kinds);
  for (const manifest of copies) makeApplicable(manifest, kinds);
  return copies;
}

function withoutOurAnnotations(made: Manifest, original: Manifest): Manifest {
  const given = original.metadata.annotations;
  if (!isPlainMap(made.metadata.annotations as unknown)) return made;
  const annotations: Record<string, string | undefined> = { ...made.metadata.annotations };
  if (given?.[WAVE] === undefined) annotations[WAVE] = undefined;
  for (const [key, ours] of OUR_OPTIONS) {
    const [before, after] = [listOf(original, key), listOf(made, key)];
    const onlyGrew = after.every((option, at) => (at < before.length ? option === before[at] : ours.includes(option)));
    if (onlyGrew && after.length > before.length) annotations[key] = given?.[key];
  }
  const isEmpty = Object.values(annotations).every((value) => value === undefined);
  const wereAdded = Object.keys(made.metadata.annotations!).length > 0 && Object.keys(given ?? {}).length === 0;
  const own = isEmpty && wereAdded ? given : (annotations as Record<string, string>);
  return { ...made, metadata: { ...made.metadata, annotations: own } };
}
