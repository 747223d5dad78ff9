import { fieldOfEach, mapsIn } from '../../base/data';
import { containersOf } from '../../k8s/pods';
import type { BuiltInCheck } from '../check';

/**
 * Finds a variable, port, pull Secret or host alias that is listed twice, which breaks later applies. The API server
 * accepts a pod with two entries of one key in these lists, but diffs and patches go by that key.
 */
export const duplicateEntry: BuiltInCheck = {
  id: 'duplicate-entry',
  severity: 'warning',
  workload(manifest, { spec }, { report }) {
    const vet = (what: string, keys: readonly unknown[], fix = 'keep one'): void => {
      if (new Set(keys).size === keys.length) return;
      const repeated = new Set(keys.filter((key, index) => key && keys.indexOf(key) < index));
      if (repeated.size === 0) return;
      const result = 'a later apply may then drop both or keep the wrong one, and a server-side apply fails';
      report(manifest, `${what} ${[...repeated].join(', ')} twice: ${result}; ${fix}`);
    };
    for (const { name, env, ports } of containersOf(spec)) {
      vet(`container ${name} sets the variable`, fieldOfEach(env, 'name'), 'keep the last, which is the one in effect');
      const numbers = mapsIn(ports).map(({ containerPort, protocol }) => `${containerPort}/${protocol ?? 'TCP'}`);
      vet(`container ${name} declares the port`, numbers);
    }
    vet('imagePullSecrets has', fieldOfEach(spec.imagePullSecrets, 'name'));
    vet('hostAliases has', fieldOfEach(spec.hostAliases, 'ip'), 'put its host names in one entry');
  },
};
