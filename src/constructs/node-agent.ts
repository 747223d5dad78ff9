import type { Construct } from 'constructs';
import { checkProps } from '../core/known-props';
import type { Resource } from '../core/resource';
import type { MetricsProps, ReplicaProps, WorkloadProps } from '../core/workload-props';
import type * as k8s from '../k8s/types';
import { addMonitor } from './metrics';
import { renderPod } from './pod';
import { requireSelector } from './replicated';
import { Workload, withWorkloadDefaults } from './workload';

/** The props of a `NodeAgent`. */
export interface NodeAgentProps
  extends WorkloadProps, MetricsProps, Pick<ReplicaProps, 'revisionHistoryLimit' | 'minReadySeconds'> {
  /**
   * How new pods replace old ones.
   * @default the cluster's: one node at a time
   */
  readonly updateStrategy?: k8s.DaemonSetUpdateStrategy | null;
}

/** A DaemonSet: one pod on each node. */
export class NodeAgent extends Workload {
  readonly daemonSet: Resource<k8s.DaemonSet>;
  /** The PodMonitor of `metrics`. */
  readonly metricsMonitor?: Resource;

  constructor(scope: Construct, id: string, props: NodeAgentProps) {
    const all = withWorkloadDefaults(scope, { revisionHistoryLimit: 3 }, props);
    super(scope, id, all);
    checkProps(this, 'NodeAgent', props, new.target !== NodeAgent);
    requireSelector(this);
    this.daemonSet = this._workloadResource<k8s.DaemonSet>({
      apiVersion: 'apps/v1',
      kind: 'DaemonSet',
      spec: {
        revisionHistoryLimit: all.revisionHistoryLimit ?? undefined,
        minReadySeconds: all.minReadySeconds ?? undefined,
        selector: { matchLabels: this.selector },
        updateStrategy: all.updateStrategy ?? undefined,
        template: renderPod(this, all, this.selector, {}).template,
      },
    });
    this.metricsMonitor = addMonitor(this, all);
  }
}
