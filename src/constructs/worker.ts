import type { Construct } from 'constructs';
import { checkProps } from '../core/known-props';
import type { Resource } from '../core/resource';
import type * as k8s from '../k8s/types';
import { addMonitor } from './metrics';
import { renderPod } from './pod';
import { Replicated, type ReplicatedProps } from './replicated';
import { rollWithoutGaps } from './rolling';
import { withWorkloadDefaults } from './workload';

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
export class Worker extends Replicated {
  readonly deployment: Resource<k8s.Deployment>;
  /** The PodMonitor of `metrics`. */
  readonly metricsMonitor?: Resource;

  constructor(scope: Construct, id: string, props: WorkerProps) {
    const all = withWorkloadDefaults(scope, DEPLOYMENT_DEFAULTS, props);
    super(scope, id, all);
    checkProps(this, 'Worker', props, new.target !== Worker);
    this.deployment = addDeployment(this, all);
    this.metricsMonitor = addMonitor(this, all);
  }
}

/** @internal */
export const DEPLOYMENT_DEFAULTS = { revisionHistoryLimit: 3 };

/** @internal */
export function addDeployment(workload: Replicated, props: WorkerProps): Resource<k8s.Deployment> {
  const { template, hasSingleWriter } = renderPod(workload, props, workload.selector, { spread: props.spread });
  // In a rolling update, the new pod would wait forever for the volume that the old pod holds.
  const defaultStrategy: k8s.DeploymentStrategy = hasSingleWriter
    ? { type: 'Recreate' }
    : { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } };
  const deployment = workload._replicatedResource<k8s.Deployment>('Deployment', props, {
    strategy: props.strategy === undefined && !props.adopt ? defaultStrategy : (props.strategy ?? undefined),
    progressDeadlineSeconds: props.progressDeadlineSeconds ?? undefined,
    template,
  });
  if (!props.adopt) {
    deployment._role = 'deployment';
    deployment._finishes.push(rollWithoutGaps(workload, props));
  }
  return deployment;
}
