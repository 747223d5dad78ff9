import { annotationOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';

/** A chart marks so what must outlive its release, such as a generated password. */
export const isKeptByHelm = (manifest: Manifest): boolean =>
  annotationOf(manifest, 'helm.sh/resource-policy') === 'keep';

/** Whether an object looks like a chart's, which its user changes through values and patches, and did not write. */
export function isFromChart({ metadata: { labels, annotations } }: Manifest): boolean {
  return Boolean(
    labels?.['helm.sh/chart'] ||
    labels?.['app.kubernetes.io/managed-by'] === 'Helm' ||
    labels?.heritage === 'Helm' ||
    annotations?.['helm.sh/hook'],
  );
}
