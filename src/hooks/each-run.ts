import { HOOK_LABEL, partOf } from '../assembly/annotations';
import { fitName } from '../k8s/names';
import type { Manifest } from '../k8s/types';
import { isHook, phasesOf } from '../model/hooks';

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
  delete metadata.name;
  metadata.generateName = `${fitName(name, LONGEST_PREFIX - (spec.completionMode === 'Indexed' ? LONGEST_INDEX : 0))}-`;
  metadata.labels = { ...metadata.labels, [HOOK_LABEL]: fitName(name) };
  spec.ttlSecondsAfterFinished ??= KEEP_SECONDS;
}

/** Undoes `nameEachRun`, for `deploy`. It knows each run by its UID, and under one name a Job is easier to find. */
export function nameAllRunsAlike(manifest: Manifest): void {
  const { metadata } = manifest;
  if (metadata.name !== undefined || !partOf(manifest) || !metadata.labels?.[HOOK_LABEL]) return;
  metadata.name = metadata.labels[HOOK_LABEL];
  delete metadata.generateName;
}
