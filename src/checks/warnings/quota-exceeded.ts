import { mapsIn } from '../../base/data';
import { titleOf } from '../../k8s/manifest';
import { formatAmount, parseQuantity } from '../../k8s/quantity';
import type { Manifest, PodSpec } from '../../k8s/types';
import { BUILD_CONFIG_TYPE } from '../../kinds/openshift-builds';
import { isBatch } from '../../kinds/pods';
import { admittedPodOf, containerKey, limitsIn, hardLimitsOf, podAmount } from '../../model/admission';
import { mustSurge } from '../../model/rollout';
import { StageModel } from '../../model/stage-model';
import type { BuiltInCheck } from '../check';

const COUNTED = new Map([
  ['services', 'Service'],
  ['configmaps', 'ConfigMap'],
  ['secrets', 'Secret'],
  ['deployments.apps', 'Deployment.apps'],
  ['statefulsets.apps', 'StatefulSet.apps'],
  ['cronjobs.batch', 'CronJob.batch'],
  ['jobs.batch', 'Job.batch'],
]);

/** How much of something a namespace takes, and when. Listed from the least to the most. */
interface Demand {
  readonly amount: number;
  readonly when?: string;
}

/**
 * Finds a namespace over its quota at rest, in a rollout, Job or build, or fully scaled up. Only what is sure to be
 * there is counted, so a DaemonSet counts as one pod.
 */
export const quotaExceeded: BuiltInCheck = {
  id: 'quota-exceeded',
  severity: 'warning',
  types: ['ResourceQuota'],
  object(quota, { model, report }) {
    const excesses = Object.entries(hardLimitsOf(quota)).flatMap(([key, value]) => {
      // Sums of thousandths are not exact.
      const allowed = (parseQuantity(value) ?? Infinity) + 1e-6;
      const over = demandsOn(key, quota.metadata.namespace, model).find(({ amount }) => amount > allowed);
      return over ? `${key} ${value}, and the stage needs ${formatAmount(key, over.amount)}${over.when ?? ''}` : [];
    });
    if (excesses.length > 0) report(quota, `allows ${excesses.join('; ')}; raise the quota, or ask for less`);
  },
};

function demandsOn(key: string, namespace: string | undefined, model: StageModel): Demand[] {
  const name = key.replace(/^count\//, '');
  if (name === 'pods') return podDemands(namespace, model, () => 1);
  if (name === 'persistentvolumeclaims') return claimDemands(namespace, model, () => 1);
  if (name === 'requests.storage') {
    return claimDemands(namespace, model, ({ spec }) => parseQuantity(spec?.resources?.requests?.storage) ?? 0);
  }
  const type = COUNTED.get(name);
  if (type) return [{ amount: model.ofTypeIn(type, namespace).length }];
  const counted = containerKey(key);
  if (!counted) return [];
  const { bound, resource } = counted;
  const ranges = limitsIn(model, namespace, 'Container');
  return podDemands(namespace, model, (spec) => podAmount(spec, bound, resource, ranges));
}

function podDemands(namespace: string | undefined, model: StageModel, amountOf: (spec: PodSpec) => number): Demand[] {
  let [least, most] = [0, 0];
  let extra: Demand = { amount: 0 };
  const builds = model.ofTypeIn(BUILD_CONFIG_TYPE, namespace);
  for (const manifest of [...model.workloadsIn(namespace).map((workload) => workload.manifest), ...builds]) {
    const amount = amountOf(admittedPodOf(manifest, model)!);
    const { min, max } = model.replicasOf(manifest);
    const batch = isBatch(manifest) || builds.includes(manifest);
    if (!batch) [least, most] = [least + min * amount, most + max * amount];
    // Jobs, builds and rollouts can wait for each other, and so need room for only one more pod.
    if (amount > extra.amount && (batch || mustSurge(manifest, min))) {
      extra = { amount, when: ` while ${titleOf(manifest)} ${batch ? 'runs' : 'rolls out'}` };
    }
  }
  return [
    { amount: least },
    { amount: least + extra.amount, when: extra.when },
    { amount: most, when: ' with its autoscalers at their maximum' },
  ];
}

function claimDemands(namespace: string | undefined, model: StageModel, amountOf: (of: Manifest) => number): Demand[] {
  const ofTemplates = (set: Manifest): number =>
    model.replicasOf(set).max * sum(mapsIn<Manifest>(set.spec?.volumeClaimTemplates), amountOf);
  const ofClaims = sum(model.ofTypeIn('PersistentVolumeClaim', namespace), amountOf);
  return [{ amount: ofClaims + sum(model.ofTypeIn('StatefulSet.apps', namespace), ofTemplates) }];
}

function sum<T>(items: readonly T[], amountOf: (item: T) => number): number {
  return items.reduce((total, item) => total + amountOf(item), 0);
}
