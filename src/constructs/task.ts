import type { Construct } from 'constructs';
import { PART, SYNC_HOOK, TASK_NAME } from '../assembly/annotations';
import { problem } from '../core/problems';
import type { Resource } from '../core/resource';
import { hashOf } from '../k8s/data';
import { fitName } from '../k8s/names';
import type * as k8s from '../k8s/types';
import { type JobProps, jobSpec } from './job';
import { Workload, settled } from './workload';

/** The props of a `Task`. */
export interface TaskProps extends JobProps {
  /**
   * `every-sync` is a hook, which a retry runs again: it suits migrations. `on-change` is a plain Job whose name holds a
   * hash of its spec, so it runs once for each change. Either must be safe to run twice.
   * @default 'every-sync'; with `adopt`, a plain Job under its own name
   */
  readonly run?: 'every-sync' | 'on-change' | null;
  /**
   * How often a failed pod is tried again.
   * @default 2; no limit beside `backoffLimitPerIndex`
   */
  readonly backoffLimit?: number | null;
  /**
   * Seconds after which the Job has failed. A running sync blocks newer commits, so a Task has a limit.
   * @default 1800
   */
  readonly activeDeadlineSeconds?: number | null;
}

// Leaves room for the hash, and for the index that an Indexed Job adds to its pods' host names.
const LONGEST_STEM = 48;

/** A Job that runs during a sync. What depends on it waits until it has succeeded. */
export class Task extends Workload {
  readonly job: Resource<k8s.Job>;

  constructor(scope: Construct, id: string, props: TaskProps) {
    // A limit for the whole Job would end it before any index had used up its own.
    const backoffLimit = typeof props?.backoffLimitPerIndex === 'number' ? undefined : 2;
    const all = settled(scope, { restartPolicy: 'Never', backoffLimit, activeDeadlineSeconds: 1800 }, props);
    super(scope, id, all);

    const run = all.run ?? (all.adopt ? undefined : 'every-sync');
    if (run === 'every-sync') this._requireStack("a Task without run: 'on-change'");
    else if (run && run !== 'on-change') problem(this, `run is "${run}"; write 'every-sync' or 'on-change'`);
    const annotations = run && { ...(run === 'every-sync' && SYNC_HOOK), [PART]: 'task', [TASK_NAME]: this.name };
    this.job = this._workloadResource<k8s.Job>(
      { apiVersion: 'batch/v1', kind: 'Job', metadata: { annotations }, spec: jobSpec(this, all) },
      run === 'on-change',
    );
    if (run === 'on-change') {
      this.job._finishes.push(({ metadata, spec }) => {
        metadata.name = `${fitName(String(metadata.name), LONGEST_STEM)}-${hashOf(spec, 8)}`;
      });
    }
  }
}
