import type { Construct } from 'constructs';
import { checkProps } from '../core/known-props';
import type { Resource } from '../core/resource';
import type * as k8s from '../k8s/types';
import { addMonitor } from './metrics';
import { Replicated, type ReplicatedProps } from './replicated';
import { rollWithoutGaps } from './rolling';

/** The props of a `Worker`. */
export interface WorkerProps extends ReplicatedProps {
  /**
   * How new pods replace old ones.
   * @default one new pod at a time, with none unavailable; `Recreate` where a `ReadWriteOnce` claim is mounted
   */
  readonly strategy?: k8s.DeploymentStrategy | null;
  /**
   * Seconds without progress after which the rollout, and so the sync, has failed.
   * @default the cluster's, 600
   */
  readonly progressDeadlineSeconds?: number | null;
}

/** A Deployment with no Service. */
export class Worker extends Replicated<WorkerProps> {
  /** The Deployment, to patch. */
  readonly deployment: Resource<k8s.Deployment>;
  /** The PodMonitor of `metrics`. */
  readonly metricsMonitor?: Resource;

  constructor(scope: Construct, id: string, props: WorkerProps) {
    super(scope, id, props, DEPLOYMENT_DEFAULTS);
    checkProps(this, 'Worker', props, new.target !== Worker);
    this.deployment = addDeployment(this);
    this.metricsMonitor = addMonitor(this);
  }
}

/** @internal */
export const DEPLOYMENT_DEFAULTS = { revisionHistoryLimit: 3 };

/** @internal */
export function addDeployment(workload: Replicated<WorkerProps>): Resource<k8s.Deployment> {
  const props = workload.mergedProps;
  const isOurs = props.strategy === undefined && !props.adopt;
  const deployment = workload._replicatedResource<k8s.Deployment>({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    spec: {
      strategy: isOurs
        ? { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } }
        : (props.strategy ?? undefined),
      progressDeadlineSeconds: props.progressDeadlineSeconds ?? undefined,
    } satisfies Partial<k8s.DeploymentSpec>,
  });
  const addPod = deployment._complete!;
  deployment._complete = (draft) => {
    addPod(draft);
    // In a rolling update, the new pod would wait forever for the volume that the old pod holds.
    if (isOurs && workload._settle()!.hasSingleWriter) draft.spec.strategy = { type: 'Recreate' };
  };
  if (!props.adopt) {
    deployment._role = 'deployment';
    deployment._finishes.push(rollWithoutGaps(workload, props));
  }
  return deployment;
}
