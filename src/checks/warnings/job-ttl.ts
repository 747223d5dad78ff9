import { isHook, partOf } from '../../assembly/annotations';
import type { BuiltInCheck } from '../check';

/** A finished Job is deleted while Argo CD still has a use for it. */
export const jobTtl: BuiltInCheck = {
  id: 'job-ttl',
  severity: 'warning',
  types: ['Job.batch'],
  object(job, { stack, report }) {
    if (job.spec?.ttlSecondsAfterFinished == null) return;
    if (isHook(job)) {
      report(
        job,
        'ttlSecondsAfterFinished may delete this hook before its result is read, and the sync then hangs; ' +
          'remove it: the next sync replaces the Job',
      );
    } else if (stack.application || partOf(job) === 'task') {
      report(
        job,
        'ttlSecondsAfterFinished deletes a Job that is still in git, so it is made and run again and again; remove it',
      );
    }
  },
};
