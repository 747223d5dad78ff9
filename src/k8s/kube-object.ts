import type { Manifest, ObjectMeta } from './types';

/** A manifest, or an object as a cluster holds it, with the metadata that only the server writes. */
export interface KubeObject extends Manifest {
  metadata: ObjectMeta & {
    uid?: string;
    resourceVersion?: string;
    generation?: number;
    creationTimestamp?: string;
    deletionTimestamp?: string;
    managedFields?: FieldOwner[];
  };
}

/** One writer of an object, and the fields that it owns. */
export interface FieldOwner {
  readonly manager?: string;
  readonly operation?: string;
  readonly apiVersion?: string;
  readonly subresource?: string;
  readonly fieldsV1?: Record<string, unknown>;
}
