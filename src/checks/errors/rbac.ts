import { RBAC } from '../../k8s/manifest';
import type { PolicyRule, RoleRef, Subject } from '../../k8s/types';
import { dnsSubdomain, oneOf } from './walk/formats';
import { REQUIRED, type Problem, type RuleContext, errorCheck, show } from './walk/rule';

function policyRule(rule: PolicyRule, at: RuleContext): Problem {
  const { verbs, apiGroups, resources, resourceNames, nonResourceURLs } = rule;
  at.report(verbs.length === 0 && 'is empty; add a verb', 'verbs');
  if (!nonResourceURLs?.length) {
    at.report(!apiGroups?.length && 'is required; write [""] for the core group', 'apiGroups');
    return at.report(!resources?.length && REQUIRED, 'resources');
  }
  if (at.manifest.kind === 'Role') return 'has nonResourceURLs, which only a ClusterRole can grant';
  const hasResources = apiGroups?.length || resources?.length || resourceNames?.length;
  return Boolean(hasResources) && 'has nonResourceURLs beside resources; make it two rules';
}

function subject({ kind, name, namespace, apiGroup }: Subject, at: RuleContext): void {
  if (kind !== 'ServiceAccount') {
    const problem = oneOf('ServiceAccount', 'User', 'Group')(kind);
    return problem ? at.report(problem, 'kind') : at.report(apiGroup && oneOf(RBAC)(apiGroup), 'apiGroup');
  }
  at.report(dnsSubdomain(name), 'name');
  at.report(apiGroup && `is ${show(apiGroup)}, and a ServiceAccount has none; remove it`, 'apiGroup');
  at.report(!namespace && at.manifest.kind === 'ClusterRoleBinding' && REQUIRED, 'namespace');
}

function roleRef({ kind }: RoleRef, at: RuleContext): void {
  const kinds = at.manifest.kind === 'RoleBinding' ? ['Role', 'ClusterRole'] : ['ClusterRole'];
  at.report(oneOf(...kinds)(kind), 'kind');
}

/**
 * In a role or binding, refuses a rule without verbs, groups or resources; a subject or role of the wrong kind or
 * group.
 */
export const rbac = errorCheck('rbac', {
  PolicyRule: policyRule,
  Subject: subject,
  RoleRef: roleRef,
  'RoleRef.apiGroup': oneOf(RBAC),
  AggregationRule: ({ clusterRoleSelectors }: { clusterRoleSelectors?: unknown[] }) =>
    !clusterRoleSelectors?.length && 'needs clusterRoleSelectors; add one',
});
