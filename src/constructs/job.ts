import type { Removable } from '../core/container-props';
import type { WorkloadProps } from '../core/workload-props';
import type * as k8s from '../k8s/types';

/** A workload's props, and the fields of a Job's spec under their own names. */
export interface JobProps
  extends
    WorkloadProps,
    Removable<Omit<k8s.JobSpec, 'template' | 'selector' | 'manualSelector' | 'managedBy' | 'suspend'>> {
  /**
   * `Never` makes a new pod for each try, so that each log stays.
   * @default 'Never'
   */
  readonly restartPolicy?: 'Never' | 'OnFailure' | null;
}

/** @internal */
export function jobSpec(props: JobProps): Omit<k8s.JobSpec, 'template'> {
  const fields: object = {
    completionMode: props.completionMode,
    completions: props.completions,
    parallelism: props.parallelism,
    successPolicy: props.successPolicy,
    backoffLimit: props.backoffLimit,
    backoffLimitPerIndex: props.backoffLimitPerIndex,
    maxFailedIndexes: props.maxFailedIndexes,
    podFailurePolicy: props.podFailurePolicy,
    podReplacementPolicy: props.podReplacementPolicy,
    activeDeadlineSeconds: props.activeDeadlineSeconds,
    ttlSecondsAfterFinished: props.ttlSecondsAfterFinished,
  } satisfies Record<keyof Omit<JobProps, keyof WorkloadProps | 'restartPolicy'>, unknown>;
  return fields;
}
