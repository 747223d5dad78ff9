import { BUILD_CONFIG } from '../../assembly/annotations';
import { annotationOf, nameOf } from '../../k8s/manifest';
import type { BuiltInCheck } from '../check';
import { likewise } from '../wording';

/**
 * Finds a hand-written BuildConfig, where an edit starts no build. OpenShift's ConfigChange trigger fires only when a
 * BuildConfig is created.
 */
export const buildStart: BuiltInCheck = {
  id: 'build-start',
  severity: 'warning',
  stack({ stage, stack, report }) {
    if (stage.platform !== 'openshift') return;
    // A binary build gets its source from whoever starts it.
    const builds = stack.manifests.filter(({ kind, spec }) => kind === 'BuildConfig' && spec?.source?.git);
    if (builds.length === 0) return;
    const jobs = stack.manifests.filter(({ kind }) => kind === 'Job');
    const ours = new Set(jobs.map((job) => annotationOf(job, BUILD_CONFIG)));
    const [first, ...others] = builds.filter((build) => !ours.has(nameOf(build)));
    const handWritten = jobs.filter((job) => !annotationOf(job, BUILD_CONFIG));
    if (!first || handWritten.some(({ spec }) => JSON.stringify(spec ?? {}).includes('start-build'))) return;
    report(
      first,
      `an edit to it, such as a new git ref, starts no build, and no wave waits for one${likewise(others)}; ` +
        'use an S2IBuild, or run "oc start-build" after each edit',
    );
  },
};
