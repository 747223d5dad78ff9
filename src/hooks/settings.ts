import type { Platform } from '../assembly/assembly';
import type { PodSpec } from '../k8s/types';

/** The images in which our own hooks run. */
export interface HookImages {
  /**
   * For builds, and for waits on OpenShift that ask the API server. It needs `bash` and `oc`.
   * @default see docs/builds.md
   */
  readonly oc?: string;
  /**
   * For waits on Kubernetes that ask the API server. It needs `bash` and `kubectl`.
   * @default see docs/builds.md
   */
  readonly kubectl?: string;
  /**
   * For HTTP and TCP waits.
   * @default see docs/builds.md
   */
  readonly shell?: string;
}

/** What a stage decides about the pods of our hooks. */
export interface HookSettings {
  readonly platform: Platform;
  readonly images: HookImages;
  /** From the stage's `workloadDefaults`. */
  readonly pod: Pick<PodSpec, 'nodeSelector' | 'tolerations' | 'imagePullSecrets'>;
}
