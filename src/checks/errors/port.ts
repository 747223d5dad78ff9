import { nearest } from '../../base/text';
import type { Container, ContainerPort, PodSpec } from '../../k8s/types';
import { between, tooLong } from './walk/formats';
import { type Problem, type RuleContext, errorCheck, on, show, unique } from './walk/rule';

const portNumber = between(1, 65535);
const optionalNumber = (port: number): Problem => port !== 0 && portNumber(port);

function portName(name: string): Problem {
  if (/^\d+$/.test(name)) return `is the string ${show(name)}, which is read as a name; give the name a letter`;
  if (/^[a-z0-9]+(?:-[a-z0-9]+)*$/.test(name) && /[a-z]/.test(name)) return tooLong(name, 15);
  return `${show(name)} is no port name; use up to 15 of a-z, 0-9 and single dashes, with at least one letter`;
}

export function quotedNumber(port: string | number): Problem {
  if (typeof port === 'number' || !/^\d+$/.test(port)) return undefined;
  return `is the string ${show(port)}, which is read as a port's name; write ${Number(port)}, without quotes`;
}

function numberOrName(port: string | number): Problem {
  return typeof port === 'number' ? portNumber(port) : quotedNumber(port) || portName(port);
}

/** The kubelet looks a probe's port name up in its container alone, and never runs a probe that it cannot resolve. */
function probedPortsExist(container: Container, at: RuleContext): void {
  for (const probe of ['startupProbe', 'readinessProbe', 'livenessProbe'] as const) {
    const handler = container[probe]?.httpGet ? 'httpGet' : 'tcpSocket';
    const port = container[probe]?.[handler]?.port;
    if (typeof port !== 'string' || container.ports?.some(({ name }) => name === port)) continue;
    const names = (container.ports ?? []).flatMap(({ name }) => name || []);
    if (names.some(portName)) continue;
    const meant = nearest(port, names);
    const fix = meant ? `did you mean ${show(meant)}?` : 'name one of its ports so, or write the number';
    at.report(`${show(port)} is not a port of the container; ${fix}`, probe, handler, 'port');
  }
}

function hostPorts({ containers, hostNetwork }: PodSpec, at: RuleContext): void {
  let taken: Set<string> | undefined;
  containers.forEach(({ ports }, container) => {
    ports?.forEach(({ containerPort, hostPort, hostIP, protocol }: ContainerPort, index) => {
      const onHost = hostPort || (hostNetwork && containerPort);
      if (!onHost) return;
      const key = `${protocol || 'TCP'}/${hostIP ?? ''}/${onHost}`;
      const path = ['containers', container, 'ports', index, 'hostPort'];
      if (hostNetwork && onHost !== containerPort) {
        at.report(`must equal containerPort with hostNetwork; write ${containerPort}`, ...path);
      } else if (taken?.has(key)) at.report(`${onHost} is taken by another port of the pod; change one`, ...path);
      (taken ??= new Set()).add(key);
    });
  });
}

/**
 * In a port, refuses a number out of range; a bad or repeated name; `'9090'` for `9090`; a probe's port name that is
 * not there.
 */
export const port = errorCheck('port', {
  ...on(['ContainerPort.containerPort', 'ServicePort.port', 'GRPCAction.port', 'EndpointPort.port'], portNumber),
  ...on(['ContainerPort.hostPort', 'ServicePort.nodePort', 'ServiceBackendPort.number'], optionalNumber),
  ...on(['ContainerPort.name', 'ServiceBackendPort.name'], portName),
  ...on(['HTTPGetAction.port', 'TCPSocketAction.port', 'NetworkPolicyPort.port'], numberOrName),
  'NetworkPolicyPort.endPort': portNumber,
  'ServicePort.targetPort': (port: string | number) => port !== 0 && port !== '' && numberOrName(port),
  'Container.ports': unique('name'),
  Container: probedPortsExist,
  PodSpec: hostPorts,
});
