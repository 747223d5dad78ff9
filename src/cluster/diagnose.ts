import { mapsIn } from '../base/data';
import type { KubeObject } from '../k8s/kube-object';
import { conditionOf } from '../kinds/health';
import type { Problem } from './events';

interface Ending {
  readonly exitCode: number;
  readonly reason?: string;
  readonly message?: string;
}

export interface ContainerStatus {
  readonly name: string;
  readonly image: string;
  readonly restartCount: number;
  readonly state?: { waiting?: { reason?: string; message?: string }; running?: object; terminated?: Ending };
  readonly lastState?: { terminated?: Ending };
  readonly ready?: boolean;
}

export interface Diagnosis extends Problem {
  /** Only a change to the manifest can fix it, so waiting is of no use. */
  readonly fatal?: boolean;
}

export function containerStatusesOf({ status }: KubeObject): ContainerStatus[] {
  return [
    ...mapsIn<ContainerStatus>(status?.initContainerStatuses),
    ...mapsIn<ContainerStatus>(status?.containerStatuses),
  ];
}

export function hasStarted({ state, lastState }: ContainerStatus): boolean {
  return Boolean(state?.running ?? state?.terminated ?? lastState?.terminated);
}

/** What keeps a pod from running, as far as its status says. */
export function diagnosePod(pod: KubeObject, now: number): Diagnosis[] {
  const scheduled = conditionOf(pod, 'PodScheduled');
  if (scheduled?.status === 'False' && scheduled.reason === 'Unschedulable') {
    const cause = (scheduled.message ?? '').replace(/[.,]? (no new claims to deallocate|preemption:).*$/s, '');
    // A new claim is unbound for as long as its provisioner works.
    if (/unbound immediate/.test(cause) && now - Date.parse(pod.metadata.creationTimestamp ?? '') < 30_000) return [];
    const fix = /PersistentVolumeClaim|volume/i.test(cause)
      ? 'check that the claim exists, and that its storageClassName has a provisioner or a free volume'
      : /Insufficient|Too many pods/.test(cause)
        ? 'lower resources.requests, or add a node'
        : "check the pod's nodeSelector, affinity, spread and tolerations against the nodes";
    return [{ reason: 'unschedulable', pod: pod.metadata.name, message: `no node can take the pod: ${cause}`, fix }];
  }
  return containerStatusesOf(pod).flatMap((container) => {
    const diagnosis = diagnoseContainer(container, pod.spec.restartPolicy === 'Always');
    return diagnosis ? { ...diagnosis, pod: pod.metadata.name, container: container.name } : [];
  });
}

function diagnoseContainer(container: ContainerStatus, mustStayUp: boolean): Diagnosis | undefined {
  const { name, image, state, lastState, restartCount } = container;
  const { reason, message = '' } = state?.waiting ?? {};
  switch (reason) {
    case 'InvalidImageName':
      return { reason: 'image', message: `"${image}" is not an image name`, fix: 'correct the image', fatal: true };
    case 'ErrImagePull':
    case 'ImagePullBackOff':
    case 'ErrImageNeverPull':
      return {
        reason: 'image',
        message: `the image ${image} cannot be pulled: ${message}`,
        fix: "check the image's name and tag, imagePullPolicy, and for a private registry imagePullSecrets",
      };
    case 'CreateContainerConfigError':
    case 'CreateContainerError':
      if (/failed to sync \w+ cache/.test(message)) return undefined;
      if (/runAsNonRoot|non-root/.test(message)) {
        return {
          reason: 'root',
          message: `container ${name} must not run as root: ${message.replace(/ \(pod: .*$/s, '')}`,
          fix: "give the image a numeric USER other than 0, or set podSecurityContext.runAsUser or hardening: 'none'",
          fatal: true,
        };
      }
      return {
        reason: 'config',
        message: `container ${name} cannot be created: ${message}`,
        fix: /-passed-[\da-f]{10}" not found/.test(message)
          ? 'its Task has not passed for this version: sync the whole Application, or push a fix'
          : /secret|configmap/i.test(message)
            ? 'create it, with the keys that the pod reads'
            : undefined,
      };
  }
  const ending = state?.terminated ?? (state?.waiting && lastState?.terminated);
  const loops =
    reason === 'CrashLoopBackOff' || reason === 'RunContainerError' || (restartCount > 0 && ending?.exitCode);
  if (!loops || !ending) return undefined;
  return {
    reason: 'crash-loop',
    message: `container ${name} keeps stopping: it ${describeEnding(ending)}`,
    exitCode: ending.exitCode,
    fix:
      fixFor(ending) ??
      (ending.exitCode === 0 && mustStayUp
        ? 'its command must keep running; work that ends belongs in a Task'
        : 'fix what its last lines show, and check its command and livenessProbe'),
  };
}

function describeEnding({ exitCode, reason, message }: Ending): string {
  if (reason === 'OOMKilled') return `ran out of memory (exit code ${exitCode})`;
  if (reason === 'StartError')
    return `could not start (exit code ${exitCode}): ${message?.replace(/^.*process: /s, '')}`;
  return `ended with exit code ${exitCode}`;
}

function fixFor({ reason }: Ending): string | undefined {
  if (reason === 'OOMKilled') return 'raise resources.limits.memory';
  return reason === 'StartError' ? 'check that the image has the command' : undefined;
}

/** The container that made a pod fail. Sidecars come first in a pod and are stopped last, so the last one is it. */
export function diagnoseExit(pod: KubeObject): Diagnosis | undefined {
  for (const { name, state, lastState } of containerStatusesOf(pod).reverse()) {
    const ending = state?.terminated ?? lastState?.terminated;
    if (!ending?.exitCode) continue;
    const message = `container ${name} ${describeEnding(ending)}`;
    const { exitCode } = ending;
    return { reason: 'exit', message, fix: fixFor(ending), pod: pod.metadata.name, container: name, exitCode };
  }
  return undefined;
}

/** What a warning event says of a workload or its pod that no status does. */
export function diagnoseEvent(
  { reason, message = '', count = 1, firstTimestamp }: KubeObject,
  now: number,
): Diagnosis | undefined {
  const cause: string = message.replace(/^.* is forbidden: /s, '');
  if (reason === 'FailedCreate') {
    // A new namespace gets its default account, and a new quota its status, a moment late.
    if (/serviceaccount "default" not found|status unknown for quota/.test(cause)) return undefined;
    const problem = { message: `no pod can be made: ${cause}` };
    if (/failed quota/.test(cause))
      return { ...problem, reason: 'quota', fix: 'set these in the resources of every container' };
    if (/exceeded quota/.test(cause)) {
      return { ...problem, reason: 'quota', fix: 'lower resources or replicas, or have the quota raised' };
    }
    const fix = /PodSecurity|security context constraint/.test(cause)
      ? "change the pod's hardening or securityContext to what the namespace allows"
      : /serviceaccount/.test(cause)
        ? 'create the ServiceAccount, or correct its name'
        : undefined;
    return { ...problem, reason: 'rejected', fix };
  }
  // Mounts often fail once or twice in a pod that then starts well.
  const lasting = count >= 5 || (/not found|non-existent/.test(cause) && !/"kube-api-access-/.test(cause));
  if ((reason === 'FailedMount' || reason === 'FailedAttachVolume') && lasting) {
    const fix = 'create the Secret, ConfigMap or claim that it names, or free it from the pod that holds it';
    return { reason: 'volume', message: `a volume cannot be mounted: ${cause}`, fix };
  }
  // The probes of every app fail while it starts.
  if (reason === 'Unhealthy' && now - Date.parse(firstTimestamp) > 60_000) {
    const fix = "check the probe's path and port, or give the app longer to start";
    return { reason: 'probe', message: cause.trim(), fix };
  }
  return undefined;
}
