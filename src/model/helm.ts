import type { Manifest } from '../k8s/types';

/** Whether an object looks like a chart's, which its user changes through values and patches, and did not write. */
export function isFromChart({ metadata: { labels, annotations } }: Manifest): boolean {
  return Boolean(
    labels?.['helm.sh/chart'] ||
    labels?.['app.kubernetes.io/managed-by'] === 'Helm' ||
    labels?.heritage === 'Helm' ||
    annotations?.['helm.sh/hook'],
  );
}
