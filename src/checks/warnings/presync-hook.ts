import { podsOf } from '../../kinds/pods';
import { isFromChart } from '../../model/helm';
import { phasesOf } from '../../model/hooks';
import { bindingsOf } from '../../model/run-time';
import type { BuiltInCheck } from '../check';

/**
 * Finds a PreSync hook in a stack that depends on another, since it runs before that wait. A chart's hook that has RBAC
 * rights is left out, since it prepares the chart's own objects.
 */
export const presyncHook: BuiltInCheck = {
  id: 'presync-hook',
  severity: 'warning',
  stack({ model, stack, report }) {
    if (stack.dependsOn.length === 0) return;
    for (const hook of stack.manifests) {
      if (!phasesOf(hook).includes('PreSync') || !podsOf(hook, model)) continue;
      // A chart's hook with rights prepares the chart's own objects, such as a webhook's certificate.
      if (isFromChart(hook) && bindingsOf(hook, model).length > 0) continue;
      const fix = isFromChart(hook)
        ? 'if it needs what is there, patch it into a Sync hook on which the workloads depend, and otherwise suppress this'
        : 'make it a Sync hook or a Task, on which the workloads depend';
      report(hook, `as a PreSync hook it runs before this stack waits for ${stack.dependsOn.join(' and ')}; ${fix}`);
    }
  },
};
