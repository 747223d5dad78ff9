import { mapsIn } from '../k8s/data';
import { typeOf } from '../k8s/manifest';
import type { KubeObject } from './kube-object';

export interface Health {
  readonly state: 'healthy' | 'progressing' | 'suspended' | 'degraded';
  readonly message: string;
}

interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
  readonly lastUpdateTime?: string;
}

const healthy = (message = 'ready'): Health => ({ state: 'healthy', message });
const progressing = (message: string): Health => ({ state: 'progressing', message });
const degraded = (message: string): Health => ({ state: 'degraded', message });
const UNSEEN = progressing('not yet seen by its controller');

export function conditionOf(object: KubeObject, type: string): Condition | undefined {
  return mapsIn<Condition>(object.status?.conditions).find((condition) => condition.type === type);
}

const holds = (object: KubeObject, type: string): boolean => conditionOf(object, type)?.status === 'True';

export function isObserved({ metadata, status }: KubeObject): boolean {
  return (status?.observedGeneration ?? 0) >= (metadata.generation ?? 1);
}

function deployment(live: KubeObject): Health {
  if (live.spec.paused) return { state: 'suspended', message: 'paused' };
  if (!isObserved(live)) return UNSEEN;
  const { replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = live.status;
  const wanted = live.spec.replicas ?? 1;
  const progress = conditionOf(live, 'Progressing');
  if (progress?.reason === 'ProgressDeadlineExceeded') {
    return degraded(`its rollout made no progress for ${live.spec.progressDeadlineSeconds ?? 600} seconds`);
  }
  if (updatedReplicas < wanted) return progressing(`${updatedReplicas}/${wanted} pods updated`);
  if (replicas > updatedReplicas) return progressing(`old pods left: ${replicas - updatedReplicas}`);
  const message = `${Math.min(availableReplicas, wanted)}/${wanted} pods available`;
  return availableReplicas < updatedReplicas ? progressing(message) : healthy(message);
}

function statefulSet(live: KubeObject): Health {
  if (!isObserved(live)) return UNSEEN;
  const { readyReplicas = 0, updatedReplicas = 0 } = live.status;
  const { replicas: wanted = 1, updateStrategy } = live.spec;
  const ready = `${readyReplicas}/${wanted} pods ready`;
  if (readyReplicas < wanted) return progressing(ready);
  if (updateStrategy?.type === 'OnDelete') {
    return healthy(updatedReplicas < wanted ? `${ready}; each is updated when you delete it` : ready);
  }
  const partition = updateStrategy?.rollingUpdate?.partition ?? 0;
  if (updatedReplicas < wanted - partition) return progressing(`${updatedReplicas}/${wanted - partition} pods updated`);
  return healthy(updatedReplicas < wanted ? `${ready}; partition ${partition} holds the rest back` : ready);
}

function daemonSet(live: KubeObject): Health {
  if (!isObserved(live)) return UNSEEN;
  if (live.spec.updateStrategy?.type === 'OnDelete') return healthy('each pod is updated when you delete it');
  const { desiredNumberScheduled: wanted = 0, updatedNumberScheduled = 0, numberAvailable = 0 } = live.status;
  if (updatedNumberScheduled < wanted) return progressing(`${updatedNumberScheduled}/${wanted} pods updated`);
  return (numberAvailable < wanted ? progressing : healthy)(`${numberAvailable}/${wanted} pods available`);
}

function replicaSet(live: KubeObject): Health {
  if (!isObserved(live)) return UNSEEN;
  const [available, wanted] = [live.status.availableReplicas ?? 0, live.spec.replicas ?? 1];
  return (available < wanted ? progressing : healthy)(`${available}/${wanted} pods available`);
}

function job(live: KubeObject): Health {
  const failure = conditionOf(live, 'Failed');
  if (failure?.status === 'True') return degraded(failure.message || failure.reason || 'failed');
  if (holds(live, 'Complete')) return healthy('completed');
  if (live.spec.suspend) return { state: 'suspended', message: 'suspended' };
  const { succeeded = 0, failed = 0, active = 0, ready = 0 } = live.status ?? {};
  const parts = [ready === 0 && (active > 0 || succeeded + failed === 0) ? 'starting' : 'running'];
  if (live.spec.completions > 1) parts.push(`${succeeded}/${live.spec.completions} done`);
  if (failed > 0) parts.push(`${failed} failed`);
  return progressing(parts.join(', '));
}

/** For a Pod and an Argo Workflow, whose phases have the same names. */
function byPhase(live: KubeObject): Health {
  const { phase = 'Pending', message } = live.status ?? {};
  if (phase === 'Succeeded') return healthy('completed');
  if (phase === 'Failed' || phase === 'Error') return degraded(message || 'failed');
  if (live.spec.restartPolicy === 'Always' && holds(live, 'Ready')) return healthy();
  return progressing(phase === 'Running' ? 'running' : 'starting');
}

function definition(live: KubeObject): Health {
  const names = conditionOf(live, 'NamesAccepted');
  if (names?.status === 'False') return degraded(names.message ?? 'its names are taken');
  return holds(live, 'Established') ? healthy() : progressing('not yet established');
}

function service({ spec, status }: KubeObject): Health {
  const pending = spec.type === 'LoadBalancer' && !status?.loadBalancer?.ingress?.length;
  return pending ? progressing('no load balancer address yet') : healthy();
}

const RULES = new Map<string, (live: KubeObject) => Health>([
  ['Deployment.apps', deployment],
  ['DeploymentConfig.apps.openshift.io', deployment],
  ['StatefulSet.apps', statefulSet],
  ['DaemonSet.apps', daemonSet],
  ['ReplicaSet.apps', replicaSet],
  ['ReplicationController', replicaSet],
  ['Job.batch', job],
  ['Pod', byPhase],
  ['Workflow.argoproj.io', byPhase],
  ['Service', service],
  ['CustomResourceDefinition.apiextensions.k8s.io', definition],
  ['APIService.apiregistration.k8s.io', (live) => (holds(live, 'Available') ? healthy() : progressing('unavailable'))],
]);

/**
 * An object's health by Argo CD's rules, or none for a kind that is never awaited. Those include Ingresses, Routes,
 * autoscalers and CronJobs, whose health may never come, and claims, for which the pods that use them stand.
 */
export function healthOf(live: KubeObject): Health | undefined {
  return RULES.get(typeOf(live))?.(live);
}

/** Whether the object runs once, to an end. */
export function runsOnce(object: KubeObject): boolean {
  const type = typeOf(object);
  if (type === 'Pod') return (object.spec?.restartPolicy ?? 'Always') !== 'Always';
  return type === 'Job.batch' || type === 'Workflow.argoproj.io';
}

export function isStillRunning(live: KubeObject): boolean {
  return runsOnce(live) && !live.metadata.deletionTimestamp && healthOf(live)?.state === 'progressing';
}
