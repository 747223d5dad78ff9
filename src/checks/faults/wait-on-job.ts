import { TASK_NAME, WAITS_FOR, lastingNameOf } from '../../assembly/annotations';
import { mapsIn } from '../../base/data';
import { annotationOf, idFor, nameOf } from '../../k8s/manifest';
import { isHook } from '../../model/hooks';
import { isFromChart } from '../../model/helm';
import type { BuiltInCheck } from '../check';

/** As in `kubectl wait job/migrate`, or k8s-wait-for's `job migrate`. */
const NAMED_JOB = /\bjobs?(?:\.batch|-w[er])?[/ ]+([a-z0-9][-a-z0-9.]*)/g;

/**
 * Finds a Wait or an init container that names a Task's Job, whose name gains a suffix. If another Job may only be
 * gone, it is a warning.
 */
export const waitOnJob: BuiltInCheck = {
  id: 'wait-on-job',
  severity: 'error',
  stage({ model, report }) {
    const transient = new Set<string>();
    const hashed = new Map<string | undefined, string>();
    for (const job of model.ofType('Job.batch')) {
      const name = annotationOf(job, TASK_NAME) ?? lastingNameOf(job);
      const id = idFor('Job.batch', job.metadata.namespace, name);
      if (name !== nameOf(job)) hashed.set(id, name);
      if (isHook(job) || name !== nameOf(job) || job.spec?.ttlSecondsAfterFinished != null) transient.add(id);
    }
    for (const { manifest, pods } of model.workloads) {
      const task = hashed.get(annotationOf(manifest, WAITS_FOR));
      if (task) report(manifest, `waits for Job ${task}, whose name gains a suffix; use dependsOn instead`);
      for (const { name, command, args } of mapsIn(pods.spec.initContainers)) {
        const script = [command, args].flat().join(' ');
        const named = [...script.matchAll(NAMED_JOB)].map(([, job]) => job!);
        const job = named.find((candidate) =>
          transient.has(idFor('Job.batch', manifest.metadata.namespace, candidate)),
        );
        if (!job) continue;
        const fix = isFromChart(manifest)
          ? 'have the chart keep that Job, or patch the init container out'
          : 'use dependsOn instead';
        const isRenamed = hashed.has(idFor('Job.batch', manifest.metadata.namespace, job));
        const fact = isRenamed ? 'whose name gains a suffix' : 'which may be gone when a pod starts';
        report(
          manifest,
          `init container ${name} waits for Job ${job}, ${fact}; ${fix}`,
          isRenamed ? undefined : 'warning',
        );
      }
    }
  },
};
