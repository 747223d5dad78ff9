import type { Platform } from '../assembly/assembly';
import type { PodSpec } from '../k8s/types';

/** The images in which our own hooks run. */
export interface HookImages {
  /**
   * For builds, and for waits on OpenShift that ask the API server. It needs `bash` and `oc`.
   * @default 'quay.io/openshift/origin-cli:4.20'
   */
  readonly oc?: string;
  /**
   * For waits on Kubernetes that ask the API server. It needs `kubectl`, and `sh` with its usual commands.
   * @default 'docker.io/alpine/kubectl:1.34.1'
   */
  readonly kubectl?: string;
  /**
   * For HTTP and TCP waits. BusyBox is enough; `curl` and `bash` are used where the image has them.
   * @default 'quay.io/curl/curl:8.16.0'
   */
  readonly shell?: string;
}

export const DEFAULT_HOOK_IMAGES: Required<HookImages> = {
  oc: 'quay.io/openshift/origin-cli:4.20',
  kubectl: 'docker.io/alpine/kubectl:1.34.1',
  shell: 'quay.io/curl/curl:8.16.0',
};

/** What a stage decides about the pods of our hooks. */
export interface HookSettings {
  readonly platform: Platform;
  readonly images: HookImages;
  /** From the stage's `workloadDefaults`. */
  readonly pod: Pick<PodSpec, 'nodeSelector' | 'tolerations' | 'imagePullSecrets'>;
}
