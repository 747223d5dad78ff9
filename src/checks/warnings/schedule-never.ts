import { neverFires } from '../../k8s/cron';
import type { BuiltInCheck } from '../check';

/** Finds a schedule that no date matches, such as `0 0 30 2 *`. */
export const scheduleNever: BuiltInCheck = {
  id: 'schedule-never',
  severity: 'warning',
  types: ['CronJob.batch'],
  object(manifest, { report }) {
    const { schedule, suspend } = manifest.spec ?? {};
    // A suspended CronJob with an impossible date is a known way to keep a template for manual runs.
    if (typeof schedule !== 'string' || suspend || !neverFires(schedule)) return;
    report(manifest, `no date matches the schedule "${schedule}", so it never runs; correct it, or set suspend: true`);
  },
};
