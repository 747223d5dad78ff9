import { TASK_NAME, WAITS_FOR, annotationOf, isHook } from '../../assembly/annotations';
import { mapsIn } from '../../k8s/data';
import { idFor, nameOf } from '../../k8s/manifest';
import type { BuiltInCheck } from '../check';
import { StageIndex } from './stage-index';

/** As in `kubectl wait job/migrate`, or k8s-wait-for's `job migrate`. */
const NAMED_JOB = /\bjobs?(?:\.batch|-w[er])?[/ ]+([a-z0-9][-a-z0-9.]*)/g;

/** An init container waits for a Job that comes and goes, or a Wait for one by a name that it never has. */
export const waitOnJob: BuiltInCheck = {
  id: 'wait-on-job',
  severity: 'warning',
  stage({ stage, report }) {
    const index = StageIndex.of(stage);
    const passing = new Set<string>();
    const hashed = new Map<string | undefined, string>();
    for (const job of index.ofType('Job.batch')) {
      const name = annotationOf(job, TASK_NAME) ?? nameOf(job);
      if (name !== nameOf(job)) hashed.set(idFor('Job.batch', job.metadata.namespace, name), name);
      if (isHook(job) || name !== nameOf(job) || job.spec?.ttlSecondsAfterFinished != null) {
        passing.add(idFor('', job.metadata.namespace, name));
      }
    }
    if (passing.size === 0) return;
    for (const { manifest, pods } of index.workloads) {
      const task = hashed.get(annotationOf(manifest, WAITS_FOR));
      if (task) report(manifest, `waits for Job ${task}, whose name also holds a hash; use dependsOn instead`);
      for (const { name, command, args } of mapsIn(pods.spec.initContainers)) {
        const script = [command, args].flat().filter((word) => typeof word === 'string');
        const named = [...script.join(' ').matchAll(NAMED_JOB)].map(([, job]) => job!);
        const job = named.find((candidate) => passing.has(idFor('', manifest.metadata.namespace, candidate)));
        if (!job) continue;
        report(
          manifest,
          `init container ${name} waits for Job ${job}, which may be gone when a pod starts; use dependsOn instead`,
        );
      }
    }
  },
};
