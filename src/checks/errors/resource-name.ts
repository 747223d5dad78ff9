import { getKey } from '../../base/data';
import { nearest } from '../../base/text';
import { parseQuantity, sameQuantity } from '../../k8s/quantity';
import type { ResourceRequirements } from '../../k8s/types';
import { qualifiedName } from './walk/formats';
import { type Problem, type RuleContext, errorCheck, on, show } from './walk/rule';

export const CONTAINER_RESOURCES = ['cpu', 'memory', 'ephemeral-storage'];

/** What is wrong with the name of a resource, given the names that need no domain. */
export function resourceNameProblem(name: string, standard: readonly string[]): Problem {
  if (standard.includes(name)) return undefined;
  if (name.includes('/') || /^(?:requests\.)?hugepages-/.test(name)) return qualifiedName(name);
  const meant = nearest(name, standard);
  const fix = meant ? `did you mean ${meant}?` : `write ${standard.slice(0, 3).join(', ')} or one like example.com/gpu`;
  return `is not a resource; ${fix}`;
}

/** Devices and huge pages cannot be overcommitted, and devices cannot be split. */
function resources({ requests, limits }: ResourceRequirements, at: RuleContext): void {
  for (const [bound, amounts] of [['limits', limits] as const, ['requests', requests] as const]) {
    for (const name in amounts) {
      const amount = amounts[name];
      if (CONTAINER_RESOURCES.includes(name) || amount == null) continue;
      at.report(resourceNameProblem(name, CONTAINER_RESOURCES), bound, name);
      if (name.includes('kubernetes.io/')) continue;
      const isFraction = name.includes('/') && !Number.isInteger(parseQuantity(amount));
      at.report(isFraction && `is ${show(amount)}; write a whole number`, bound, name);
      const hasSameLimit = sameQuantity(amount, getKey(limits, name));
      at.report(!hasSameLimit && 'needs a limit of the same amount; set one', bound, name);
      const isAlone =
        name.startsWith('hugepages-') && [requests, limits].every((map) => (map?.cpu ?? map?.memory) == null);
      at.report(isAlone && 'needs cpu or memory beside it; add one', bound, name);
    }
  }
}

/** Refuses an unknown resource in a container; a device whose request is not its limit. */
export const resourceName = errorCheck('resource-name', {
  ...on(['Container.resources', 'PodSpec.resources'], resources),
  'PodSpec.overhead': (amounts: object, at) => {
    for (const name in amounts) at.report(resourceNameProblem(name, CONTAINER_RESOURCES), name);
  },
});
