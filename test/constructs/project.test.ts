import { Project } from '../../src';
import { manifestOf, testStack } from '../../src/testing';
import { errorsOf } from '../support/stacks';

test("a Project is the stack's Namespace with its quota, limits and admins, and never a ProjectRequest", () => {
  const stack = testStack({ platform: 'openshift' });
  new Project(stack, 'team', {
    displayName: 'Team',
    description: 'Ours',
    podSecurity: 'restricted',
    quota: { pods: 0, 'requests.cpu': null },
    limits: { default: { memory: '1Gi' } },
    admins: ['dev@example.com', { kind: 'Group', name: 'ops' }, { kind: 'ServiceAccount', name: 'ci' }],
  });
  expect(stack.toJson().map(({ kind }) => kind)).toEqual(['Namespace', 'ResourceQuota', 'LimitRange', 'RoleBinding']);
  expect(manifestOf(stack, 'Namespace', 'test-test').metadata).toMatchObject({
    labels: { 'pod-security.kubernetes.io/enforce': 'restricted' },
    annotations: { 'openshift.io/display-name': 'Team', 'openshift.io/description': 'Ours' },
  });
  expect(manifestOf(stack, 'ResourceQuota', 'team').spec).toEqual({ hard: { pods: 0 } });
  expect(manifestOf(stack, 'LimitRange', 'team').spec).toEqual({
    limits: [{ type: 'Container', default: { memory: '1Gi' } }],
  });
  expect(manifestOf(stack, 'RoleBinding', 'team-admins')).toMatchObject({
    roleRef: { kind: 'ClusterRole', name: 'admin' },
    subjects: [
      { apiGroup: 'rbac.authorization.k8s.io', kind: 'User', name: 'dev@example.com' },
      { apiGroup: 'rbac.authorization.k8s.io', kind: 'Group', name: 'ops' },
      { kind: 'ServiceAccount', name: 'ci', namespace: 'test-test' },
    ],
  });
  expect(errorsOf(stack)).toEqual([]);
});
