import { cached } from '../../base/data';
import { titleOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import type { BuiltInCheck } from '../check';

/**
 * Finds two objects that ask cert-manager for one Secret, with different hosts. cert-manager writes a Secret for one
 * object only, so the other's hosts are served the wrong certificate.
 */
export const sharedCertificate: BuiltInCheck = {
  id: 'shared-certificate',
  severity: 'error',
  stage({ model, report }) {
    const askers = new Map<string, Map<Manifest, string[]>>();
    for (const manifest of model.having('certifies')) {
      for (const { secret, hosts } of model.kindOf(manifest).certifies!(manifest)) {
        if (typeof secret !== 'string') continue;
        const byObject = cached(
          askers,
          `Secret ${secret} of namespace ${manifest.metadata.namespace}`,
          () => new Map(),
        );
        byObject.set(manifest, [byObject.get(manifest) ?? [], hosts ?? []].flat().map(String));
      }
    }
    for (const [secret, byObject] of askers) {
      const [[first, wanted], ...others] = [...byObject] as [[Manifest, string[]], ...[Manifest, string[]][]];
      const listOfHosts = (hosts: string[]): string => [...new Set(hosts)].sort().join();
      for (const [other] of others.filter(([, hosts]) => listOfHosts(hosts) !== listOfHosts(wanted))) {
        const problem = `asks cert-manager for ${secret}, as ${titleOf(first)} does for other hosts, and only one gets it`;
        report(other, `${problem}; give each its own Secret, or let only one ask, for all hosts`);
      }
    }
  },
};
