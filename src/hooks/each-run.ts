import { HOOK_LABEL } from '../assembly/annotations';
import { cached } from '../base/data';
import { groupBy } from '../base/group-by';
import { typeOf } from '../k8s/manifest';
import { fitName } from '../k8s/names';
import type { Manifest } from '../k8s/types';
import { CRD } from '../kinds/extensions';
import { deletePoliciesOf, isHook, phasesOf } from '../model/hooks';

/** Argo CD adds up to 27 characters to the prefix and its dash, as in `3aabd73-postsync-1798798998`. */
const LONGEST_PREFIX = 35;
/** The pods of an Indexed Job add their index to that. */
const LONGEST_INDEX = '-99999'.length;
const KEEP_SECONDS = 24 * 3600;
/** As in `job/migrate`, `job-name`, `DEPENDENCY_JOBS` or a rule for `jobs`. */
const SPEAKS_OF_JOBS = /(?<![a-z])jobs?(?![a-z])/i;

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

/**
 * Does the same for the hooks of a stage that others wrote, such as a chart's. A Job keeps its name where it may be looked
 * up by it: another object of its namespace has that name in its text, and one speaks of Jobs, as a role or a script does.
 */
export function nameRunsOfOtherHooks(manifests: readonly Manifest[]): void {
  const jobs = manifests.filter(isRemadeUnderItsName);
  if (jobs.length === 0) return;
  const byNamespace = groupBy(manifests, ({ metadata }) => metadata.namespace);
  const words = new Map<Manifest, Set<string>>();
  const has = (manifest: Manifest, word: string): boolean => cached(words, manifest, () => wordsIn(manifest)).has(word);
  for (const [namespace, hooks] of groupBy(jobs, ({ metadata }) => metadata.namespace)) {
    const around = [...byNamespace.get(namespace)!, ...(byNamespace.get(undefined) ?? [])];
    const askers = around.some((one) => typeOf(one) !== CRD && SPEAKS_OF_JOBS.test(textOf(one))) ? around : [];
    const isAskedFor = (job: Manifest): boolean => askers.some((one) => one !== job && has(one, job.metadata.name!));
    hooks.filter((job) => !isAskedFor(job)).forEach(nameEachRun);
  }
}

/** Under another policy, a Job that is still there does not run again, and its writer may count on that. */
const isRemadeUnderItsName = (job: Manifest): boolean =>
  typeOf(job) === 'Job.batch' &&
  job.metadata.name !== undefined &&
  isHook(job) &&
  deletePoliciesOf(job).includes('BeforeHookCreation');

const textOf = (manifest: Manifest): string =>
  JSON.stringify({ ...manifest, kind: undefined, metadata: undefined }).replace(/\\[nt]/g, ' ');

const wordsIn = (manifest: Manifest): Set<string> =>
  new Set(typeOf(manifest) === CRD ? [] : textOf(manifest).match(/[a-z\d](?:[a-z\d.-]*[a-z\d])?/g));

/** Undoes `nameEachRun`, for `deploy`. It knows each run by its UID, and under one name a Job is easier to find. */
export function nameAllRunsAlike(manifest: Manifest): void {
  const { metadata } = manifest;
  if (metadata.name !== undefined || !metadata.labels?.[HOOK_LABEL]) return;
  metadata.name = metadata.labels[HOOK_LABEL];
  delete metadata.generateName;
}
