import { Helm } from 'cdk8s';
import type { IConstruct } from 'constructs';
import type { Dependency } from '../assembly/assembly';
import { compareText } from '../base/data';
import { groupBy } from '../base/group-by';
import { annotationOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { HELM_HOOK } from '../model/hooks';
import { settleHelmHooks } from '../order/helm-hooks';
import type { StackDraft } from './draft';

/** Brands the constructs whose objects come from outside the program: an `Include` or a `HelmChart`. */
export const MANIFEST_SET = Symbol.for('cdk8s-stages.ManifestSet');

/** Settles the Helm hooks of each release in a stack. Objects that are in no chart or `Include` count as one release. */
export function settleReleases(
  { manifests, kinds }: StackDraft,
  sources: ReadonlyMap<Manifest, IConstruct>,
): Dependency[] {
  if (!manifests.some((manifest) => annotationOf(manifest, HELM_HOOK))) return [];
  const releases = groupBy(manifests, (manifest) =>
    sources.get(manifest)!.node.scopes.find((scope) => MANIFEST_SET in scope || scope instanceof Helm),
  );
  return [...releases.values()]
    .flatMap((release) => settleHelmHooks(release, kinds))
    .sort((a, b) => compareText(JSON.stringify(a), JSON.stringify(b)));
}
