import type { Construct } from 'constructs';
import { EnvStage } from '../core/env-stage';
import { removesDefaults, withDefaults } from '../core/with-defaults';
import type { MetricsProps, WorkloadProps } from '../core/workload-props';

/** The props over the stage's defaults and the class's. An adopted workload has none of those. */
export function withWorkloadDefaults<P extends WorkloadProps>(
  scope: Construct,
  defaults: Partial<NoInfer<P>>,
  props: P,
): P {
  if (props?.adopt) return props;
  const { metrics, ...general } = EnvStage._find(scope)?._props.workloadDefaults ?? {};
  // The stage says how metrics are scraped, and each workload whether it has any.
  const stage = metrics && (props as MetricsProps)?.metrics ? { ...general, metrics } : general;
  // A Job serves nothing, and a probe that was meant for servers would kill it.
  const { readinessProbe, livenessProbe, startupProbe, drainSeconds, ...forJobs } = stage;
  const all = withDefaults<P>(
    withDefaults<Partial<P>>(defaults, ('restartPolicy' in defaults ? forJobs : stage) as Partial<P>),
    props,
  );
  // The first port is the main one, so the workload's own ports go before the stage's.
  return stage.ports && props?.ports && !removesDefaults(props.ports)
    ? { ...all, ports: { ...props.ports, ...all.ports } }
    : all;
}
