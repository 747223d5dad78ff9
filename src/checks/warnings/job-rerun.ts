import { isCreatedOnce, TASK_NAME } from '../../assembly/annotations';
import { annotationOf, nameOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { hasSyncOption } from '../../model/applications';
import { isFromChart } from '../../model/helm';
import { HOOK_DELETE_POLICY, deletePoliciesOf, isHook, isSkipped } from '../../model/hooks';
import type { BuiltInCheck } from '../check';
import { viaChart } from '../wording';

/** A name that ends in a hash or a version, which its author changes with the Job. */
const VERSIONED = /[-.]((?=[a-z]*\d)[a-z0-9]{6,}|v?\d+)$/;

/**
 * Finds a plain Job with a fixed name; a hook whose delete policy blocks its next run, or lets Jobs pile up. A Job
 * cannot be edited, so one that stays under its name is in the way of its next version.
 */
export const jobRerun: BuiltInCheck = {
  id: 'job-rerun',
  severity: 'warning',
  types: ['Job.batch'],
  object(job, { report }) {
    const problem = isHook(job) ? hookProblem(job) : !isSkipped(job) && plainProblem(job);
    if (problem) report(job, `${problem}${viaChart(job)}`);
  },
};

function hookProblem(job: Manifest): string | undefined {
  const policies = deletePoliciesOf(job);
  if (!job.metadata.name) {
    return policies.includes('HookSucceeded') || job.spec?.ttlSecondsAfterFinished != null
      ? undefined
      : 'gets a new name at each sync, so finished Jobs pile up; give it ttlSecondsAfterFinished, or the delete policy HookSucceeded';
  }
  const alwaysDeleted = policies.includes('HookSucceeded') && policies.includes('HookFailed');
  if (policies.includes('BeforeHookCreation') || alwaysDeleted) return undefined;
  return `can outlive its sync, and then does not run in the next; add BeforeHookCreation to ${HOOK_DELETE_POLICY}`;
}

function plainProblem(job: Manifest): string | undefined {
  const name = nameOf(job);
  const task = annotationOf(job, TASK_NAME);
  const hashed = task === undefined ? VERSIONED.test(name) : task !== name;
  // The `job-ttl` check reports a Job with a TTL.
  if (hashed || isCreatedOnce(job) || hasSyncOption(job, 'Force=true') || job.spec?.ttlSecondsAfterFinished != null)
    return undefined;
  return (
    'is a plain Job with a fixed name, so the cluster refuses any change to its pod; ' +
    `${isFromChart(job) ? 'give it' : "use a Task with run: 'on-change', or"} the sync options Force=true,Replace=true`
  );
}
