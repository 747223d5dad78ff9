import type { LabelSelectorRequirement, Namespace, ObjectMeta } from '../../k8s/types';
import { labelValue, oneOf, qualifiedName } from './walk/formats';
import { type Problem, type Rule, type RuleContext, each, errorCheck, on, show } from './walk/rule';

type Labels = Record<string, string | null>;

const labels: Rule<Labels> = (map, at) => {
  for (const key in map) at.report(keyProblem(key) || labelValue(map[key] ?? ''), key);
};

function keyProblem(key: string): Problem {
  const problem = qualifiedName(key);
  return problem && `has a bad key: ${problem}`;
}

function podSecurityProblem(key: string, value: string): Problem {
  const [, setting] = /^pod-security\.kubernetes\.io\/(.*)/.exec(key) ?? [];
  if (setting === undefined) return undefined;
  if (/^(?:enforce|audit|warn)$/.test(setting)) return oneOf('restricted', 'baseline', 'privileged')(value);
  if (!/^(?:enforce|audit|warn)-version$/.test(setting))
    return 'is no Pod Security label; write enforce, audit or warn';
  return (
    !/^(?:latest|v1\.(?:0|[1-9]\d*))$/.test(value) && `is ${show(value)}; write "latest", or a release such as "v1.34"`
  );
}

function annotations(map: NonNullable<ObjectMeta['annotations']>, at: RuleContext): void {
  for (const key in map) at.report(keyProblem(key.toLowerCase()), key);
}

/** What is wrong with the `values` that go with a selector's `operator`. */
export function operandProblem({ operator, values }: { operator: string; values?: string[] }): Problem {
  const count = values?.length ?? 0;
  if (operator === 'In' || operator === 'NotIn') return count === 0 && `needs a value for ${operator}; add one`;
  if (operator === 'Gt' || operator === 'Lt') return count !== 1 && `needs exactly one value for ${operator}`;
  return count > 0 && `has no meaning with ${operator}; remove it`;
}

/** Refuses a bad label, annotation key, selector expression or Pod Security level. */
export const label = errorCheck('label', {
  ...on(['ObjectMeta.labels', 'LabelSelector.matchLabels', 'ServiceSpec.selector', 'PodSpec.nodeSelector'], labels),
  'BuildConfigSpec.nodeSelector': labels,
  'ObjectMeta.annotations': annotations,
  Namespace: ({ metadata: { labels } }: Namespace, at) => {
    for (const key in labels) at.report(podSecurityProblem(key, labels[key] ?? ''), 'metadata', 'labels', key);
  },
  'LabelSelectorRequirement.key': qualifiedName,
  'LabelSelectorRequirement.values': each(labelValue),
  LabelSelectorRequirement: (requirement: LabelSelectorRequirement, at) =>
    at.report(operandProblem(requirement), 'values'),
});
