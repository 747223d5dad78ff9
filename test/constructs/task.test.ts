import { Task } from '../../src';
import { phasesOf } from '../../src/model/hooks';
import { testStack } from '../../src/testing';
import { findingsOf, image } from '../support/stacks';

test.each([
  ['post-delete', {}, ['PostDelete'], false],
  ['pre-delete, post-delete', {}, ['PreDelete', 'PostDelete'], false],
  ['pre-install,pre-upgrade', {}, ['Sync'], true],
  ['test', {}, ['Sync'], true],
  ['post-upgrade', { run: 'post-sync' }, ['PostSync'], false],
  ['pre-install', { adopt: true }, ['PreSync'], false],
])("a Task with Helm's hook %s and %j runs in %j", (hook, props, phases, warns) => {
  const stack = testStack();
  const task = new Task(stack, 'job', { image, annotations: { 'helm.sh/hook': hook }, ...props });
  expect(phasesOf(task.job.toJson())).toEqual(phases);
  expect(findingsOf(stack).some(({ check }) => check === 'helm-hook')).toBe(warns);
});

test("a Task's own delete policy replaces ours, on the Job alone and with no finding", () => {
  const stack = testStack();
  const annotations = { 'argocd.argoproj.io/hook-delete-policy': 'BeforeHookCreation,HookSucceeded' };
  const { metadata, spec } = new Task(stack, 'job', { image, annotations }).job.toJson();
  expect(metadata.annotations).toMatchObject({ ...annotations, 'argocd.argoproj.io/hook': 'Sync' });
  expect(spec.template.metadata.annotations).toBeUndefined();
  expect(findingsOf(stack)).toEqual([]);
});
