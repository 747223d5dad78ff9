import { getKey } from '../../base/data';
import { parseQuantity } from '../../k8s/quantity';
import type { LimitRangeItem, ResourceQuotaSpec, ScopedResourceSelectorRequirement } from '../../k8s/types';
import { operandProblem } from './label';
import { CONTAINER_RESOURCES, resourceNameProblem } from './resource-name';
import { oneOf, qualifiedName } from './walk/formats';
import { type RuleContext, errorCheck, forbid, show, unique } from './walk/rule';

const COMPUTE = ['requests.cpu', 'requests.memory', 'pods', 'limits.cpu', 'limits.memory', 'cpu', 'memory'];
const COUNTS = 'pods services secrets configmaps persistentvolumeclaims replicationcontrollers resourcequotas'
  .split(' ')
  .concat('services.nodeports', 'services.loadbalancers');
const QUOTA_RESOURCES = [
  ...COMPUTE,
  ...COUNTS,
  ...['storage', 'requests.storage', 'ephemeral-storage', 'requests.ephemeral-storage', 'limits.ephemeral-storage'],
];
const BOUNDS_IN_ORDER = ['min', 'defaultRequest', 'default', 'max'] as const;

function resourceQuota({ hard, scopes, scopeSelector }: ResourceQuotaSpec, at: RuleContext): void {
  const all = [...(scopes ?? []), ...(scopeSelector?.matchExpressions ?? []).map(({ scopeName }) => scopeName)];
  for (const name in hard) {
    at.report(resourceNameProblem(name, QUOTA_RESOURCES), 'hard', name);
    if (hard[name] == null) continue;
    if (COUNTS.includes(name) && !Number.isInteger(parseQuantity(hard[name]))) {
      at.report(`is ${show(hard[name])}; write a whole number`, 'hard', name);
    }
    const wrongScope = all.find((scope) => {
      if (scope === 'VolumeAttributesClass') return name !== 'persistentvolumeclaims' && name !== 'requests.storage';
      return scope === 'BestEffort' ? name !== 'pods' : !COMPUTE.includes(name);
    });
    if (wrongScope && QUOTA_RESOURCES.includes(name)) {
      at.report(`cannot be counted in the scope ${wrongScope}; move it to another quota`, 'hard', name);
    }
  }
  const both = scopes?.find((scope) => scopes.some((other) => other === `Not${scope}`));
  at.report(both && `has ${both} and Not${both}; keep one`, 'scopes');
}

function scopeRequirement(requirement: ScopedResourceSelectorRequirement, at: RuleContext): void {
  const takesValues = requirement.scopeName === 'PriorityClass' || requirement.scopeName === 'VolumeAttributesClass';
  if (takesValues || requirement.operator === 'Exists') at.report(operandProblem(requirement), 'values');
  else at.report(oneOf('Exists')(requirement.operator), 'operator');
}

function limitRangeItem(item: LimitRangeItem, at: RuleContext): void {
  const { type } = item;
  const format = type.includes('/') ? qualifiedName : oneOf('Container', 'Pod', 'PersistentVolumeClaim');
  at.report(format(type), 'type');
  if (type === 'Pod') {
    const defaults = (['default', 'defaultRequest'] as const).filter(
      (bound) => Object.keys(item[bound] ?? {}).length > 0,
    );
    forbid(item, defaults, 'is only for the type "Container"', at);
  }
  if (type === 'PersistentVolumeClaim' && (item.min?.storage ?? item.max?.storage) == null) {
    at.report('needs min.storage or max.storage');
  }
  const resources = type === 'Container' || type === 'Pod' ? CONTAINER_RESOURCES : QUOTA_RESOURCES;
  for (const bound of [...BOUNDS_IN_ORDER, 'maxLimitRequestRatio'] as const) {
    for (const name in item[bound]) at.report(resourceNameProblem(name, resources), bound, name);
  }
  BOUNDS_IN_ORDER.forEach((bound, index) => {
    for (const [name, amount] of Object.entries(item[bound] ?? {})) {
      const lower = BOUNDS_IN_ORDER.slice(index + 1).find(
        (next) => parseQuantity(getKey(item[next], name))! < parseQuantity(amount)!,
      );
      at.report(lower && `${show(amount)} is above ${lower}; lower it`, bound, name);
    }
  });
  for (const [name, ratio] of Object.entries(item.maxLimitRequestRatio ?? {})) {
    const most = parseQuantity(getKey(item.max, name))! / parseQuantity(getKey(item.min, name))!;
    const amount = parseQuantity(ratio)!;
    if (amount < 1 || amount > most) {
      at.report(`is ${show(ratio)}; keep it between 1 and max/min`, 'maxLimitRequestRatio', name);
    }
  }
}

/** Refuses a ResourceQuota or LimitRange with an unknown resource, a wrong scope or bounds out of order. */
export const quota = errorCheck('quota', {
  ResourceQuotaSpec: resourceQuota,
  ScopedResourceSelectorRequirement: scopeRequirement,
  'LimitRangeSpec.limits': unique('type'),
  LimitRangeItem: limitRangeItem,
});
