import { getKey, mapsIn } from '../../k8s/data';
import { titleOf } from '../../k8s/manifest';
import { isBatch } from '../../k8s/pods';
import { parseQuantity } from '../../k8s/quantity';
import type { Container, Manifest, PodSpec } from '../../k8s/types';
import type { BuiltInCheck } from '../check';
import { formatAmount } from './amounts';
import { admittedAmount, containerLimitsIn } from './container-resources';
import { containerKey, quotasIn } from './quotas';
import { mustSurge } from './rollout';
import { StageIndex } from './stage-index';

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
  readonly when: string;
}

/** What the stage puts in a namespace does not fit its quota. Only what is sure to be there is counted. */
export const quotaExceeded: BuiltInCheck = {
  id: 'quota-exceeded',
  severity: 'warning',
  stage({ stage, report }) {
    const index = StageIndex.of(stage);
    const known = new Map<string, Demand[]>();
    for (const { manifest, hard } of quotasIn(index)) {
      const { namespace } = manifest.metadata;
      const excesses = Object.entries(hard).flatMap(([key, value]) => {
        const demands = known.get(`${namespace}/${key}`) ?? demandsOn(key, namespace, index);
        known.set(`${namespace}/${key}`, demands);
        // Sums of thousandths are not exact.
        const over = demands.find(({ amount }) => amount > (parseQuantity(value) ?? Infinity) + 1e-6);
        return over ? `${key} ${value}, and the stage needs ${formatAmount(key, over.amount)}${over.when}` : [];
      });
      if (excesses.length > 0) report(manifest, `allows ${excesses.join('; ')}; raise the quota, or ask for less`);
    }
  },
};

function demandsOn(key: string, namespace: string | undefined, index: StageIndex): Demand[] {
  const name = key.replace(/^count\//, '');
  const always = (amount: number): Demand[] => [{ amount, when: '' }];
  if (name === 'pods') return podDemands(namespace, index, () => 1);
  if (name === 'persistentvolumeclaims') return always(overClaims(namespace, index, () => 1));
  if (name === 'requests.storage') {
    return always(
      overClaims(namespace, index, (claim) => parseQuantity(claim.spec?.resources?.requests?.storage) ?? 0),
    );
  }
  const type = COUNTED.get(name);
  if (type) return always(index.ofTypeIn(type, namespace).length);
  const counted = containerKey(key);
  if (!counted) return [];
  const { bound, resource } = counted;
  const ranges = containerLimitsIn(index, namespace);
  const amountOf = (container: Container): number =>
    parseQuantity(admittedAmount(container, bound, resource, ranges)) ?? 0;
  return podDemands(
    namespace,
    index,
    (spec) => parseQuantity(getKey(spec.resources?.[bound], resource)) ?? podAmount(spec, amountOf),
  );
}

/** Init containers run one at a time, beside the sidecars that started before them. */
function podAmount(spec: PodSpec, amountOf: (container: Container) => number): number {
  let sidecars = 0;
  let peak = 0;
  for (const container of mapsIn(spec.initContainers)) {
    if (container.restartPolicy === 'Always') sidecars += amountOf(container);
    else peak = Math.max(peak, sidecars + amountOf(container));
  }
  return Math.max(peak, sidecars + sum(mapsIn(spec.containers), amountOf));
}

function podDemands(namespace: string | undefined, index: StageIndex, amountOf: (spec: PodSpec) => number): Demand[] {
  let [least, most] = [0, 0];
  let extra: Demand = { amount: 0, when: '' };
  for (const { manifest, pods } of index.workloadsIn(namespace)) {
    const amount = amountOf(pods.spec);
    const { min, max } = index.replicasOf(manifest);
    const batch = isBatch(manifest);
    if (!batch) [least, most] = [least + min * amount, most + max * amount];
    // Jobs and rollouts can wait for each other, and need room for one pod to get on.
    if (amount > extra.amount && (batch || mustSurge(manifest, min))) {
      extra = { amount, when: ` while ${titleOf(manifest)} ${batch ? 'runs' : 'rolls out'}` };
    }
  }
  return [
    { amount: least, when: '' },
    { amount: least + extra.amount, when: extra.when },
    { amount: most, when: ' with its autoscalers at their maximum' },
  ];
}

function overClaims(namespace: string | undefined, index: StageIndex, amountOf: (claim: Manifest) => number): number {
  const templates = (set: Manifest): number =>
    index.replicasOf(set).max * sum(mapsIn<Manifest>(set.spec?.volumeClaimTemplates), amountOf);
  return (
    sum(index.ofTypeIn('PersistentVolumeClaim', namespace), amountOf) +
    sum(index.ofTypeIn('StatefulSet.apps', namespace), templates)
  );
}

function sum<T>(items: readonly T[], amountOf: (item: T) => number): number {
  return items.reduce((total, item) => total + amountOf(item), 0);
}
