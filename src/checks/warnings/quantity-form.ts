import { addTo } from '../../k8s/data';
import { containersOf } from '../../k8s/pods';
import type { Manifest } from '../../k8s/types';
import type { BuiltInCheck, CheckedStack } from '../check';
import { likewise } from './likewise';
import { StageIndex } from './stage-index';

/** The API server rewrites `2000m` as `2`, so git and the cluster differ as text. A habit, so one finding a stack. */
export const quantityForm: BuiltInCheck = {
  id: 'quantity-form',
  severity: 'warning',
  stage({ stage, report }) {
    const byStack = new Map<CheckedStack, { manifest: Manifest; cpu: string }[]>();
    for (const { manifest, pods, stack } of StageIndex.of(stage).workloads) {
      for (const { resources } of containersOf(pods.spec)) {
        const cpu = [resources?.requests?.cpu, resources?.limits?.cpu].find(isInThousands);
        if (!cpu) continue;
        addTo(byStack, stack, { manifest, cpu });
        break;
      }
    }
    for (const [first, ...others] of byStack.values()) {
      const { manifest, cpu } = first!;
      const cores = cpu.slice(0, -'000m'.length);
      report(
        manifest,
        `cpu "${cpu}" is stored as "${cores}", which a diff with the cluster can show as a change` +
          `${likewise(others.map((other) => other.manifest))}; write "${cores}"`,
      );
    }
  },
};

function isInThousands(amount: unknown): amount is string {
  return typeof amount === 'string' && /^\d+000m$/.test(amount);
}
