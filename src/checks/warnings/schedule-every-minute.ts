import type { BuiltInCheck } from '../check';

/** Finds an hour with no minute, such as `* 3 * * *`. cdk8s's `Cron.schedule({ hour: '3' })` writes one. */
export const scheduleEveryMinute: BuiltInCheck = {
  id: 'schedule-every-minute',
  severity: 'warning',
  types: ['CronJob.batch'],
  object(manifest, { report }) {
    const schedule: unknown = manifest.spec?.schedule;
    // A range of hours, as in "* 9-17 * * *", is meant.
    const rest = typeof schedule === 'string' && /^\s*\*\s+((?:[\d,]+|\*\/\d+)(?:\s+\S+){3})\s*$/.exec(schedule)?.[1];
    if (!rest || rest.startsWith('*/1 ')) return;
    report(
      manifest,
      `the schedule "${schedule}" runs sixty times in each hour that it names; write "0 ${rest}" for once`,
    );
  },
};
