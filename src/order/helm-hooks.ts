// Helm runs an install hook once. Argo CD deletes every hook and makes it anew at each sync, which would seed a database
// again, or empty a claim. So such a hook becomes an ordinary object.
import { CREATED_ONCE, isSyncSupport } from '../assembly/annotations';
import { groupBy } from '../base/group-by';
import { annotationOf, listOf, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { CRD } from '../kinds/extensions';
import { holdsData } from '../kinds/kind';
import { runsOnce } from '../kinds/pods';
import {
  HELM_DELETE_POLICY,
  HELM_HOOK,
  HELM_HOOK_WEIGHT,
  HOOK,
  HOOK_DELETE_POLICY,
  type Phase,
  WAVE,
  isOrdinary,
  phasesOf,
  waveOf,
} from '../model/hooks';
import type { StageKinds } from '../model/stage-kinds';
import { awaitedAmong, bindsOnUse } from './awaited';

export interface HelmStep {
  readonly later: readonly Manifest[];
  readonly earlier: readonly Manifest[];
}

interface HelmHook {
  readonly manifest: Manifest;
  readonly phases: readonly Phase[];
  readonly weight: number;
  /** Whether it must be created once, and stay. */
  readonly lasts: boolean;
}

/**
 * Rewrites the hooks among one release's objects, if any of them must last, and returns the steps that keep Helm's
 * order. Argo CD applies ordinary objects only in the Sync phase, so the release's other hooks move there too.
 */
export function settleHelmHooks(manifests: readonly Manifest[], kinds: StageKinds): HelmStep[] {
  const all = manifests.flatMap((manifest) => helmHookOf(manifest, kinds) ?? []);
  if (!all.some(({ lasts }) => lasts)) return [];
  const isPassive = (manifest: Manifest): boolean => kinds.of(typeOf(manifest)).passive === true;
  // A hook that stays in the PreSync phase needs its account and its settings there.
  const hasPreSync = manifests.some((manifest) => listOf(manifest, HOOK).includes('PreSync'));
  const hooks = all.filter(
    ({ manifest, phases }) =>
      !(hasPreSync && phases.includes('PreSync') && isPassive(manifest) && !isPrecious(manifest, kinds)),
  );
  const main = manifests.filter((manifest) => isOrdinary(manifest) && !isPassive(manifest) && !isSyncSupport(manifest));
  hooks.forEach(rewrite);

  const before = hooks.filter(({ phases }) => phases.includes('PreSync'));
  const after = hooks.filter((hook) => !before.includes(hook));
  const byWeight = (some: HelmHook[]): Manifest[][] =>
    [
      ...groupBy(
        some.filter(({ manifest }) => !isPassive(manifest)),
        ({ weight }) => weight,
      ),
    ]
      .sort(([a], [b]) => a - b)
      .map(([, group]) => group.map(({ manifest }) => manifest));
  // A claim, and what supports a later hook, go in the wave of their first user.
  const support = before.flatMap(({ manifest }) =>
    isPassive(manifest) && !bindsOnUse(manifest, kinds) ? manifest : [],
  );

  const steps: HelmStep[] = [];
  let earlier: Manifest[] = [];
  for (const group of [support, ...byWeight(before), main, ...byWeight(after)]) {
    if (group.length > 0 && earlier.length > 0) steps.push({ later: group, earlier });
    const awaited = awaitedAmong(group, kinds);
    if (awaited.length > 0) earlier = awaited;
  }
  return steps;
}

/** None for an object that no sync runs as Helm's hook. Argo CD's own annotation is the choice of whoever wrote it. */
function helmHookOf(manifest: Manifest, kinds: StageKinds): HelmHook | undefined {
  const events = listOf(manifest, HELM_HOOK);
  if (events.length === 0 || annotationOf(manifest, HOOK)) return undefined;
  const phases = phasesOf(manifest);
  if (!phases.includes('PreSync') && !phases.includes('PostSync')) return undefined;
  const isInstallOnly = !events.some((event) => /-(?:upgrade|delete)$/.test(event));
  return { manifest, phases, weight: waveOf(manifest), lasts: isInstallOnly || isPrecious(manifest, kinds) };
}

function isPrecious(manifest: Manifest, kinds: StageKinds): boolean {
  return holdsData(manifest, kinds.of(typeOf(manifest))) || typeOf(manifest) === CRD;
}

function rewrite({ manifest, phases, lasts }: HelmHook): void {
  const { metadata } = manifest;
  const annotations = metadata.annotations!;
  // These ordered it within its old phase.
  for (const key of [HELM_HOOK_WEIGHT, WAVE]) delete annotations[key];
  if (!lasts) {
    const first = phases.includes('PreSync') ? 'PreSync' : 'PostSync';
    annotations[HOOK] = phases.map((phase) => (phase === first ? 'Sync' : phase)).join(',');
    return;
  }
  for (const key of [HELM_HOOK, HELM_DELETE_POLICY, HOOK_DELETE_POLICY]) delete annotations[key];
  metadata.name ??= metadata.generateName?.replace(/[-.]+$/, '');
  delete metadata.generateName;
  if (runsOnce(manifest)) {
    annotations[CREATED_ONCE] = 'true';
    // A Job that has deleted itself would be created again.
    delete manifest.spec?.ttlSecondsAfterFinished;
  }
  if (Object.keys(annotations).length === 0) delete metadata.annotations;
}
