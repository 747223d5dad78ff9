import type { FieldChange } from '../k8s/diff';
import type { KubeObject } from '../k8s/kube-object';
import { SUSPENDED_JOB_RESOURCES_SINCE, minorOf } from '../k8s/versions';
import { TEMPLATE } from './apps';
import { type Health, conditionOf, degraded, hasCondition, healthy, progressing } from './health';
import type { Kind } from './kind';
import { RECREATE, type Update, anyOf, immutable, inSpec } from './updates';

function jobHealth(live: KubeObject): Health {
  const failure = conditionOf(live, 'Failed');
  if (failure?.status === 'True') return degraded(failure.message || failure.reason || 'failed');
  if (hasCondition(live, 'Complete')) return healthy('completed');
  if (live.spec.suspend) return { state: 'suspended', message: 'suspended' };
  const { succeeded = 0, failed = 0, active = 0, ready = 0 } = live.status ?? {};
  const parts = [ready === 0 && (active > 0 || succeeded + failed === 0) ? 'starting' : 'running'];
  if (live.spec.completions > 1) parts.push(`${succeeded}/${live.spec.completions} done`);
  if (failed > 0) parts.push(`${failed} failed`);
  return progressing(parts.join(', '));
}

const SCHEDULING = [
  ...inSpec('template.metadata.labels', 'template.metadata.annotations'),
  ...['nodeSelector', 'affinity.nodeAffinity', 'tolerations', 'schedulingGates'].map((f) => `spec.template.spec.${f}`),
];

const RESOURCES = /^spec\.template\.spec\.(?:containers|initContainers)\[[^\]]+\]\.resources(?:$|[.[])/;

function jobAllows({ path }: FieldChange, { before, after, kubernetesVersion }: Update): boolean {
  if (RESOURCES.test(path)) {
    return before.spec?.suspend === true && (minorOf(kubernetesVersion) ?? 0) >= SUSPENDED_JOB_RESOURCES_SINCE;
  }
  if (path !== 'spec.completions') return before.spec?.suspend === true && anyOf(path, SCHEDULING);
  const { completions, parallelism = 1, completionMode } = after.spec ?? {};
  // A Job made with neither field has one completion, whatever its parallelism becomes.
  const [was, wasParallel] = [before.spec?.completions, before.spec?.parallelism !== undefined];
  if (was === undefined && !wasParallel && completions === 1) return true;
  return completionMode === 'Indexed' && (completions ?? 1) === parallelism;
}

/** How a CronJob treats its pods. We assume the same of a custom kind whose pods run to an end. */
export const MAKES_JOBS = { runs: 'scheduled', goesLast: true } satisfies Partial<Kind>;

export const BATCH: Kind[] = [
  {
    type: 'Job.batch',
    template: TEMPLATE,
    runs: 'once',
    health: jobHealth,
    stallsIf: ({ spec }) => spec?.suspend === true && 'is suspended, and so never healthy',
    updateRules: [
      immutable(
        inSpec(
          ...['template', 'selector', 'completions', 'completionMode', 'backoffLimitPerIndex'],
          ...['podFailurePolicy', 'successPolicy', 'managedBy'],
        ),
        (update) => `make it a Task with run: 'on-change' or 'every-sync', ${RECREATE(update)}`,
        jobAllows,
      ),
    ],
    replaceFix: () => 'add Force=true to its sync options',
  },
  {
    type: 'CronJob.batch',
    template: ['spec', 'jobTemplate', ...TEMPLATE],
    ...MAKES_JOBS,
    unhealthyBecause: 'is degraded whenever its latest run has failed',
  },
];
