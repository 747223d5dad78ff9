import type { Construct } from 'constructs';
import { EnvStage } from '../core/env-stage';
import { problem } from '../core/problems';
import { type Resource, withOthers } from '../core/resource';
import type { DerivedProps, MetricsProps, ReplicaProps, WorkloadProps } from '../core/workload-props';
import type * as k8s from '../k8s/types';
import type { Draft } from './component';
import { addMonitor } from './metrics';
import { type PodOwnerManifest, Workload } from './workload';

/** A HorizontalPodAutoscaler. It takes `metrics` and `behavior` in wire format too. */
export interface Autoscale extends DerivedProps, Pick<k8s.HorizontalPodAutoscalerSpec, 'behavior' | 'metrics'> {
  /**
   * The fewest pods.
   * @default the cluster's, 1
   */
  readonly min?: number;
  /** The most pods. */
  readonly max: number;
  /**
   * The CPU use to aim at, in percent of the request.
   * @default the cluster's 80, if there is no other metric
   */
  readonly cpuPercent?: number | null;
  /**
   * The memory use to aim at, in percent of the request.
   * @default none
   */
  readonly memoryPercent?: number | null;
}

/** The props of a workload that an autoscaler can size. */
export interface ReplicatedProps extends WorkloadProps, ReplicaProps, MetricsProps {
  /**
   * Lets a HorizontalPodAutoscaler set the number of pods.
   * @default a fixed number
   */
  readonly autoscale?: Autoscale | null;
}

/** How cdk8s-plus's autoscaler sees its target. */
export interface ScalingTarget {
  /** The workload's API version. */
  readonly apiVersion: string;
  /** The workload's kind. */
  readonly kind: string;
  /** The workload's name. */
  readonly name: string;
  /** The requests and limits of its containers. */
  readonly containers: never[];
}

/**
 * A workload that runs a number of identical pods, with an autoscaler, a budget and a monitor if its props ask for them.
 * cdk8s-plus's autoscaler can target it.
 */
export abstract class Replicated<Props extends ReplicatedProps = ReplicatedProps> extends Workload<Props> {
  /** For cdk8s-plus. */
  hasAutoscaler = false;
  #autoscaler?: Resource<k8s.HorizontalPodAutoscaler>;
  #disruptionBudget?: Resource<k8s.PodDisruptionBudget>;
  #workload!: Resource<k8s.Deployment | k8s.StatefulSet>;

  constructor(scope: Construct, id: string, props: Props, defaults?: Partial<Props>) {
    super(scope, id, props, defaults);
    requireSelector(this);
  }

  /** The HorizontalPodAutoscaler of `autoscale`. */
  get autoscaler(): Resource<k8s.HorizontalPodAutoscaler> | undefined {
    return this.#autoscaler;
  }

  /** The PodDisruptionBudget of `disruptionBudget`. */
  get disruptionBudget(): Resource<k8s.PodDisruptionBudget> | undefined {
    return this.#disruptionBudget;
  }

  /** For cdk8s-plus. */
  markHasAutoscaler(): void {
    this.hasAutoscaler = true;
  }

  /** For cdk8s-plus. */
  toScalingTarget(): ScalingTarget {
    const { apiVersion, kind, name } = this.#workload;
    // cdk8s-plus asks only whether some container has a request or a limit.
    const containers = this.#workload._draft().spec.template.spec.containers.map(({ resources }) => {
      const of = (what: string): object => ({ request: resources?.requests?.[what], limit: resources?.limits?.[what] });
      return { resources: { cpu: of('cpu'), memory: of('memory') } };
    });
    return { apiVersion, kind, name, containers: containers as never[] };
  }

  /**
   * Adds the object that makes the pods, such as an Argo Rollout. Unless its spec has them, it gets a Deployment's
   * `replicas`, `selector`, `minReadySeconds` and `revisionHistoryLimit`.
   * @param template The fields that lead to the pod template. By default, the kind's own, or `['spec', 'template']`.
   */
  protected override addPodOwner<T extends k8s.Manifest = k8s.Manifest>(
    manifest: PodOwnerManifest<NoInfer<T>>,
    template?: readonly string[],
  ): Resource<T> {
    const resource = this._replicatedResource<T>(manifest, template);
    addMonitor(this);
    return resource;
  }

  /** @internal `addPodOwner` without the monitor, which may need a Service that comes later. */
  _replicatedResource<T extends k8s.Manifest>(given: object, template?: readonly string[]): Resource<T> {
    const { apiVersion, kind, metadata, spec } = given as k8s.Manifest;
    const props: ReplicatedProps = this.mergedProps;
    const { adopt, autoscale } = props;
    const fixed = props.replicas ?? undefined;
    // `replicas: 0` is kept: it is how Kubernetes stops an autoscaled workload.
    const replicas = adopt || props.replicas === null ? fixed : (fixed ?? 1);
    const resource = this._podOwner<T>(
      withOthers(
        {
          apiVersion,
          kind,
          metadata,
          spec: {
            replicas,
            revisionHistoryLimit: props.revisionHistoryLimit ?? undefined,
            minReadySeconds: props.minReadySeconds ?? undefined,
            selector: { matchLabels: this.selector },
            ...spec,
          },
        },
        given,
      ),
      template,
    );
    if (!adopt && replicas) {
      resource._finishes.push((manifest, stage) => {
        if (manifest.spec?.replicas !== replicas || !stage.scalerOf(manifest)) return;
        // A sync that removes the field drops to one pod. It can stay only where our Application ignores it.
        const { min, max } = stage.replicasOf(manifest);
        if (EnvStage._find(this)?.app._props.argoCd)
          manifest.spec.replicas = Math.max(min, Math.min(replicas, max || 1));
        else delete manifest.spec.replicas;
      });
    }

    this.#workload = resource as unknown as Resource<k8s.Deployment | k8s.StatefulSet>;
    if (autoscale) this.#autoscaler = this._resource('HorizontalPodAutoscaler', autoscalerOf(autoscale, resource));
    if (props.disruptionBudget) {
      const { name, labels, annotations, ...budget } = props.disruptionBudget === true ? {} : props.disruptionBudget;
      const limit = budget.minAvailable === undefined && budget.maxUnavailable === undefined && !adopt;
      this.#disruptionBudget = this._resource<k8s.PodDisruptionBudget>('PodDisruptionBudget', {
        apiVersion: 'policy/v1',
        kind: 'PodDisruptionBudget',
        metadata: { name, labels, annotations },
        spec: {
          ...budget,
          ...((limit || props.disruptionBudget === true) && { maxUnavailable: 1 }),
          selector: { matchLabels: this.selector },
        },
      });
    }
    return resource;
  }
}

/** @internal */
export function requireSelector(workload: Workload): void {
  if (Object.keys(workload.selector).length > 0) return;
  problem(
    workload,
    `there is no selector; give the live workload's matchLabels, like selector: { app: '${workload.name}' }`,
  );
}

function autoscalerOf(
  autoscale: Autoscale,
  { apiVersion, kind, name: target }: Omit<ScalingTarget, 'containers'>,
): Draft<k8s.HorizontalPodAutoscaler> {
  const { name, labels, annotations, min, max, cpuPercent, memoryPercent, behavior } = autoscale;
  const metrics = [
    ...Object.entries({ cpu: cpuPercent, memory: memoryPercent }).flatMap(([resource, percent]): k8s.MetricSpec[] =>
      percent === null || percent === undefined
        ? []
        : [
            {
              type: 'Resource',
              resource: { name: resource, target: { type: 'Utilization', averageUtilization: percent } },
            },
          ],
    ),
    ...(autoscale.metrics ?? []),
  ];
  return {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    metadata: { name, labels, annotations },
    spec: {
      scaleTargetRef: { apiVersion, kind, name: target },
      minReplicas: min,
      maxReplicas: max,
      metrics: metrics.length > 0 ? metrics : undefined,
      behavior,
    },
  };
}
