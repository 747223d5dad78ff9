import type * as k8s from '../k8s/types';
import type { KeyRef, ObjectRef } from './existing';

/** A map in which `null` removes what a default put there. */
export type Removable<T> = { readonly [K in keyof T]?: T[K] | null };

/** Labels or annotations. `null` removes what a default put there. */
export type StringMap = Readonly<Record<string, string | null | undefined>>;

/** A cdk8s-plus `EnvValue`, of any version. */
export interface EnvValueLike {
  /** The variable's text. */
  readonly value?: unknown;
  /** Where its value comes from, in wire format. */
  readonly valueFrom?: unknown;
}

/** Variables, in order. As anywhere in Kubernetes, `$(NAME)` stands for an earlier one and `$$` for one dollar sign. */
export type Env = Readonly<
  Record<string, string | number | boolean | KeyRef | k8s.EnvVarSource | EnvValueLike | null | undefined>
>;

/** What a volume holds: a ConfigMap, Secret or claim, one key as a single file, or any volume in wire format. */
export type VolumeSource = ObjectRef | KeyRef | Omit<k8s.Volume, 'name'>;

/** A mount with options. It takes the other fields of a `k8s.VolumeMount` too. */
export interface Mount extends Omit<k8s.VolumeMount, 'name' | 'mountPath'> {
  /** What to mount, or the name of one of the workload's `volumes` or `storage`. */
  readonly from: VolumeSource | string;
  /**
   * The volume's name. Containers that give the same name share the volume.
   * @default the name of the object, or else made from the path
   */
  readonly name?: string;
  /**
   * The permissions of a ConfigMap's or Secret's files, in octal, such as `'0440'`.
   * @default '0644'
   */
  readonly mode?: string;
}

/** A GET of a path, with the timings of any probe. */
export interface HttpProbe extends Omit<k8s.Probe, 'exec' | 'grpc' | 'httpGet' | 'tcpSocket'> {
  /** The path to GET, such as `'/ready'`. */
  readonly path: string;
  /**
   * A port's name or number.
   * @default `http`, or else the container's first TCP port that is not for metrics
   */
  readonly port?: string | number;
}

/** A path to GET, the same with a port and timings, or any probe in wire format. */
export type Probe = string | HttpProbe | k8s.Probe;

/** The props of a workload's main container, and of each sidecar and init container. */
export interface ContainerProps {
  /** `stage.image(repository)` gives one with the stage's pin, and an `S2IBuild` its `image`. */
  readonly image: string;
  /**
   * When the node pulls the image again.
   * @default the cluster's: `Always` for `:latest`, else `IfNotPresent`
   */
  readonly imagePullPolicy?: k8s.Container['imagePullPolicy'] | null;
  /**
   * The program and its first arguments. No shell runs it.
   * @default the image's entry point
   */
  readonly command?: readonly string[] | null;
  /**
   * The program's arguments.
   * @default the image's
   */
  readonly args?: readonly string[] | null;
  /**
   * Environment variables.
   * @default none
   */
  readonly env?: Env | null;
  /**
   * ConfigMaps and Secrets whose every key becomes a variable.
   * @default none
   */
  readonly envFrom?: readonly (ObjectRef | k8s.EnvFromSource)[] | null;
  /**
   * The ports that the container listens on, by name.
   * @default none
   */
  readonly ports?: Readonly<Record<string, number | Omit<k8s.ContainerPort, 'name'> | null | undefined>> | null;
  /**
   * What is mounted, by path. A string names one of the workload's `volumes` or `storage`.
   * @default an empty folder on `/tmp`, under `strict` hardening
   */
  readonly mounts?: Readonly<Record<string, VolumeSource | Mount | string | null | undefined>> | null;
  /**
   * Requests and limits.
   * @default none
   */
  readonly resources?: {
    readonly requests?: Removable<Record<string, k8s.Quantity>> | null;
    readonly limits?: Removable<Record<string, k8s.Quantity>> | null;
    readonly claims?: k8s.ResourceRequirements['claims'] | null;
  } | null;
  /**
   * Merged over what `hardening` sets.
   * @default by `hardening`
   */
  readonly securityContext?: Removable<k8s.SecurityContext> | null;
  /**
   * Tells when the pod may get traffic, and when a rollout may go on.
   * @default for a rolling `WebApp`, once its main port takes a connection; otherwise once started
   */
  readonly readinessProbe?: Probe | null;
  /**
   * Tells when the container must be restarted.
   * @default none
   */
  readonly livenessProbe?: Probe | null;
  /**
   * Holds back the other probes while the program starts.
   * @default none
   */
  readonly startupProbe?: Probe | null;
  /**
   * Seconds that a stopping pod keeps serving, so that load balancers let go of it first. It needs `/bin/sh`;
   * for an image with no shell, set `container.lifecycle.preStop.sleep` instead.
   * @default 5 for a rolling `WebApp`, with no need for a shell; otherwise no pause
   */
  readonly drainSeconds?: number | null;
  /**
   * Any other field of the container, its `name` too. Lists of variables, ports and mounts follow those of the props.
   * @default none
   */
  readonly container?: Removable<k8s.Container> | null;
}

/** The props of a sidecar or an init container. */
export interface SidecarProps extends Omit<ContainerProps, 'image'> {
  /**
   * `stage.image(repository)` gives one with the stage's pin.
   * @default that of the default container of this name. With none, it is required
   */
  readonly image?: string;
}
