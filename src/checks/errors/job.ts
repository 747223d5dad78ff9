import { containersOf } from '../../k8s/pods';
import type { JobSpec, PodFailurePolicyOnExitCodesRequirement, PodFailurePolicyRule } from '../../k8s/types';
import { atLeast, between, dnsLabel, oneOf, qualifiedName } from './walk/formats';
import { type Problem, type RuleContext, errorCheck, forbid, onFields, show } from './walk/rule';

const MAX_INDEXES = 100_000;

/** The number of indexes in text such as `0,2-4`, or what is wrong with it. */
function countIndexes(text: string, completions: number): number | string {
  let count = 0;
  let last = -1;
  for (const interval of text ? text.split(',') : []) {
    const [, low, high] = /^\+?(\d+)(?:-\+?(\d+))?$/.exec(interval) ?? [];
    const [from, to] = [Number(low), Number(high ?? low)];
    if (!(from > last && (high === undefined || to > from))) {
      return `${show(text)} is not valid; write rising indexes and ranges, such as "0,2-4"`;
    }
    if (to >= completions) {
      return `${show(text)} goes beyond the last index, ${completions - 1}; lower it, or raise completions`;
    }
    count += to - from + 1;
    last = to;
  }
  return count;
}

function successPolicy({ successPolicy, completions }: JobSpec, at: RuleContext): void {
  const rules = successPolicy?.rules;
  if (!rules) return;
  at.report((rules.length < 1 || rules.length > 20) && 'needs 1 to 20 rules', 'successPolicy', 'rules');
  rules.forEach(({ succeededIndexes, succeededCount }, index) => {
    const report = (problem: Problem, ...below: string[]): void =>
      at.report(problem, 'successPolicy', 'rules', index, ...below);
    report(succeededIndexes == null && succeededCount == null && 'needs succeededIndexes or succeededCount');
    const most = succeededIndexes == null ? (completions ?? 1) : countIndexes(succeededIndexes, completions ?? 1);
    if (typeof most === 'string') report(most, 'succeededIndexes');
    else if (succeededCount != null) report(between(0, most)(succeededCount), 'succeededCount');
  });
}

function indexes(spec: JobSpec, at: RuleContext): void {
  const { completions, parallelism, backoffLimitPerIndex, maxFailedIndexes } = spec;
  if (spec.completionMode !== 'Indexed') {
    const fields = ['backoffLimitPerIndex', 'maxFailedIndexes', 'successPolicy'] as const;
    return forbid(spec, fields, 'needs completionMode "Indexed"', at);
  }
  // A Job with neither gets one completion. A CronJob's template does not.
  if (completions == null && (parallelism != null || at.type !== 'Job.batch')) {
    return at.report('is required with completionMode "Indexed"; add it', 'completions');
  }
  at.report(between(0, MAX_INDEXES)(parallelism ?? 1), 'parallelism');
  if (maxFailedIndexes != null) {
    at.report(backoffLimitPerIndex == null && 'needs backoffLimitPerIndex; add that', 'maxFailedIndexes');
    at.report(between(0, Math.min(completions ?? 1, MAX_INDEXES))(maxFailedIndexes), 'maxFailedIndexes');
  } else if (backoffLimitPerIndex != null && (completions ?? 1) > MAX_INDEXES) {
    at.report(`is required above ${MAX_INDEXES} completions; add it`, 'maxFailedIndexes');
  }
  if ((completions ?? 1) >= 0) successPolicy(spec, at);

  const { name } = at.manifest.metadata;
  const hasValidName = typeof name === 'string' && /^[a-z0-9][-.a-z0-9]{0,62}$/.test(name);
  if (at.type === 'Job.batch' && hasValidName && completions !== 0) {
    const hostname = `${name}-${(completions ?? 1) - 1}`;
    const problem = `"Indexed" gives pods host names up to ${show(hostname)}; use a name without dots that leaves them within 63 characters`;
    at.report(dnsLabel(hostname) && !dnsLabel(name.replaceAll('.', '-')) && problem, 'completionMode');
  }
}

function failurePolicy(spec: JobSpec, at: RuleContext): void {
  const { restartPolicy } = spec.template.spec;
  if (restartPolicy !== 'Never' && (spec.podFailurePolicy || restartPolicy !== 'OnFailure')) {
    const fix = spec.podFailurePolicy ? 'a podFailurePolicy needs "Never"' : 'a Job needs "Never" or "OnFailure"';
    at.report(`is ${restartPolicy ? show(restartPolicy) : 'missing'}; ${fix}`, 'template', 'spec', 'restartPolicy');
  }
  if (!spec.podFailurePolicy) return;
  if (spec.podReplacementPolicy === 'TerminatingOrFailed') {
    at.report('must be "Failed" with a podFailurePolicy', 'podReplacementPolicy');
  }
  spec.podFailurePolicy.rules?.forEach(({ action, onExitCodes }, index) => {
    const rule = ['podFailurePolicy', 'rules', index];
    const name = onExitCodes?.containerName;
    if (name != null && !containersOf(spec.template.spec).some((container) => container.name === name)) {
      at.report(`${show(name)} is not a container of the pod; name one`, ...rule, 'onExitCodes', 'containerName');
    }
    if (action === 'FailIndex' && spec.backoffLimitPerIndex == null) {
      at.report('"FailIndex" needs backoffLimitPerIndex; add that', ...rule, 'action');
    }
  });
}

function exitCodes({ operator, values }: PodFailurePolicyOnExitCodesRequirement): Problem {
  if (operator === 'In' && values.includes(0)) return 'has the code 0, which is no failure; remove it';
  const isRising = values.every((code, index) => index === 0 || code > values[index - 1]!);
  return (values.length === 0 || values.length > 255 || !isRising) && 'needs 1 to 255 values, in rising order';
}

/**
 * In a Job or CronJob, refuses a restart policy that is missing or `Always`; `succeededIndexes` beyond `completions`; a
 * bad failure policy.
 */
export const job = errorCheck('job', {
  ...onFields('JobSpec', ['activeDeadlineSeconds', 'ttlSecondsAfterFinished'], atLeast(0)),
  ...onFields('JobSpec', ['backoffLimit', 'backoffLimitPerIndex', 'completions', 'parallelism'], atLeast(0)),
  ...onFields('CronJobSpec', ['failedJobsHistoryLimit', 'successfulJobsHistoryLimit'], atLeast(0)),
  'CronJobSpec.startingDeadlineSeconds': atLeast(0),
  'JobSpec.managedBy': (name: string) =>
    !/^[a-z0-9.-]+\/\S+$/.test(name) && `is ${show(name)}; write a name such as "example.com/controller"`,
  JobSpec: (spec: JobSpec, at) => {
    indexes(spec, at);
    failurePolicy(spec, at);
  },
  PodFailurePolicyRule: ({ onExitCodes, onPodConditions }: PodFailurePolicyRule) =>
    Boolean(onExitCodes) === Boolean(onPodConditions?.length) && 'needs either onExitCodes or onPodConditions',
  PodFailurePolicyOnExitCodesRequirement: exitCodes,
  'PodFailurePolicyOnPodConditionsPattern.type': qualifiedName,
  'PodFailurePolicyOnPodConditionsPattern.status': oneOf('True', 'False', 'Unknown'),
});
