import { isHook, partOf } from '../../assembly/annotations';
import { containersOf, podsOf } from '../../k8s/pods';
import type { Manifest } from '../../k8s/types';
import type { BuiltInCheck } from '../check';
import { Schedule } from '../sync/schedule';

/** Argo CD does not compare hooks, so a new image on a hook alone starts no sync. */
export const untrackedHook: BuiltInCheck = {
  id: 'untracked-hook',
  severity: 'warning',
  stack({ stack, report }) {
    const schedule = stack.application && Schedule.of(stack);
    if (!schedule || stack.manifests.some((other) => partOf(other) === 'digest' && other.data?.hooks)) return;
    const tracked = new Set(stack.manifests.flatMap((other) => (isHook(other) ? [] : imagesOf(other))));
    // PostSync hooks follow a rollout, and are not meant to run without one.
    const hooks = schedule.steps.filter(({ hook, phase }) => hook && (phase === 'PreSync' || phase === 'Sync'));
    for (const hook of new Set(hooks.map(({ manifest }) => manifest))) {
      const images = imagesOf(hook);
      if (partOf(hook) || images.length === 0 || images.some((image) => tracked.has(image))) continue;
      report(
        hook,
        'Argo CD does not compare hooks, so a commit that changes only this one runs nothing; use a Task without adopt',
      );
    }
  },
};

function imagesOf(manifest: Manifest): unknown[] {
  const pods = podsOf(manifest);
  return pods ? containersOf(pods.spec).map(({ image }) => image) : [];
}
