import { getKey } from '../base/data';
import type { Manifest } from '../k8s/types';
import { podsOf } from '../kinds/pods';
import { OUTSIDE_STAGES } from '../model/stage-kinds';
import type { StageInput } from './input';

/** Labels that every object of each stage has alike, as Kustomize and Helm add them. They become the Stack's. */
export function sharedLabelKeys(stages: readonly StageInput[]): string[] {
  // Those of a lone workload more likely name it than the stack.
  if (stages.every(({ manifests }) => manifests.filter((manifest) => podsOf(manifest, OUTSIDE_STAGES)).length < 2))
    return [];
  const valueOf = ({ metadata }: Manifest, key: string): unknown => getKey(metadata.labels ?? undefined, key);
  return Object.keys(stages[0]!.manifests[0]!.metadata.labels ?? {}).filter((key) =>
    stages.every(({ manifests }) =>
      manifests.every(
        (manifest) =>
          typeof valueOf(manifest, key) === 'string' && valueOf(manifest, key) === valueOf(manifests[0]!, key),
      ),
    ),
  );
}

export function withoutLabels(manifest: Manifest, keys: readonly string[]): Manifest {
  if (keys.length === 0) return manifest;
  const { labels, ...metadata } = manifest.metadata;
  const own = Object.entries(labels!).filter(([key]) => !keys.includes(key));
  return {
    ...manifest,
    metadata: own.length > 0 ? { ...manifest.metadata, labels: Object.fromEntries(own) } : metadata,
  };
}
