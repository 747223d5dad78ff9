import type { Construct } from 'constructs';
import type { Resource } from '../core/resource';
import type * as k8s from '../k8s/types';
import { podOf } from './pod';
import { Replicated, type ReplicatedProps } from './replicated';
import { settled } from './workload';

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

/** A Deployment that nothing calls. */
export class Worker extends Replicated {
  readonly deployment: Resource<k8s.Deployment>;

  constructor(scope: Construct, id: string, props: WorkerProps) {
    const all = settled(scope, DEPLOYMENT_DEFAULTS, props);
    super(scope, id, all);
    this.deployment = deploymentOf(this, all);
  }
}

/** @internal */
export const DEPLOYMENT_DEFAULTS = { revisionHistoryLimit: 3 };

/** @internal */
export function deploymentOf(workload: Replicated, props: WorkerProps): Resource<k8s.Deployment> {
  const { template, hasSingleWriter } = podOf(workload, props, workload.selector, { spread: props.spread });
  // A surge would wait for a disk that the old pod holds until the new one is ready.
  const safest: k8s.DeploymentStrategy = hasSingleWriter
    ? { type: 'Recreate' }
    : { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } };
  return workload._replicatedResource<k8s.Deployment>('Deployment', props, {
    strategy: props.strategy === undefined && !props.adopt ? safest : (props.strategy ?? undefined),
    progressDeadlineSeconds: props.progressDeadlineSeconds ?? undefined,
    template,
  });
}
