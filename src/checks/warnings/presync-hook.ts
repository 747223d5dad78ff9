import { hookPhasesOf } from '../../assembly/annotations';
import { podsOf } from '../../k8s/pods';
import type { BuiltInCheck } from '../check';

/** The hook by which a stack waits for another belongs to the Sync phase, so it holds no PreSync hook back. */
export const presyncHook: BuiltInCheck = {
  id: 'presync-hook',
  severity: 'warning',
  stack({ stack, report }) {
    if (stack.dependsOn.length === 0) return;
    for (const hook of stack.manifests) {
      if (!hookPhasesOf(hook).includes('PreSync') || !podsOf(hook)) continue;
      report(
        hook,
        `as a PreSync hook it runs before this stack waits for ${stack.dependsOn.join(' and ')}; ` +
          'make it a Sync hook or a Task, on which the workloads depend',
      );
    }
  },
};
