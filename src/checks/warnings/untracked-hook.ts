import { partOf } from '../../assembly/annotations';
import type { Manifest } from '../../k8s/types';
import { podsOf } from '../../kinds/pods';
import { isFromChart } from '../../model/helm';
import { isHook, isOrdinary } from '../../model/hooks';
import type { BuiltInCheck } from '../check';

/**
 * Finds a hand-written hook whose new image would start no sync. A chart's hook is left out, since a new version of the
 * chart changes other objects too.
 */
export const untrackedHook: BuiltInCheck = {
  id: 'untracked-hook',
  severity: 'warning',
  stack({ model, stack, report }) {
    const tasks = stack.application ? model.tasksOf(stack) : [];
    const imagesOf = (manifest: Manifest): string[] => (podsOf(manifest, model) ? [...model.imagesOf(manifest)] : []);
    if (tasks.length === 0 || stack.manifests.some((other) => partOf(other) === 'digest' && other.data?.hooks)) return;
    const tracked = new Set(stack.manifests.flatMap((other) => (isOrdinary(other) ? imagesOf(other) : [])));
    // PostSync hooks follow a rollout, and are not meant to run without one.
    const hooks = tasks.filter(({ manifest, phase }) => isHook(manifest) && (phase === 'PreSync' || phase === 'Sync'));
    for (const hook of new Set(hooks.map(({ manifest }) => manifest))) {
      const images = imagesOf(hook);
      // A chart's hook changes with the chart, whose version is in the labels of its other objects.
      if (isFromChart(hook)) continue;
      if (partOf(hook) || images.length === 0 || images.some((image) => tracked.has(image))) continue;
      report(
        hook,
        'Argo CD does not compare hooks, so a commit that changes only this one runs nothing; use a Task without adopt',
      );
    }
  },
};
