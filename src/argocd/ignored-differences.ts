import { isCreatedOnce } from '../assembly/annotations';
import type { Platform } from '../assembly/assembly';
import { compareText, fieldOfEach } from '../base/data';
import { groupOf, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { filledFieldsOf } from '../kinds/filled-fields';
import { DOCKERCFG } from '../kinds/openshift';
import { applicationHasOption } from '../model/applications';
import { REPLICAS_UNLESS_ZERO, steeredRoutes } from '../model/ignore-rules';
import { ObjectIndex } from '../model/object-index';
import { type IgnoredDifference, triggeredFields } from './image-triggers';

type Ignored = Omit<IgnoredDifference, 'group'> & { group?: string };

/** The fields of these objects that something else writes, or that are written only once, which a sync must neither compare nor overwrite. */
export function ignoredDifferences(
  manifests: readonly Manifest[],
  stage?: ObjectIndex,
  platform?: Platform,
): Ignored[] {
  const filled = manifests.flatMap((manifest) =>
    ruleFor(
      manifest,
      isCreatedOnce(manifest)
        ? ['.spec']
        : [
            ...filledFieldsOf(manifest),
            ...scaledFieldsOf(manifest, stage),
            ...(platform === 'openshift' ? addedPullSecrets(manifest) : []),
          ],
    ),
  );
  return [...triggeredFields(manifests), ...filled].sort((a, b) => compareText(JSON.stringify(a), JSON.stringify(b)));
}

function ruleFor(
  { apiVersion, kind, metadata: { name, namespace } }: Manifest,
  jqPathExpressions: string[],
): Ignored[] {
  if (jqPathExpressions.length === 0) return [];
  // Argo CD drops an empty group when it writes an Application, which would then differ from git.
  const group = groupOf(apiVersion);
  return [{ ...(group && { group }), kind, ...(name && { name }), ...(namespace && { namespace }), jqPathExpressions }];
}

/**
 * OpenShift adds an entry to each account's pull Secrets. A sync that respects a rule for one entry keeps the whole live
 * list, so the rule holds only while the other entries are git's.
 */
function addedPullSecrets(account: Manifest): string[] {
  if (typeOf(account) !== 'ServiceAccount' || !Array.isArray(account.imagePullSecrets)) return [];
  const isAdded = `contains("${DOCKERCFG}")`;
  const own = fieldOfEach(account.imagePullSecrets, 'name').filter((name) => !String(name).includes(DOCKERCFG));
  const isCurrent = `[.imagePullSecrets[]?.name | select(${isAdded} | not)] == ${JSON.stringify(own)}`;
  return [`select(${isCurrent}) | .imagePullSecrets[]? | select(.name | ${isAdded})`];
}

/**
 * Keeps self-heal from undoing a canary's weights. A sync that respected this rule would keep all of the live route, and
 * no later edit would arrive. So an Application that respects its rules does not get it, and a check says so.
 */
export function ignoreCanaryWeights(application: Manifest, manifests: readonly Manifest[], stage: ObjectIndex): void {
  const steered = steeredRoutes(stage);
  if (steered.size === 0 || applicationHasOption(application, 'RespectIgnoreDifferences=true')) return;
  const rules = manifests.flatMap((route) => (steered.has(route) ? ruleFor(route, [steered.get(route)!]) : []));
  if (rules.length > 0) application.spec.ignoreDifferences = [...(application.spec.ignoreDifferences ?? []), ...rules];
}

function scaledFieldsOf(workload: Manifest, stage: ObjectIndex | undefined): string[] {
  const scaler = workload.spec?.replicas === 0 ? undefined : stage?.scalerOf(workload);
  if (!scaler) return [];
  return [stage!.kindOf(scaler).scalesToZero ? '.spec.replicas' : REPLICAS_UNLESS_ZERO];
}
