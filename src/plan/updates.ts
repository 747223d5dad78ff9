import { HOOK_DELETE_POLICY, SYNC_OPTIONS, listOf } from '../assembly/annotations';
import { normalize } from '../k8s/defaults';
import { type FieldChange, diffManifests } from '../k8s/diff';
import { titleOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import type { Outcome } from './effects';
import { isSkipped, runsAsHook } from './fates';
import { type Refusal, type Update, caveatsOf, isWithin, refusalsOf } from './refusals';
import type { StackState } from './states';

export interface Judgement extends Outcome {
  /** The changes that matter to a cluster, in the user's own spelling. */
  readonly fields: readonly FieldChange[];
  readonly refusals: readonly Refusal[];
  readonly notes: readonly string[];
}

/** The differences that a cluster would see. */
export function updateOf(previous: Manifest, manifest: Manifest): Update & { written: FieldChange[] } {
  const [before, after] = [normalize(previous), normalize(manifest)];
  const fields = diffManifests(before, after);
  const literal = fields.length > 0 ? diffManifests(previous, manifest) : [];
  const byPath = new Map(literal.map((change) => [change.path, change]));
  const written = fields.flatMap((change) => {
    const inside = byPath.get(change.path) ?? literal.filter(({ path }) => isWithin(path, change.path));
    return Array.isArray(inside) && inside.length === 0 ? change : inside;
  });
  return { before, after, fields, written, source: { before: previous, after: manifest } };
}

/** What applying `manifest` over the live `previous` does, should the stack be synced. */
export function judge(previous: Manifest, manifest: Manifest, stack: StackState): Judgement {
  const changes = previous === manifest ? undefined : updateOf(previous, manifest);
  const update = changes?.fields.length
    ? { ...changes, kubernetesVersion: stack.stage.entry?.kubernetesVersion }
    : undefined;
  const verdict = (result: Outcome['result'], refusals: Refusal[] = []): Judgement => ({
    manifest,
    previous,
    result,
    update,
    fields: update?.written ?? [],
    refusals,
    notes: update && result === 'updated' ? caveatsOf(update).map((text) => `${titleOf(manifest)} ${text}`) : [],
  });
  const plain = update ? 'updated' : 'same';
  if (isSkipped(manifest)) return verdict(plain);
  if (leavesNothing(previous)) return verdict(runsAsHook(manifest) ? plain : 'created');
  if (runsAsHook(manifest) && clearsItsPlace(manifest)) return verdict(runsAsHook(previous) ? plain : 'recreated');

  const options: unknown[] = [
    ...listOf(manifest, SYNC_OPTIONS),
    ...listOf(previous, SYNC_OPTIONS),
    ...(stack.application?.spec?.syncPolicy?.syncOptions ?? []),
  ];
  const [force, replace, serverSide] = ['Force', 'Replace', 'ServerSideApply'].map((name) =>
    options.includes(`${name}=true`),
  );
  const replaced = replace && manifest.kind !== 'Namespace' && manifest.kind !== 'CustomResourceDefinition';
  if (replaced && force) {
    return verdict(!update && options.includes('ApplyOutOfSyncOnly=true') ? 'same' : 'recreated');
  }
  const refusals = update ? refusalsOf(update) : [];
  if (
    replaced &&
    (manifest.kind === 'Job' || (manifest.kind === 'PersistentVolumeClaim' && !manifest.spec?.volumeName))
  ) {
    refusals.push({
      message: 'Replace=true drops fields that the server filled in, which cannot change',
      fix: manifest.kind === 'Job' ? 'add Force=true to its sync options' : 'remove Replace=true',
    });
  }
  if (refusals.length === 0) return verdict(plain);
  return force && !serverSide && !replace ? verdict('recreated') : verdict('refused', refusals);
}

/** Whether nothing of the object is live under its name, so that its successor is made anew. */
function leavesNothing(manifest: Manifest): boolean {
  if (!manifest.metadata.name || isSkipped(manifest)) return true;
  return runsAsHook(manifest) && listOf(manifest, HOOK_DELETE_POLICY).includes('HookSucceeded');
}

/** Whether a hook first deletes what has its name, which is the default. */
function clearsItsPlace(hook: Manifest): boolean {
  const policies = listOf(hook, HOOK_DELETE_POLICY);
  return policies.length === 0 || policies.includes('BeforeHookCreation');
}
