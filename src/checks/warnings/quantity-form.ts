import { containersOf } from '../../k8s/pods';
import type { Manifest } from '../../k8s/types';
import { podsOf } from '../../kinds/pods';
import { isFromChart } from '../../model/helm';
import type { BuiltInCheck } from '../check';
import { likewise } from '../wording';

/** The API server rewrites `2000m` as `2`, so git and the cluster differ as text. It is reported once for a stack. */
export const quantityForm: BuiltInCheck = {
  id: 'quantity-form',
  severity: 'warning',
  stack({ stack, report }) {
    const [first, ...others] = stack.manifests.filter((manifest) => cpuInThousands(manifest) && !isFromChart(manifest));
    if (!first) return;
    const cpu = cpuInThousands(first)!;
    const cores = cpu.slice(0, -'000m'.length);
    const problem = `cpu "${cpu}" is stored as "${cores}", which a diff with the cluster can show as a change`;
    report(first, `${problem}${likewise(others)}; write "${cores}"`);
  },
};

function cpuInThousands(manifest: Manifest): string | undefined {
  const pods = podsOf(manifest);
  return (pods ? containersOf(pods.spec) : [])
    .flatMap(({ resources }) => [resources?.requests?.cpu, resources?.limits?.cpu])
    .find((cpu): cpu is string => typeof cpu === 'string' && /^\d+000m$/.test(cpu));
}
