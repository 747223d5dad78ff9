// What lets a rolling Deployment replace its pods with no failed request. It is decided after all patches. Workloads
// that stop their pods first get none of it: for them, a change to the pod is an outage itself.

import type { Construct } from 'constructs';
import { SECRET_CHECKSUM } from '../assembly/annotations';
import { hashOf, mapsIn } from '../base/data';
import { EnvStage } from '../core/env-stage';
import type { Finish } from '../core/resource';
import { drainOf } from '../k8s/pods';
import type * as k8s from '../k8s/types';
import { FIELD_SINCE, minorOf } from '../k8s/versions';
import { annotatePods, podNeedsOf, podsOf, surges } from '../kinds/pods';
import { isReadyFirst } from '../order/ready-first';
import type { WebAppProps } from './web-app';
import type { WorkerProps } from './worker';

const DRAIN_SECONDS = 5;
/** Kubernetes' own grace period, which the app keeps in full after its drain. */
const SHUTDOWN_SECONDS = 30;

/** With no `kubernetesVersion`, we take the cluster to have these fields: the releases without them are out of support. */
function hasField(scope: Construct, field: string): boolean {
  return (minorOf(EnvStage._find(scope)?.kubernetesVersion) ?? Infinity) >= FIELD_SINCE[field]!;
}

/** For a WebApp: a pod gets requests only once it listens, and goes on serving while the cluster lets go of it. */
export function serveWithoutGaps(scope: Construct, props: WebAppProps, port: string | number | undefined): Finish {
  return (deployment, stage) => {
    const spec = surges(deployment, stage) ? podsOf(deployment, stage)?.spec : undefined;
    const containers = mapsIn(spec?.containers);
    const [main] = containers;
    if (!spec || !main) return;
    const listens = ({ name, containerPort, protocol = 'TCP' }: k8s.ContainerPort): boolean =>
      protocol === 'TCP' && (name === port || containerPort === port);
    const server = containers.find(({ ports }) => mapsIn(ports).some(listens));
    const isRefused = props.readinessProbe === null || props.container?.readinessProbe === null;
    if (server && !isRefused && !main.readinessProbe)
      server.readinessProbe ??= { tcpSocket: { port: port! }, periodSeconds: 2 };

    const { drainSeconds, container } = props;
    const isOwn = drainSeconds === undefined && (main.lifecycle?.preStop || container?.lifecycle === null);
    if (drainSeconds === null || isOwn || !hasField(scope, 'LifecycleHandler.sleep')) return;
    const grace =
      spec.terminationGracePeriodSeconds ??
      (props.terminationGracePeriodSeconds === null ? SHUTDOWN_SECONDS : Infinity);
    const seconds = Math.min(drainSeconds ?? DRAIN_SECONDS, Math.floor(grace / 2));
    // A sidecar, such as a proxy, must last as long as the app serves.
    for (const each of seconds > 0 ? containers : []) {
      if (!each.lifecycle?.preStop) each.lifecycle = { ...each.lifecycle, preStop: { sleep: { seconds } } };
    }
  };
}

/** For every rolling Deployment. It follows `serveWithoutGaps`. */
export function rollWithoutGaps(scope: Construct, props: WorkerProps): Finish {
  return (deployment, stage) => {
    const pods = surges(deployment, stage) ? podsOf(deployment, stage) : undefined;
    if (!pods) return;
    const drain = Math.max(0, ...mapsIn(pods.spec.containers).map((container) => drainOf(container) || 0));
    if (drain > 0 && props.terminationGracePeriodSeconds !== null)
      pods.spec.terminationGracePeriodSeconds ??= drain + SHUTDOWN_SECONDS;

    // Old and new pods that keep apart would need a spare node.
    const terms = mapsIn(pods.spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution);
    const term =
      props.spread === 'require-nodes' && terms.findLast(({ topologyKey }) => topologyKey === 'kubernetes.io/hostname');
    if (term && hasField(scope, 'PodAffinityTerm.matchLabelKeys')) term.matchLabelKeys ??= ['pod-template-hash'];
    else if (term && props.strategy === undefined && stage.replicasOf(deployment).min > 1) {
      deployment.spec.strategy = { type: 'RollingUpdate', rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } };
    }

    // No manifest has such a Secret's values, but its spec says which they are.
    const makers = stage
      .resolve(deployment, podNeedsOf(deployment, stage))
      .flatMap((need) => (need.use === 'pull' ? [] : stage.productsAt(need)));
    const specs = [...new Set(makers.map(({ maker }) => maker))]
      .filter(isReadyFirst)
      .map(({ spec }) => ({ ...spec, refreshInterval: undefined }));
    if (specs.length > 0) annotatePods(deployment, stage, SECRET_CHECKSUM, hashOf(specs, 16));
  };
}
