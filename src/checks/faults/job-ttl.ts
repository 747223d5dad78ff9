import { partOf } from '../../assembly/annotations';
import { isFromChart } from '../../model/helm';
import { isHook, isSkipped } from '../../model/hooks';
import type { BuiltInCheck } from '../check';
import { viaChart } from '../wording';

/** A finished Job is deleted while Argo CD still has a use for it. */
export const jobTtl: BuiltInCheck = {
  id: 'job-ttl',
  severity: 'error',
  types: ['Job.batch'],
  object(job, { stack, report }) {
    if (job.spec?.ttlSecondsAfterFinished == null || isSkipped(job)) return;
    if (isHook(job)) {
      // Argo CD 3 keeps a hook with a finalizer until it has read the result. Many charts rely on that.
      if (isFromChart(job)) return;
      report(
        job,
        'ttlSecondsAfterFinished may delete this hook before its result is read, and an Argo CD older than 3.0 then ' +
          'hangs; remove it: the next sync replaces the Job',
        'warning',
      );
    } else if (stack.application || partOf(job) === 'task') {
      report(
        job,
        `ttlSecondsAfterFinished deletes a Job that is still in git, so it is made and run again and again; remove it${viaChart(job)}`,
      );
    }
  },
};
