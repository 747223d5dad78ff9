import { mapsIn } from '../../base/data';
import { containersOf } from '../../k8s/pods';
import { isBytes, parseQuantity } from '../../k8s/quantity';
import type { Manifest, ResourceRequirements } from '../../k8s/types';
import type { BuiltInCheck } from '../check';

const MEBIBYTE = 1024 ** 2;
/** From this number up, thousandths were probably meant: few nodes have so many cores. */
const MOST_CORES = 100;

/** Finds fractional bytes, as in `1.3Gi`; a hundred cores or more; a disk of a few bytes. */
export const oddQuantity: BuiltInCheck = {
  id: 'odd-quantity',
  severity: 'warning',
  types: ['PersistentVolumeClaim', 'BuildConfig.build.openshift.io'],
  object(manifest, { report }) {
    for (const problem of oddities([manifest.spec])) {
      const size = oddity('storage', manifest.spec?.resources?.requests?.storage, 'size');
      report(manifest, { problem, inProps: size });
    }
  },
  workload(manifest, { spec }, { report }) {
    const claims = mapsIn<Manifest>(manifest.spec.volumeClaimTemplates).map((claim) => claim.spec);
    for (const message of oddities([...containersOf(spec), ...claims])) report(manifest, message);
  },
};

function oddities(owners: readonly { resources?: ResourceRequirements }[]): Set<string> {
  const amounts = mapsIn(owners).flatMap(({ resources }) => [resources?.requests, resources?.limits]);
  return new Set(mapsIn(amounts).flatMap((map) => Object.keys(map!).flatMap((key) => oddity(key, map![key]) ?? [])));
}

function oddity(resource: string, value: unknown, subject = resource): string | undefined {
  // Nearly all quantities end here, unparsed.
  if (typeof value === 'string' && (resource === 'cpu' ? /^\d+m$/ : /^\d+[A-Z]i?$/).test(value)) return undefined;
  const amount = parseQuantity(value);
  if (amount === undefined) return undefined;
  const lead = `${subject} ${JSON.stringify(value)}`;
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
