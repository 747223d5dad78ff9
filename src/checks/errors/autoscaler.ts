import { parseQuantity } from '../../k8s/quantity';
import type {
  CrossVersionObjectReference,
  HorizontalPodAutoscalerSpec,
  MetricSpec,
  MetricTarget,
  Quantity,
} from '../../k8s/types';
import { atLeast, between, dnsLabel, notEmpty, pathSegment } from './walk/formats';
import { type Problem, type RuleContext, errorCheck, keepOne, on, onFields, show } from './walk/rule';

/** The source of each type of metric, and the fields of its target of which it needs one. */
const SOURCES = {
  ContainerResource: ['containerResource', 'averageUtilization', 'averageValue'],
  External: ['external', 'value', 'averageValue'],
  Object: ['object', 'value', 'averageValue'],
  Pods: ['pods', 'averageValue'],
  Resource: ['resource', 'averageUtilization', 'averageValue'],
} as const;

function metric(spec: MetricSpec, at: RuleContext): void {
  const [source, ...amounts] = SOURCES[spec.type];
  const target: MetricTarget | undefined = spec[source]?.target;
  if (!target) return at.report(`is required for the type ${show(spec.type)}; add it`, source);
  for (const [other] of Object.values(SOURCES)) {
    at.report(other !== source && spec[other] && `does not go with the type ${show(spec.type)}; remove it`, other);
  }
  const set = amounts.filter((amount) => target[amount] != null);
  if (set.length === 0) at.report(`needs ${amounts.join(' or ')}`, source, 'target');
  else if (source !== 'object') at.report(keepOne(set), source, 'target');
}

function replicas({ minReplicas, maxReplicas, metrics }: HorizontalPodAutoscalerSpec, at: RuleContext): void {
  // Behind a feature gate, a metric from outside the pods can scale to zero.
  const mayBeZero = at.minor > 34 && metrics?.some(({ type }) => type === 'Object' || type === 'External');
  const min = minReplicas ?? 1;
  at.report(atLeast(mayBeZero ? 0 : 1)(min), 'minReplicas');
  const isBelowMin = min > 1 && maxReplicas < min;
  const belowMin = `is ${maxReplicas} and the minimum is ${min}; raise the maximum, or lower the minimum`;
  at.report(isBelowMin ? belowMin : atLeast(1)(maxReplicas), 'maxReplicas');
}

function target({ apiVersion, kind }: CrossVersionObjectReference, at: RuleContext): void {
  if (kind === 'ReplicationController' || /^[^/]+\/[^/]*$/.test(apiVersion ?? '')) return;
  const found = apiVersion ? show(apiVersion) : 'missing';
  at.report(`is ${found}; write one with its group, such as "apps/v1"`, 'apiVersion');
}

const positive = (amount: Quantity): Problem => parseQuantity(amount)! <= 0 && `is ${show(amount)}; write more than 0`;

/**
 * In an autoscaler, refuses bounds out of order; a metric without its source or target; a target without its API group.
 */
export const autoscaler = errorCheck('autoscaler', {
  ...on(['HorizontalPodAutoscalerSpec', 'AutoscalingV1HorizontalPodAutoscalerSpec'], replicas),
  'HorizontalPodAutoscalerSpec.scaleTargetRef': target,
  'AutoscalingV1HorizontalPodAutoscalerSpec.scaleTargetRef': target,
  MetricSpec: metric,
  ...onFields('MetricTarget', ['value', 'averageValue'], positive),
  ...on(['MetricTarget.averageUtilization', 'HPAScalingPolicy.value'], atLeast(1)),
  'AutoscalingV1HorizontalPodAutoscalerSpec.targetCPUUtilizationPercentage': atLeast(1),
  'MetricIdentifier.name': pathSegment,
  'ContainerResourceMetricSource.container': dnsLabel,
  'HPAScalingPolicy.periodSeconds': between(1, 1800),
  'HPAScalingRules.stabilizationWindowSeconds': between(0, 3600),
  'HPAScalingRules.policies': notEmpty('add a policy, or remove it'),
});
