import { partOf } from '../../assembly/annotations';
import { isOrdinary } from '../../model/hooks';
import type { BuiltInCheck } from '../check';
import { viaChart } from '../wording';

/**
 * Finds a TTL on a plain Job, which Argo CD would make again. A hook may have one, since Argo CD keeps it until it has
 * read the result.
 */
export const jobTtl: BuiltInCheck = {
  id: 'job-ttl',
  severity: 'error',
  types: ['Job.batch'],
  object(job, { stack, report }) {
    if (job.spec?.ttlSecondsAfterFinished == null || !isOrdinary(job)) return;
    if (stack.application || partOf(job) === 'task') {
      report(
        job,
        `ttlSecondsAfterFinished deletes a Job that is still in git, so it is made and run again and again; remove it${viaChart(job)}`,
      );
    }
  },
};
