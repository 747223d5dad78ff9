import type { ObjectMeta } from '../../imports/k8s';

export type * from '../../imports/argocd';
export type * from '../../imports/k8s';
export type * from '../../imports/openshift';

/** Any Kubernetes object, in wire format. */
export interface Manifest {
  /** The API group and version, as in `apps/v1`. */
  apiVersion: string;
  /** As in `Deployment`. */
  kind: string;
  /** Its name, namespace, labels and annotations. */
  metadata: ObjectMeta;
  // Checks, transforms and tests read objects of every kind, as they would parsed JSON.
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  [field: string]: any;
}
