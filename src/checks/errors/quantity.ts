import { getKey } from '../../base/data';
import { nanosOf, parseQuantity } from '../../k8s/quantity';
import type { Quantity, ResourceRequirements } from '../../k8s/types';
import { type Problem, type RuleContext, errorCheck, on, onFields, show } from './walk/rule';
import { QUANTITY } from './walk/walker';

const MEBIBYTE = 2 ** 20;

function inWords(bytes: number): string {
  if (bytes >= 0.25 && bytes <= 0.256) return 'a quarter of a byte';
  if (bytes >= 0.5 && bytes <= 0.512) return 'half a byte';
  return bytes === 1 ? '1 byte' : `${bytes} bytes`;
}

function amountProblem(resource: string, value: Quantity): Problem {
  const text = String(value).trim();
  if (text.startsWith('-')) return parseQuantity(value)! < 0 && `${show(value)} is negative; write 0 or more`;
  // The server takes these, and the pod dies with errors that never mention memory.
  const wrongUnit = resource.endsWith('memory') ? /^[\d.]+m?$/ : resource.endsWith('storage') ? /^[\d.]+m$/ : undefined;
  const bytes = wrongUnit?.test(text) ? parseQuantity(value)! : 0;
  return bytes > 0 && bytes < MEBIBYTE && `${show(value)} is ${inWords(bytes)}; write "${parseFloat(text)}Mi"`;
}

function amounts(map: Record<string, Quantity | null>, at: RuleContext): void {
  for (const resource in map) at.report(map[resource] != null && amountProblem(resource, map[resource]), resource);
}

function requestsWithinLimits({ requests, limits }: ResourceRequirements, at: RuleContext): void {
  if (!requests || !limits) return;
  for (const resource in requests) {
    const request = requests[resource];
    const limit = getKey(limits, resource);
    if (request == null || limit == null || request === limit || amountProblem(resource, limit)) continue;
    if (nanosOf(request)! <= nanosOf(limit)!) continue;
    at.report(`${show(request)} is above the limit ${show(limit)}; lower it, or raise the limit`, 'requests', resource);
  }
}

/** An amount that is no quantity, is negative, has the wrong unit, or asks for more than its limit. */
export const quantity = errorCheck(QUANTITY, {
  ...on(['ResourceRequirements.requests', 'ResourceRequirements.limits', 'PodSpec.overhead'], amounts),
  ...onFields('LimitRangeItem', ['default', 'defaultRequest', 'max'], (map: Record<string, Quantity>, at) => {
    // A LimitRange may hold negative amounts.
    for (const resource in map) {
      at.report(parseQuantity(map[resource])! > 0 && amountProblem(resource, map[resource]!), resource);
    }
  }),
  ...on(['ResourceQuotaSpec.hard', 'VolumeResourceRequirements.requests', 'PersistentVolumeSpec.capacity'], amounts),
  'EmptyDirVolumeSource.sizeLimit': (size: Quantity) => amountProblem('storage', size),
  ResourceRequirements: requestsWithinLimits,
});
