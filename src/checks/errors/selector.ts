import { getKey } from '../../base/data';
import type { JobSpec, LabelSelector, PodTemplateSpec } from '../../k8s/types';
import { labelValue, qualifiedName } from './walk/formats';
import { type Problem, type RuleContext, errorCheck, on, show } from './walk/rule';

export interface Controller {
  readonly selector: LabelSelector;
  readonly template?: PodTemplateSpec;
}

export function selectsOwnPods({ selector, template }: Controller, at: RuleContext): void {
  const labels = template?.metadata?.labels ?? {};
  const wanted = Object.entries(selector.matchLabels ?? {});
  if (wanted.length === 0 && !selector.matchExpressions?.length && at.type !== 'Job.batch') {
    return at.report("is empty; give it matchLabels that are among the pods' labels", 'selector');
  }
  const isMalformed = ([key, value]: [string, string]): Problem => qualifiedName(key) || labelValue(value ?? '');
  for (const [key, value] of wanted) {
    const actual = getKey(labels, key);
    if (actual !== undefined && (actual ?? '') === (value ?? '')) continue;
    // A label that is not well formed has a finding already.
    if ([...wanted, ...Object.entries(labels)].some(isMalformed)) return;
    const found = actual == null ? 'lack that label' : `have ${show(actual)}`;
    at.report(`wants ${key}=${value ?? ''}, and the template's pods ${found}; make the two agree`, 'selector');
  }
  for (const { key, operator, values } of selector.matchExpressions ?? []) {
    const actual = getKey(labels, key);
    const holds = actual !== undefined && (operator.endsWith('In') ? (values ?? []).includes(actual ?? '') : true);
    if (holds !== (operator === 'In' || operator === 'Exists') && (values?.length || !operator.endsWith('In'))) {
      at.report(`wants "${key} ${operator}", which the template's pods do not meet; make the two agree`, 'selector');
    }
  }
}

/** Refuses a workload's selector that is empty, or does not match its own pods. */
export const selector = errorCheck('selector', {
  ...on(['DeploymentSpec', 'StatefulSetSpec', 'DaemonSetSpec', 'ReplicaSetSpec'], selectsOwnPods),
  JobSpec: ({ selector, manualSelector, template }: JobSpec, at) => {
    if (at.type === 'CronJob.batch') {
      if (selector || manualSelector)
        at.report('is set by the CronJob; remove it', selector ? 'selector' : 'manualSelector');
    } else if (selector) selectsOwnPods({ selector, template }, at);
    else if (manualSelector) at.report('is required with manualSelector; add it', 'selector');
  },
});
