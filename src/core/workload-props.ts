import type { IDependable } from 'constructs';
import type * as k8s from '../k8s/types';
import type { ContainerProps, Removable, SidecarProps, StringMap, VolumeSource } from './container-props';
import type { ObjectRef } from './existing';

/** The props that all our constructs take. */
export interface ComponentProps {
  /**
   * The name of the construct's objects.
   * @default the construct's id
   */
  readonly name?: string;
  /**
   * Labels for each of the construct's objects. They reach no selector and no pod.
   * @default `app.kubernetes.io/name`, and the stack's labels
   */
  readonly labels?: StringMap | null;
  /**
   * Annotations for the construct's main object.
   * @default none
   */
  readonly annotations?: StringMap | null;
  /**
   * Constructs whose workloads must be ready, and whose hooks must have passed, before this one is applied.
   * @default only what its references imply
   */
  readonly dependsOn?: readonly IDependable[] | null;
}

/** The props of a construct that can take over a live object. */
export interface AdoptableProps extends ComponentProps {
  /**
   * The namespace of the construct's objects. Argo CD creates only the stack's own.
   * @default the stack's
   */
  readonly namespace?: string;
  /**
   * Writes only what the props say, with no default, label or checksum of ours, to take over a live object as it is.
   * @default false
   */
  readonly adopt?: boolean;
}

/** The props that every workload takes. */
export interface WorkloadProps extends AdoptableProps, ContainerProps {
  /**
   * Labels for the pods, beside the selector's.
   * @default none
   */
  readonly podLabels?: StringMap | null;
  /**
   * Annotations for the pods.
   * @default none
   */
  readonly podAnnotations?: StringMap | null;
  /**
   * Any other field of the pod template's metadata, such as the `name` that a live workload may have there.
   * @default none
   */
  readonly podMetadata?: Removable<Omit<k8s.ObjectMeta, 'labels' | 'annotations'>> | null;
  /**
   * The labels by which the workload, its Service and its budget find its pods. It cannot change on a live workload.
   * @default `app.kubernetes.io/name: <name>`
   */
  readonly selector?: Readonly<Record<string, string>> | null;
  /**
   * Containers that run beside the main one, by name. In a Task or CronTask they end when it does.
   * @default none
   */
  readonly sidecars?: Readonly<Record<string, SidecarProps | null | undefined>> | null;
  /**
   * Containers that run to their end before the main one starts, by name and in order.
   * @default none
   */
  readonly initContainers?: Readonly<Record<string, SidecarProps | null | undefined>> | null;
  /**
   * Volumes by name, for `mounts` to name.
   * @default those that `mounts` imply
   */
  readonly volumes?: Readonly<Record<string, VolumeSource | null | undefined>> | null;
  /**
   * The ServiceAccount that the pods run as.
   * @default the namespace's `default`
   */
  readonly serviceAccount?: string | ObjectRef | null;
  /**
   * Secrets with registry credentials.
   * @default the ServiceAccount's
   */
  readonly imagePullSecrets?: readonly (string | ObjectRef)[] | null;
  /**
   * Merged over what `hardening` sets.
   * @default by `hardening`
   */
  readonly podSecurityContext?: Removable<k8s.PodSecurityContext> | null;
  /**
   * Labels that a node must have.
   * @default any node
   */
  readonly nodeSelector?: StringMap | null;
  /**
   * The taints that the pods put up with.
   * @default none
   */
  readonly tolerations?: readonly k8s.Toleration[] | null;
  /**
   * Which nodes and pods these pods seek or avoid. `spread` adds to it.
   * @default none
   */
  readonly affinity?: Removable<k8s.Affinity> | null;
  /**
   * Seconds that a stopping pod has, its drain included, before it is killed.
   * @default the cluster's, 30; in a rolling Deployment, 30 more than its drain
   */
  readonly terminationGracePeriodSeconds?: number | null;
  /**
   * Whether each Service becomes variables such as `LEDGER_PORT=tcp://…`, which may shadow the app's own settings.
   * @default the cluster's, true
   */
  readonly enableServiceLinks?: boolean | null;
  /**
   * Any other field of the pod. Lists of containers and volumes follow those of the props.
   * @default none
   */
  readonly pod?: Removable<k8s.PodSpec> | null;
  /**
   * `restricted` meets the Pod Security level of that name. `strict` adds a read-only root and an empty `/tmp`.
   * Neither sets a user id: the image needs a numeric user, or `podSecurityContext` a `runAsUser`.
   * @default 'strict'; 'restricted' for the image of an `S2IBuild`; 'none' with `adopt`
   */
  readonly hardening?: 'strict' | 'restricted' | 'none' | null;
  /**
   * Lets the pods reach, and be reached by, only what `use`, `expose`, `metrics` and `grant` say. They keep DNS and each
   * other. It takes a network plugin that enforces NetworkPolicies.
   * @default false
   */
  readonly isolate?: boolean | null;
}

/** Whether pods should or must keep apart, and over what. */
export type Spread = 'prefer-nodes' | 'require-nodes' | 'prefer-zones' | 'require-zones';

/** The name, labels and annotations of an object that a construct derives. */
export interface DerivedProps {
  /**
   * The object's name.
   * @default the construct's name
   */
  readonly name?: string;
  /**
   * Merged over the construct's labels.
   * @default the construct's labels
   */
  readonly labels?: StringMap | null;
  /**
   * The object's annotations.
   * @default none
   */
  readonly annotations?: StringMap | null;
}

/** A PodDisruptionBudget, with the fields of its spec. */
export interface DisruptionBudget extends DerivedProps, Omit<k8s.PodDisruptionBudgetSpec, 'selector'> {}

/** The props of a workload that runs a number of like pods. */
export interface ReplicaProps {
  /**
   * How many pods run. Under an autoscaler, how many it starts with, and no fewer than its minimum.
   * @default 1
   */
  readonly replicas?: number | null;
  /**
   * Keeps the pods on different nodes, or even across zones.
   * @default the scheduler's choice
   */
  readonly spread?: Spread | null;
  /**
   * How many pods a node drain may take at once. `true` means one.
   * @default no budget
   */
  readonly disruptionBudget?: boolean | DisruptionBudget | null;
  /**
   * How many old revisions the cluster keeps.
   * @default 3
   */
  readonly revisionHistoryLimit?: number | null;
  /**
   * Seconds that a new pod must stay ready before the rollout goes on.
   * @default the cluster's, 0
   */
  readonly minReadySeconds?: number | null;
}

/** How Prometheus scrapes a workload. `name`, `labels` and `annotations` are the monitor's. */
export interface Metrics extends DerivedProps {
  /**
   * The name or number of a container's port. A number that no container declares is added to the main one, as `metrics`.
   * Such a port is never chosen for a probe, `url` or `expose`. It joins only a `ClusterIP` Service whose ports you did
   * not write, so it reaches no load balancer.
   * @default the first port with `metrics` in its name, or else the main port
   */
  readonly port?: string | number | null;
  /**
   * The path to GET.
   * @default '/metrics'
   */
  readonly path?: string | null;
  /**
   * The time between two scrapes, such as `'30s'`.
   * @default Prometheus's own
   */
  readonly interval?: string | null;
}

/** The props of a workload that keeps running, and so can be scraped. */
export interface MetricsProps {
  /**
   * A ServiceMonitor or PodMonitor, for the Prometheus Operator. `true` takes every default.
   * @default none
   */
  readonly metrics?: boolean | Metrics | null;
}

/**
 * What a stage gives its workloads, each taking those props that it has. Container props go to the main container,
 * but no probe or drain goes to a Task or CronTask.
 */
export type WorkloadDefaults = Partial<Omit<WorkloadProps, 'name' | 'namespace' | 'adopt' | 'selector' | 'dependsOn'>> &
  ReplicaProps & {
    /**
     * Defaults for the workloads that have `metrics`. The others get no monitor.
     * @default none
     */
    readonly metrics?: Omit<Metrics, 'name'> | null;
  };
