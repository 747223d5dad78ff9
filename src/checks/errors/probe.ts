import type { Container, PodSpec, Probe } from '../../k8s/types';
import { atLeast } from './walk/formats';
import { type Place, type RuleCheck, exactlyOne, forbid, on, show } from './walk/rule';

function sleepsFitGrace({ containers, initContainers, terminationGracePeriodSeconds }: PodSpec, at: Place): void {
  const grace = terminationGracePeriodSeconds ?? 30;
  const check = (list: string) => (container: Container, index: number) => {
    for (const hook of ['postStart', 'preStop'] as const) {
      const seconds = container.lifecycle?.[hook]?.sleep?.seconds ?? 0;
      if (seconds <= grace || grace < 0) continue;
      const problem = `is ${seconds}, and the pod has ${grace} to stop; lower it, or raise terminationGracePeriodSeconds`;
      at.report(problem, list, index, 'lifecycle', hook, 'sleep', 'seconds');
    }
  };
  containers.forEach(check('containers'));
  initContainers?.forEach(check('initContainers'));
}

function initContainers(containers: Container[], at: Place): void {
  containers.forEach((container, index) => {
    if (container.restartPolicy === 'Always') return;
    for (const field of ['lifecycle', 'livenessProbe', 'readinessProbe', 'startupProbe'] as const) {
      const problem = 'is not for an init container; remove it, or make this a sidecar with restartPolicy "Always"';
      at.report(container[field] && problem, index, field);
    }
  });
}

/** A probe or lifecycle hook that the kubelet could not run. */
export const probe: RuleCheck = {
  id: 'probe',
  rules: {
    Probe: exactlyOne('httpGet', 'tcpSocket', 'exec', 'grpc'),
    LifecycleHandler: exactlyOne('exec', 'httpGet', 'sleep', 'tcpSocket'),
    ExecAction: ({ command }: { command?: string[] }, at) =>
      at.report(!command?.length && 'is required; add it', 'command'),
    'HTTPHeader.name': (name: string) =>
      !/^[-A-Za-z0-9]+$/.test(name) && `${show(name)} is no header name; use letters, digits and "-"`,
    ...on(
      [
        'Probe.failureThreshold',
        'Probe.initialDelaySeconds',
        'Probe.periodSeconds',
        'Probe.successThreshold',
        'Probe.timeoutSeconds',
      ],
      atLeast(0),
    ),
    'Probe.terminationGracePeriodSeconds': atLeast(1),
    'SleepAction.seconds': (seconds: number, { minor }) => atLeast(minor < 33 ? 1 : 0)(seconds),
    ...on(['Container.livenessProbe', 'Container.startupProbe'], ({ successThreshold }: Probe, at) =>
      at.report(
        (successThreshold ?? 1) > 1 && 'can be above 1 only in a readiness probe; remove it',
        'successThreshold',
      ),
    ),
    'Container.readinessProbe': (probe: Probe, at) =>
      forbid(probe, ['terminationGracePeriodSeconds'], 'is not for a readiness probe', at),
    'PodSpec.initContainers': initContainers,
    PodSpec: sleepsFitGrace,
  },
};
