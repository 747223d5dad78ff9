import { mapsIn } from '../../base/data';
import { drainOf } from '../../k8s/pods';
import type { BuiltInCheck } from '../check';

/**
 * Finds a drain that uses up the termination grace period. The grace period runs during the pause before a stop, so a
 * pause that fills it leaves no time to shut down.
 */
export const drainPeriod: BuiltInCheck = {
  id: 'drain-period',
  severity: 'warning',
  workload(manifest, { spec }, { report }) {
    const grace = spec.terminationGracePeriodSeconds ?? 30;
    for (const container of mapsIn(spec.containers)) {
      const [{ name, lifecycle }, seconds] = [container, drainOf(container)];
      // The API server itself refuses a `sleep` action that is longer.
      if (!(seconds > 0) || (lifecycle?.preStop?.sleep ? seconds !== grace : seconds < grace)) continue;
      return report(
        manifest,
        `container ${name} drains for ${seconds} s of a grace period of ${grace} s, so it is killed before it can ` +
          `shut down; set terminationGracePeriodSeconds to ${seconds + 30}, or drain for less`,
      );
    }
  },
};
