import type {
  DaemonSetUpdateStrategy,
  DeploymentSpec,
  DeploymentStrategy,
  IntOrString,
  PodTemplateSpec,
  StatefulSetUpdateStrategy,
} from '../../k8s/types';
import { atLeast, countOrPercent } from './walk/formats';
import { type Rule, type RuleContext, errorCheck, forbid, on, onFields, show } from './walk/rule';

const isZero = (amount: IntOrString): boolean => amount === 0 || /^0+%$/.test(String(amount));

const shareOfPods: Rule<IntOrString> = (amount, { manifest }) =>
  manifest.spec.updateStrategy?.type !== 'OnDelete' && countOrPercent(100)(amount);

function longRunningPods({ spec }: PodTemplateSpec, at: RuleContext): void {
  if (spec.restartPolicy && spec.restartPolicy !== 'Always') {
    at.report(`is ${show(spec.restartPolicy)}; remove it, or run the pod as a Job`, 'spec', 'restartPolicy');
  }
  if (spec.activeDeadlineSeconds != null) at.report('is only for Jobs; remove it', 'spec', 'activeDeadlineSeconds');
}

function deploymentStrategy(strategy: DeploymentStrategy, at: RuleContext): void {
  if (strategy.type === 'Recreate') return forbid(strategy, ['rollingUpdate'], 'does not go with "Recreate"', at);
  const { maxSurge, maxUnavailable } = strategy.rollingUpdate ?? {};
  if (isZero(maxSurge ?? 1) && isZero(maxUnavailable ?? 1)) {
    at.report('has 0 for both maxSurge and maxUnavailable, so no pod could be replaced; raise one', 'rollingUpdate');
  }
}

function daemonSetStrategy({ type, rollingUpdate }: DaemonSetUpdateStrategy, at: RuleContext): void {
  if (type === 'OnDelete' || isZero(rollingUpdate?.maxSurge ?? 0) !== isZero(rollingUpdate?.maxUnavailable ?? 1))
    return;
  at.report('needs exactly one of maxSurge [0] and maxUnavailable [1] above 0; set the other to 0', 'rollingUpdate');
}

/**
 * In a Deployment, StatefulSet or DaemonSet, refuses negative replicas; a strategy that could replace no pod; a Job's
 * settings on a long-running pod.
 */
export const rollout = errorCheck('rollout', {
  ...onFields('DeploymentSpec', ['minReadySeconds', 'replicas', 'revisionHistoryLimit'], atLeast(0)),
  ...onFields('DaemonSetSpec', ['minReadySeconds', 'revisionHistoryLimit'], atLeast(0)),
  ...onFields('StatefulSetSpec', ['minReadySeconds', 'replicas'], atLeast(0)),
  ...on(['ReplicaSetSpec.replicas', 'ReplicationControllerSpec.replicas'], atLeast(0)),
  ...on(['RollingUpdateStatefulSetStrategy.partition', 'StatefulSetOrdinals.start'], atLeast(0)),
  ...onFields('RollingUpdateDaemonSet', ['maxUnavailable', 'maxSurge'], shareOfPods),
  'RollingUpdateDeployment.maxUnavailable': shareOfPods,
  'RollingUpdateDeployment.maxSurge': countOrPercent(Infinity),
  ...on(['DeploymentSpec.template', 'StatefulSetSpec.template'], longRunningPods),
  ...on(['DaemonSetSpec.template', 'ReplicaSetSpec.template'], longRunningPods),
  DeploymentStrategy: deploymentStrategy,
  DaemonSetUpdateStrategy: daemonSetStrategy,
  StatefulSetUpdateStrategy: (strategy: StatefulSetUpdateStrategy, at) =>
    strategy.type === 'OnDelete' && forbid(strategy, ['rollingUpdate'], 'does not go with "OnDelete"', at),
  DeploymentSpec: ({ progressDeadlineSeconds, minReadySeconds }: DeploymentSpec, at) => {
    const [deadline, ready] = [progressDeadlineSeconds ?? 600, Math.max(minReadySeconds ?? 0, 0)];
    if (deadline > ready) return;
    at.report(`is ${deadline}; set it above minReadySeconds, which is ${ready}`, 'progressDeadlineSeconds');
  },
});
