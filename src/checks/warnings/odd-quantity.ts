import { mapsIn } from '../../k8s/data';
import { containersOf } from '../../k8s/pods';
import { parseQuantity } from '../../k8s/quantity';
import type { Manifest, ResourceRequirements } from '../../k8s/types';
import type { BuiltInCheck } from '../check';
import { isBytes } from './amounts';

const MEBIBYTE = 1024 ** 2;
/** Few nodes have more, and few people want fewer than this many thousandths. */
const MOST_CORES = 100;

/** A quantity is legal, and probably not what was meant. */
export const oddQuantity: BuiltInCheck = {
  id: 'odd-quantity',
  severity: 'warning',
  types: ['PersistentVolumeClaim', 'BuildConfig.build.openshift.io'],
  object(manifest, { report }) {
    for (const message of new Set(oddities(manifest.spec?.resources))) report(manifest, message);
  },
  workload(manifest, { spec }, { report }) {
    const messages: string[] = [];
    for (const { resources } of containersOf(spec)) oddities(resources, messages);
    for (const claim of mapsIn<Manifest>(manifest.spec?.volumeClaimTemplates))
      oddities(claim.spec?.resources, messages);
    if (messages.length > 0) for (const message of new Set(messages)) report(manifest, message);
  },
};

function oddities(resources: ResourceRequirements | undefined, messages: string[] = []): string[] {
  for (const amounts of [resources?.requests, resources?.limits]) {
    for (const resource in amounts) {
      const message = oddity(resource, amounts[resource]);
      if (message) messages.push(message);
    }
  }
  return messages;
}

function oddity(resource: string, value: unknown): string | undefined {
  // Nearly all quantities end here, unparsed.
  if (typeof value === 'string' && (resource === 'cpu' ? /^\d+m$/ : /^\d+[A-Z]i?$/).test(value)) return undefined;
  const amount = parseQuantity(value);
  if (amount === undefined) return undefined;
  const lead = `${resource} ${JSON.stringify(value)}`;
  if (resource === 'cpu' && /^\d+$/.test(`${value}`) && amount >= MOST_CORES) {
    return `${lead} is ${amount} whole cores; write "${amount}m" for thousandths`;
  }
  if (resource === 'cpu' && /[kMGTPE]i?$/.test(`${value}`)) {
    return `${lead} is ${amount} cores; CPU is in cores or thousandths, as in "500m"`;
  }
  if (resource === 'storage' && /^\d+$/.test(`${value}`) && amount > 0 && amount < MEBIBYTE) {
    return `${lead} is ${amount} bytes; write "${amount}Gi" or "${amount}Mi"`;
  }
  // Less than a mebibyte of memory is an error.
  if (isBytes(resource) && amount >= MEBIBYTE && !Number.isInteger(amount)) {
    return `${lead} is no whole number of bytes, and is stored in thousandths of one; write "${Math.round(amount / MEBIBYTE)}Mi"`;
  }
  return undefined;
}
