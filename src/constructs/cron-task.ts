import type { Construct } from 'constructs';
import { checkProps } from '../core/known-props';
import type { Resource } from '../core/resource';
import type * as k8s from '../k8s/types';
import { type JobProps, jobSpec } from './job';
import { Workload } from './workload';

/** The props of a `CronTask`. */
export interface CronTaskProps extends JobProps {
  /** When it runs: five cron fields, such as `'0 2 * * *'`, or a word such as `'@daily'`. */
  readonly schedule: string;
  /**
   * The schedule's time zone, such as `'Europe/Oslo'`.
   * @default that of the cluster's controller, usually UTC
   */
  readonly timeZone?: string | null;
  /**
   * What happens when a run is due while the last one goes on.
   * @default 'Forbid'
   */
  readonly concurrencyPolicy?: k8s.CronJobSpec['concurrencyPolicy'] | null;
  /**
   * Seconds by which a run may start late before it is skipped.
   * @default no limit
   */
  readonly startingDeadlineSeconds?: number | null;
  /**
   * How many successful Jobs the cluster keeps.
   * @default the cluster's, 3
   */
  readonly successfulJobsHistoryLimit?: number | null;
  /**
   * How many failed Jobs the cluster keeps.
   * @default the cluster's, 1
   */
  readonly failedJobsHistoryLimit?: number | null;
  /**
   * Starts no new run.
   * @default false
   */
  readonly suspend?: boolean | null;
  /**
   * Seconds after which a run has failed.
   * @default a day under `Forbid`, where a run that hangs holds back all later ones; otherwise no limit
   */
  readonly activeDeadlineSeconds?: number | null;
}

const DAY_SECONDS = 24 * 3600;

/** A CronJob. */
export class CronTask extends Workload<CronTaskProps> {
  /** The CronJob, to patch. */
  readonly cronJob: Resource<k8s.CronJob>;

  constructor(scope: Construct, id: string, props: CronTaskProps) {
    super(scope, id, props, { restartPolicy: 'Never', concurrencyPolicy: 'Forbid' });
    const all = this.mergedProps;
    checkProps(this, 'CronTask', props, new.target !== CronTask);
    // Under Forbid, a run that can never end, as with a wrong image, would keep every later one from starting.
    const mustEnd = all.concurrencyPolicy === 'Forbid' && !all.adopt && all.activeDeadlineSeconds === undefined;
    const spec = {
      schedule: all.schedule,
      timeZone: all.timeZone ?? undefined,
      concurrencyPolicy: all.concurrencyPolicy ?? undefined,
      startingDeadlineSeconds: all.startingDeadlineSeconds ?? undefined,
      successfulJobsHistoryLimit: all.successfulJobsHistoryLimit ?? undefined,
      failedJobsHistoryLimit: all.failedJobsHistoryLimit ?? undefined,
      suspend: all.suspend ?? undefined,
      jobTemplate: { spec: jobSpec(mustEnd ? { ...all, activeDeadlineSeconds: DAY_SECONDS } : all) },
    };
    this.cronJob = this.addPodOwner<k8s.CronJob>({ apiVersion: 'batch/v1', kind: 'CronJob', spec });
  }
}
