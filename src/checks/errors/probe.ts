import type { Container, PodSpec, Probe } from '../../k8s/types';
import { atLeast } from './walk/formats';
import { REQUIRED, type RuleContext, eachContainer, errorCheck, exactlyOne, forbid, onFields, show } from './walk/rule';

const HANDLERS = ['httpGet', 'tcpSocket', 'exec', 'grpc'];

function sleepsFitGrace(spec: PodSpec, at: RuleContext): void {
  const grace = spec.terminationGracePeriodSeconds ?? 30;
  eachContainer(spec, ({ lifecycle }, path) => {
    for (const hook of ['postStart', 'preStop'] as const) {
      const seconds = lifecycle?.[hook]?.sleep?.seconds ?? 0;
      if (seconds <= grace || grace < 0) continue;
      const problem = `is ${seconds}, and the pod has ${grace} to stop; lower it, or raise terminationGracePeriodSeconds`;
      at.report(problem, ...path, 'lifecycle', hook, 'sleep', 'seconds');
    }
  });
}

function initContainers(containers: Container[], at: RuleContext): void {
  containers.forEach((container, index) => {
    if (container.restartPolicy === 'Always') return;
    for (const field of ['lifecycle', 'livenessProbe', 'readinessProbe', 'startupProbe'] as const) {
      const problem = 'is not for an init container; remove it, or make this a sidecar with restartPolicy "Always"';
      at.report(container[field] && problem, index, field);
    }
  });
}

/** Refuses a probe or lifecycle hook with no handler or two, with bad timings, or on an init container. */
export const probe = errorCheck('probe', {
  Probe: (probe: Probe) => {
    const problem = exactlyOne(...HANDLERS)(probe);
    return problem && { problem, inProps: exactlyOne('path', ...HANDLERS)(probe) || undefined };
  },
  LifecycleHandler: exactlyOne('exec', 'httpGet', 'sleep', 'tcpSocket'),
  ExecAction: ({ command }: { command?: string[] }, at) => at.report(!command?.length && REQUIRED, 'command'),
  'HTTPHeader.name': (name: string) =>
    !/^[-A-Za-z0-9]+$/.test(name) && `${show(name)} is no header name; use letters, digits and "-"`,
  ...onFields('Probe', ['failureThreshold', 'successThreshold'], atLeast(0)),
  ...onFields('Probe', ['initialDelaySeconds', 'periodSeconds', 'timeoutSeconds'], atLeast(0)),
  'Probe.terminationGracePeriodSeconds': atLeast(1),
  'SleepAction.seconds': (seconds: number, { minor }) => atLeast(minor < 33 ? 1 : 0)(seconds),
  ...onFields('Container', ['livenessProbe', 'startupProbe'], ({ successThreshold }: Probe, at) => {
    const problem = 'can be above 1 only in a readiness probe; remove it';
    at.report((successThreshold ?? 1) > 1 && problem, 'successThreshold');
  }),
  'Container.readinessProbe': (probe: Probe, at) =>
    forbid(probe, ['terminationGracePeriodSeconds'], 'is not for a readiness probe', at),
  'PodSpec.initContainers': initContainers,
  PodSpec: sleepsFitGrace,
});
