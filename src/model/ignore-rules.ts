// Which fields of an object its Application leaves to others.
import { mapsIn } from '../base/data';
import { matchesGlob } from '../base/glob';
import { groupOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { ObjectIndex } from './object-index';

/** An entry of `ignoreDifferences`. */
export interface IgnoreRule {
  readonly group?: string;
  readonly kind?: string;
  readonly name?: string;
  readonly namespace?: string;
  readonly jsonPointers?: string[];
  readonly jqPathExpressions?: string[];
  readonly managedFieldsManagers?: string[];
}

/** An autoscaler leaves a count of zero alone, so that count is git's to set and to lift. */
export const REPLICAS_UNLESS_ZERO = '.spec.replicas | select(. != 0)';

/** What a rule can list to leave replicas out: a path, or the manager that writes them. */
const REPLICAS = ['/spec/replicas', '.spec.replicas', REPLICAS_UNLESS_ZERO, 'kube-controller-manager'];

/** The rules that Argo CD applies to an object. One with no group is for the core group alone. */
export function ignoreRulesFor(manifest: Manifest, application: Manifest | undefined): IgnoreRule[] {
  const { name, namespace } = manifest.metadata;
  return mapsIn<IgnoreRule>(application?.spec?.ignoreDifferences).filter(
    (rule) =>
      matchesGlob(String(rule.group ?? ''), groupOf(manifest.apiVersion)) &&
      matchesGlob(String(rule.kind ?? ''), manifest.kind) &&
      (!rule.name || rule.name === name) &&
      (!rule.namespace || rule.namespace === namespace),
  );
}

export function ignoresReplicas(application: Manifest | undefined, workload: Manifest): boolean {
  return ignoreRulesFor(workload, application).some(({ jsonPointers, jqPathExpressions, managedFieldsManagers }) =>
    [jsonPointers, jqPathExpressions, managedFieldsManagers].flat().some((entry) => REPLICAS.includes(entry!)),
  );
}

/** The routes whose weights a controller sets during a canary, each with the jq path of those. */
export function steeredRoutes(index: ObjectIndex): Map<Manifest, string> {
  return new Map(
    index
      .having('steers')
      .flatMap((owner) =>
        index.kindOf(owner).steers!(owner).flatMap(({ weights, ...route }) =>
          index
            .resolve(owner, [route])
            .flatMap((target) => index.providersOf(target).map((found) => [found, weights] as const)),
        ),
      ),
  );
}
