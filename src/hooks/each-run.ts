import { HOOK_LABEL, KEEP_NAME } from '../assembly/annotations';
import { annotationOf, typeOf } from '../k8s/manifest';
import { fitName } from '../k8s/names';
import type { Manifest } from '../k8s/types';
import { deletePoliciesOf, isHook, phasesOf } from '../model/hooks';
import { jobsAskedFor } from './job-lookups';

/** Argo CD adds up to 27 characters to the prefix and its dash, as in `3aabd73-postsync-1798798998`. */
const LONGEST_PREFIX = 35;
/** The pods of an Indexed Job add their index to that. */
const LONGEST_INDEX = '-99999'.length;
const KEEP_SECONDS = 24 * 3600;

/**
 * Gives each run of a hook its own Job. Argo CD reads results from a cache, and under a fixed name it can take the last
 * sync's success for this one's.
 */
export function nameEachRun(job: Manifest): void {
  const { metadata, spec } = job;
  const { name } = metadata;
  // A name that is not valid is left for the checks. Argo CD finds a delete hook again by its name.
  if (typeof name !== 'string' || !/^[a-z\d](?:[a-z\d.-]*[a-z\d])?$/.test(name) || !spec) return;
  if (!isHook(job) || phasesOf(job).some((phase) => phase.endsWith('Delete'))) return;
  if (annotationOf(job, KEEP_NAME) === 'true') return;
  delete metadata.name;
  metadata.generateName = `${fitName(name, LONGEST_PREFIX - (spec.completionMode === 'Indexed' ? LONGEST_INDEX : 0))}-`;
  metadata.labels = { ...metadata.labels, [HOOK_LABEL]: fitName(name) };
  spec.ttlSecondsAfterFinished ??= KEEP_SECONDS;
}

/** Does the same for the hooks of a stage that others wrote, such as a chart's, unless their names may be in use. */
export function nameRunsOfOtherHooks(manifests: readonly Manifest[]): void {
  const jobs = manifests.filter(isRemadeUnderItsName);
  const asked = jobsAskedFor(jobs, manifests);
  jobs.filter((job) => !asked.has(job)).forEach(nameEachRun);
}

/** Under another policy, a Job that is still there does not run again, and its writer may count on that. */
const isRemadeUnderItsName = (job: Manifest): boolean =>
  typeOf(job) === 'Job.batch' &&
  job.metadata.name !== undefined &&
  isHook(job) &&
  deletePoliciesOf(job).includes('BeforeHookCreation');

/** Undoes `nameEachRun`, for `deploy`. It knows each run by its UID, and under one name a Job is easier to find. */
export function nameAllRunsAlike(manifest: Manifest): void {
  const { metadata } = manifest;
  if (metadata.name !== undefined || !metadata.labels?.[HOOK_LABEL]) return;
  metadata.name = metadata.labels[HOOK_LABEL];
  delete metadata.generateName;
}
