import { isPlainMap } from '../base/data';
import { problem } from '../core/problems';
import type { Resource } from '../core/resource';
import type { Metrics, MetricsProps, WorkloadProps } from '../core/workload-props';
import { NAME_LABEL, fitName } from '../k8s/names';
import type * as k8s from '../k8s/types';
import { PROMETHEUS_GROUP } from '../kinds/prometheus';
import { mainPortOf, portsOf } from './container';
import type { BuiltService } from './service';
import type { Workload } from './workload';

type Props = WorkloadProps & MetricsProps;
type NamedPort = k8s.ContainerPort & { name: string };

const DURATION = /^(?=.)(\d+y)?(\d+w)?(\d+d)?(\d+h)?(\d+m)?(\d+s)?(\d+ms)?$/;

/** @internal A ServiceMonitor where the workload's Service has the port or can take it, and else a PodMonitor. */
export function addMonitor(workload: Workload<Props>, service?: BuiltService): Resource | undefined {
  const props = workload.mergedProps;
  // `checkProps` reports any other scalar.
  if (!props.metrics || (props.metrics !== true && typeof props.metrics !== 'object')) return undefined;
  if (props.metrics !== true && !isPlainMap(props.metrics as unknown)) {
    problem(workload, 'metrics takes true or a map, as in { port: 9100 }');
    return undefined;
  }
  const metrics: Metrics = props.metrics === true ? {} : props.metrics;
  const { name, labels, annotations, interval } = metrics;
  const path = metrics.path ?? '/metrics';
  if (!String(path).startsWith('/')) problem(workload, `metrics.path is "${path}"; start it with "/"`);
  if (interval != null && !(typeof interval === 'string' && DURATION.test(interval)))
    problem(workload, `metrics.interval is ${JSON.stringify(interval)}; write a duration, like '30s'`);

  const declared = declaredPort(props, metrics.port);
  const port = declared ?? newPort(workload, props, metrics.port);
  if (!port) return undefined;
  const servicePort = service && serve(workload, service, port, !declared);
  const endpoints = [{ port: servicePort ?? port.name, path, interval }];
  const kind = servicePort ? 'ServiceMonitor' : 'PodMonitor';
  return workload._resource<k8s.Manifest>(kind, {
    apiVersion: `${PROMETHEUS_GROUP}/v1`,
    kind,
    metadata: { name, labels, annotations },
    spec: servicePort
      ? { selector: { matchLabels: { [NAME_LABEL]: fitName(workload.name) } }, endpoints }
      : { selector: { matchLabels: workload.selector }, podMetricsEndpoints: endpoints },
  });
}

/** The named ports of the main container, and then those of the sidecars. */
function namedPorts(props: Props): NamedPort[] {
  return [props, ...Object.values(props.sidecars ?? {})]
    .flatMap((container) => [...portsOf(container?.ports), ...(container?.container?.ports ?? [])])
    .filter((port): port is NamedPort => Boolean(port.name) && (port.protocol ?? 'TCP') === 'TCP');
}

function declaredPort(props: Props, wanted: Metrics['port']): NamedPort | undefined {
  const ports = namedPorts(props);
  if (wanted != null) return ports.find(({ name, containerPort }) => name === wanted || containerPort === wanted);
  return ports.find(({ name }) => name.includes('metrics')) ?? mainPortOf(ports);
}

/** Adds a number to the finished pod, so that no probe or `expose` takes it as its default. */
function newPort(workload: Workload, props: Props, wanted: Metrics['port']): NamedPort | undefined {
  const names = namedPorts(props).map(({ name }) => name);
  if (typeof wanted !== 'number') {
    const fault =
      wanted == null ? 'metrics has no port' : `metrics.port is "${wanted}", which no container of the props has`;
    problem(workload, `${fault}; give its number${names.length > 0 ? `, or one of ${names.join(', ')}` : ''}`);
    return undefined;
  }
  if (!Number.isInteger(wanted) || wanted < 1 || wanted > 65_535) {
    problem(workload, `metrics.port is ${wanted}; write a whole number from 1 to 65535`);
    return undefined;
  }
  const port = { name: names.includes('metrics') ? `metrics-${wanted}` : 'metrics', containerPort: wanted };
  workload.patchPod(({ spec }) => void (spec.containers[0].ports ??= []).push({ ...port }));
  return port;
}

/** The name under which a ServiceMonitor finds the port, if it can. A new port joins only a Service that is internal. */
function serve(workload: Workload, service: BuiltService, port: NamedPort, isNew: boolean): string | undefined {
  const { resource, ports, takesPorts } = service;
  if (resource.metadata.getLabel(NAME_LABEL) !== fitName(workload.name)) return undefined;
  const { name, containerPort } = port;
  const served = ports.find((other) => [name, containerPort].includes(other.targetPort ?? other.port));
  if (served) return served.name;
  if (!isNew || !takesPorts || ports.some((other) => other.port === containerPort)) return undefined;
  resource.patch(({ spec }) => void (spec.ports ??= []).push({ name, port: containerPort, targetPort: name }));
  return name;
}
