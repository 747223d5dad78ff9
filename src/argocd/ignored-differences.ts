import { isCreatedOnce } from '../assembly/annotations';
import { compareText } from '../base/data';
import { groupOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { filledFieldsOf } from '../kinds/filled-fields';
import { REPLICAS_UNLESS_ZERO } from '../model/ignore-rules';
import { ObjectIndex } from '../model/object-index';
import { type IgnoredDifference, triggeredFields } from './image-triggers';

type Ignored = Omit<IgnoredDifference, 'group'> & { group?: string };

/** The fields of these objects that something else writes, or that are written only once, which a sync must neither compare nor overwrite. */
export function ignoredDifferences(manifests: readonly Manifest[], stage?: ObjectIndex): Ignored[] {
  const filled = manifests.flatMap((manifest) => {
    const jqPathExpressions = isCreatedOnce(manifest)
      ? ['.spec']
      : [...filledFieldsOf(manifest), ...scaledFieldsOf(manifest, stage)];
    if (jqPathExpressions.length === 0) return [];
    const { name, namespace } = manifest.metadata;
    // Argo CD drops an empty group when it writes an Application, which would then differ from git.
    const group = groupOf(manifest.apiVersion);
    return {
      ...(group && { group }),
      kind: manifest.kind,
      ...(name && { name }),
      ...(namespace && { namespace }),
      jqPathExpressions,
    };
  });
  return [...triggeredFields(manifests), ...filled].sort((a, b) => compareText(JSON.stringify(a), JSON.stringify(b)));
}

function scaledFieldsOf(workload: Manifest, stage: ObjectIndex | undefined): string[] {
  const scaler = workload.spec?.replicas === 0 ? undefined : stage?.scalerOf(workload);
  if (!scaler) return [];
  return [stage!.kindOf(scaler).scalesToZero ? '.spec.replicas' : REPLICAS_UNLESS_ZERO];
}
