import type { Construct } from 'constructs';
import { PART, TASK_NAME } from '../assembly/annotations';
import { hashOf } from '../base/data';
import { checkProps } from '../core/known-props';
import { fault, problem } from '../core/problems';
import type { Resource } from '../core/resource';
import { nameEachRun } from '../hooks/each-run';
import { fitName } from '../k8s/names';
import type * as k8s from '../k8s/types';
import { HELM_HOOK, HOOK, SYNC_HOOK, phasesOf } from '../model/hooks';
import { addConfigChecksum } from './config-checksum';
import { type JobProps, jobSpec } from './job';
import { Workload } from './workload';

/** The props of a `Task`. */
export interface TaskProps extends JobProps {
  /**
   * `every-sync` is a hook, which a retry runs again: it suits migrations. `on-change` is a plain Job whose name holds a
   * hash of its spec, so it runs once for each change. `post-sync` is a hook that runs once everything is healthy, routes
   * included: it suits smoke tests. Each must be safe to run twice.
   * @default 'every-sync'; with `adopt`, or as a delete hook of Helm's, a Job that is left as it is
   */
  readonly run?: 'every-sync' | 'on-change' | 'post-sync' | null;
  /**
   * How often a failed pod is tried again.
   * @default 2; 0 for `every-sync`, since Argo CD retries the sync; no limit beside `backoffLimitPerIndex`
   */
  readonly backoffLimit?: number | null;
  /**
   * Seconds after which the Job has failed. A running sync blocks newer commits, so a Task has a limit.
   * @default 1800
   */
  readonly activeDeadlineSeconds?: number | null;
}

// Leaves room for the hash, and for the index that an Indexed Job adds to its pods' host names.
const MAX_NAME_PREFIX = 48;

/**
 * A Job that runs during a sync. What depends on it waits until it has succeeded. As a hook, it has a
 * `ttlSecondsAfterFinished` of a day by default. With `adopt`, it is a plain Job under its own name.
 */
export class Task extends Workload<TaskProps> {
  /** The Job, to patch. */
  readonly job: Resource<k8s.Job>;

  constructor(scope: Construct, id: string, props: TaskProps) {
    // A default backoffLimit would fail the Job before an index reached backoffLimitPerIndex.
    const tries = (props?.run ?? 'every-sync') === 'every-sync' && !props?.annotations?.[HELM_HOOK] ? 0 : 2;
    const backoffLimit = typeof props?.backoffLimitPerIndex === 'number' ? undefined : tries;
    super(scope, id, props, { restartPolicy: 'Never', backoffLimit, activeDeadlineSeconds: 1800 });
    const all = this.mergedProps;
    checkProps(this, 'Task', props, new.target !== Task);

    const run = all.run ?? (all.adopt ? undefined : this.#defaultRun(all));
    const hook = run === 'every-sync' ? SYNC_HOOK : run === 'post-sync' && { ...SYNC_HOOK, [HOOK]: 'PostSync' };
    if (hook) this._requireStack("a Task without run: 'on-change'");
    else if (run && run !== 'on-change')
      problem(this, `run is "${run}"; write 'every-sync', 'on-change' or 'post-sync'`);
    const annotations = run && { ...hook, [PART]: 'task', [TASK_NAME]: this.name };
    this.job = this.addPodOwner<k8s.Job>({
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { annotations },
      spec: jobSpec(all),
    });
    if (run === 'every-sync' && !all.adopt) this.job._role = 'migration';
    if (hook && !all.adopt) this.job._finishes.push(nameEachRun);
    if (run === 'on-change') {
      if (!all.adopt) this.job._finishes.push(addConfigChecksum);
      this.job._finishes.push(({ metadata, spec }) => {
        metadata.name = `${fitName(String(metadata.name), MAX_NAME_PREFIX)}-${hashOf(spec, 8)}`;
      });
    }
  }

  /** @internal A Task runs once, and cannot try again until its server is there. */
  override get _waitsByDefault(): boolean {
    return true;
  }

  /** Argo CD ignores Helm's hook annotation beside its own, which would make a clean-up Job run at every sync. */
  #defaultRun({ annotations }: TaskProps): 'every-sync' | undefined {
    const written = annotations?.[HELM_HOOK];
    if (typeof written !== 'string' || annotations?.[HOOK]) return 'every-sync';
    const metadata = { annotations: { [HELM_HOOK]: written } };
    const phases = phasesOf({ apiVersion: 'batch/v1', kind: 'Job', metadata });
    if (phases.length > 0 && phases.every((phase) => phase === 'PreDelete' || phase === 'PostDelete')) return undefined;
    const result = `it runs in the Sync phase of every sync, in spite of the annotation ${HELM_HOOK}: ${written}`;
    fault(this, 'helm-hook', `${result}; replace that with run or dependsOn, or keep its meaning with adopt: true`);
    return 'every-sync';
  }
}
