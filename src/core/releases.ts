import { Helm } from 'cdk8s';
import type { IConstruct } from 'constructs';
import type { Dependency } from '../assembly/assembly';
import { compareText } from '../base/data';
import { groupBy } from '../base/group-by';
import { nameRunsOfOtherHooks } from '../hooks/each-run';
import { annotationOf, idOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { HELM_HOOK } from '../model/hooks';
import { type HelmStep, settleHelmHooks } from '../order/helm-hooks';
import type { StackDraft } from './draft';
import { Stack } from './stack';

/** Brands the constructs whose objects come from outside the program: an `Include` or a `HelmChart`. */
export const MANIFEST_SET = Symbol.for('cdk8s-stages.ManifestSet');

/** Settles the hooks of a stage that came from Helm or from the user, and returns the order that Helm gave them. */
export function settleHooks(
  stacks: readonly StackDraft[],
  sources: ReadonlyMap<Manifest, IConstruct>,
): [Stack, Dependency[]][] {
  const settled = stacks.map((draft) => [draft.stack, settleReleases(draft, sources)] as const);
  // After the install hooks have become ordinary objects, and before any id is taken.
  nameRunsOfOtherHooks(stacks.flatMap(({ manifests }) => manifests));
  const ids = (group: readonly Manifest[]): string[] => group.map(idOf).sort(compareText);
  return settled.map(([stack, steps]) => [
    stack,
    steps
      .map(({ later, earlier }) => ({ from: ids(later), to: ids(earlier) }))
      .sort((a, b) => compareText(JSON.stringify(a), JSON.stringify(b))),
  ]);
}

/** Objects that are in no chart or `Include` count as one release. */
function settleReleases({ manifests, kinds }: StackDraft, sources: ReadonlyMap<Manifest, IConstruct>): HelmStep[] {
  if (!manifests.some((manifest) => annotationOf(manifest, HELM_HOOK))) return [];
  const releases = groupBy(manifests, (manifest) =>
    sources.get(manifest)!.node.scopes.find((scope) => MANIFEST_SET in scope || scope instanceof Helm),
  );
  return [...releases.values()].flatMap((release) => settleHelmHooks(release, kinds));
}
