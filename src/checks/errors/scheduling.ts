import type { NodeSelectorRequirement, PodAffinityTerm, Toleration, TopologySpreadConstraint } from '../../k8s/types';
import { operandProblem } from './label';
import { atLeast, between, labelValue, notEmpty, qualifiedName } from './walk/formats';
import { type Problem, type RuleContext, each, errorCheck, on, onFields } from './walk/rule';

function toleration({ key, operator, value, effect, tolerationSeconds }: Toleration): Problem {
  if (!key && operator !== 'Exists') return 'has no key; add one, or write operator "Exists" to tolerate every taint';
  if (operator === 'Exists' && value) return 'has a value with operator "Exists"; remove one';
  return tolerationSeconds != null && effect !== 'NoExecute' && 'has tolerationSeconds, which needs effect "NoExecute"';
}

function nodeField({ key, operator, values }: NodeSelectorRequirement): Problem {
  const isValid = key === 'metadata.name' && operator.endsWith('In') && values?.length === 1;
  return !isValid && 'is not valid; write the key "metadata.name", with In or NotIn and one name';
}

function labelKeysNeedSelector(term: PodAffinityTerm | TopologySpreadConstraint): Problem {
  const hasKeys = term.matchLabelKeys?.length || ('mismatchLabelKeys' in term && term.mismatchLabelKeys?.length);
  return Boolean(hasKeys) && !term.labelSelector && 'has label keys without a labelSelector; add one';
}

function spreadConstraints(constraints: TopologySpreadConstraint[], at: RuleContext): void {
  const keys = constraints.map(({ topologyKey, whenUnsatisfiable }) => `${topologyKey} with ${whenUnsatisfiable}`);
  constraints.forEach(({ minDomains, whenUnsatisfiable }, index) => {
    at.report(keys.indexOf(keys[index]!) < index && `repeats ${keys[index]}; keep one`, index);
    if (minDomains != null && whenUnsatisfiable !== 'DoNotSchedule') {
      at.report('needs whenUnsatisfiable "DoNotSchedule"; remove it', index, 'minDomains');
    }
  });
}

/** Refuses a bad toleration, affinity or spread constraint. */
export const scheduling = errorCheck('scheduling', {
  Toleration: toleration,
  'Toleration.value': labelValue,
  ...on(['Toleration.key', 'PodAffinityTerm.topologyKey', 'NodeSelectorRequirement.key'], qualifiedName),
  ...onFields('PodAffinityTerm', ['matchLabelKeys', 'mismatchLabelKeys'], each(qualifiedName)),
  'TopologySpreadConstraint.matchLabelKeys': each(qualifiedName),
  ...on(['PodAffinityTerm', 'TopologySpreadConstraint'], labelKeysNeedSelector),
  ...on(['PreferredSchedulingTerm.weight', 'WeightedPodAffinityTerm.weight'], between(1, 100)),
  ...onFields('TopologySpreadConstraint', ['maxSkew', 'minDomains'], atLeast(1)),
  'PodSpec.topologySpreadConstraints': spreadConstraints,
  'NodeSelector.nodeSelectorTerms': notEmpty('add a term'),
  'NodeSelectorTerm.matchFields': each(nodeField),
  'NodeSelectorTerm.matchExpressions': (requirements: NodeSelectorRequirement[], at) =>
    requirements.forEach((requirement, index) => {
      const isRequired = at.path.includes('nodeSelectorTerms');
      const problem = isRequired && requirement.values?.map(labelValue).find(Boolean);
      at.report(operandProblem(requirement) || problem, index, 'values');
    }),
});
