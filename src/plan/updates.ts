import { isCreatedOnce, isSyncSupport } from '../assembly/annotations';
import { normalize } from '../k8s/defaults';
import { type FieldChange, diffManifests } from '../k8s/diff';
import { titleOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { type Refusal, type Update, isWithin } from '../kinds/updates';
import { applicationHasOption, applyModeOf } from '../model/applications';
import { type DeletePolicy, deletePoliciesOf, isHook, isSkipped } from '../model/hooks';
import type { Outcome } from './effects';
import type { StackState } from './states';
import { refusedTransitions } from './transitions';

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

/** An upgrade rewrites our hooks' scripts, which are long and not the user's to review. */
function withoutScript(change: FieldChange): FieldChange {
  const isScript = /\.command(?:\[\d+\])?$/.test(change.path) && 'before' in change && 'after' in change;
  return isScript ? { path: change.path, before: '(old script)', after: '(new script)' } : change;
}

/**
 * What applying `manifest` over the live `previous` does, should the stack be synced. A hook is never refused, since it
 * is created anew. test/cluster/plan-server.test.ts holds the rules to a real server, except those for Routes, for a
 * Service's IP families and health check port, and for Kubernetes 1.31.
 */
export function judge(previous: Manifest, manifest: Manifest, stack: StackState): Judgement {
  // Of a Job that is created once, no sync applies a later spec.
  const applied = isCreatedOnce(manifest) ? { ...manifest, spec: previous.spec } : manifest;
  const changes = previous === manifest ? undefined : updateOf(previous, applied);
  const update = changes?.fields.length
    ? { ...changes, kubernetesVersion: stack.stage.entry?.kubernetesVersion }
    : undefined;
  const kind = stack.stage.kinds.kindOf(manifest);
  const verdict = (result: Outcome['result'], refusals: Refusal[] = []): Judgement => ({
    manifest,
    previous,
    result,
    update,
    fields: (update?.written ?? []).map(isSyncSupport(manifest) ? withoutScript : (change) => change),
    refusals,
    notes: ((update && result === 'updated' && kind.updateNotes?.(update)) || []).flatMap((text) =>
      text ? `${titleOf(manifest)} ${text}` : [],
    ),
  });
  const plain = update ? 'updated' : 'same';
  if (isSkipped(manifest)) return verdict(plain);
  const deleted = (hook: Manifest, policy: DeletePolicy): boolean =>
    isHook(hook) && deletePoliciesOf(hook).includes(policy);
  // Nothing of the old object is live under its name, so this one is made anew.
  if (!previous.metadata.name || isSkipped(previous) || deleted(previous, 'HookSucceeded'))
    return verdict(isHook(manifest) ? plain : 'created');
  if (deleted(manifest, 'BeforeHookCreation')) return verdict(isHook(previous) ? plain : 'recreated');

  const { force, replace, serverSide } = applyModeOf(manifest, stack.application, previous);
  if (replace && force) {
    return verdict(
      !update && applicationHasOption(stack.application, 'ApplyOutOfSyncOnly=true') ? 'same' : 'recreated',
    );
  }
  const refusals = update ? (kind.updateRules ?? []).flatMap((rule) => rule(update) ?? []) : [];
  if (update) refusals.push(...refusedTransitions(update, stack.stage.kinds));
  const fix = replace && kind.replaceFix?.(manifest);
  if (fix) refusals.push({ message: 'Replace=true drops fields that the server filled in, which cannot change', fix });
  if (refusals.length === 0) return verdict(plain);
  return force && !serverSide ? verdict('recreated') : verdict('refused', refusals);
}
