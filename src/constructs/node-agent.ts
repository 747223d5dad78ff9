import type { Construct } from 'constructs';
import { checkProps } from '../core/known-props';
import type { Resource } from '../core/resource';
import type { MetricsProps, ReplicaProps, WorkloadProps } from '../core/workload-props';
import type * as k8s from '../k8s/types';
import { addMonitor } from './metrics';
import { requireSelector } from './replicated';
import { Workload } from './workload';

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
export class NodeAgent extends Workload<NodeAgentProps> {
  /** The DaemonSet, to patch. */
  readonly daemonSet: Resource<k8s.DaemonSet>;
  /** The PodMonitor of `metrics`. */
  readonly metricsMonitor?: Resource;

  constructor(scope: Construct, id: string, props: NodeAgentProps) {
    super(scope, id, props, { revisionHistoryLimit: 3 });
    const all = this.mergedProps;
    checkProps(this, 'NodeAgent', props, new.target !== NodeAgent);
    requireSelector(this);
    this.daemonSet = this.addPodOwner<k8s.DaemonSet>({
      apiVersion: 'apps/v1',
      kind: 'DaemonSet',
      spec: {
        revisionHistoryLimit: all.revisionHistoryLimit ?? undefined,
        minReadySeconds: all.minReadySeconds ?? undefined,
        selector: { matchLabels: this.selector },
        updateStrategy: all.updateStrategy ?? undefined,
      },
    });
    this.metricsMonitor = addMonitor(this);
  }
}
