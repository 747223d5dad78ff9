import { titleOf, typeOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import type { BuiltInCheck } from '../check';
import { Schedule, describeStep, waitersIn } from '../sync/schedule';
import { doubtAbout } from '../sync/unhealthy';
import { likewise } from './likewise';

/** The sync waits for health that most clusters give and some never do. */
export const waveWait: BuiltInCheck = {
  id: 'wave-wait',
  severity: 'warning',
  stack({ stack, report }) {
    const schedule = Schedule.of(stack);
    if (!schedule) return;
    const waiterOf = waitersIn(schedule);
    const postSync = schedule.steps.find(({ phase }) => phase === 'PostSync');
    const doubtful: Manifest[] = [];
    for (const step of schedule.steps) {
      const { manifest } = step;
      if (step.phase !== 'Sync') continue;
      // With a waiter in the Sync phase, these kinds are an error.
      if (postSync && doubtAbout(manifest) && !waiterOf(step)) doubtful.push(manifest);
      if (typeOf(manifest) !== 'Service' || manifest.spec?.type !== 'LoadBalancer') continue;
      const waiter = waiterOf(step) ?? postSync;
      if (!waiter) continue;
      report(
        manifest,
        `${describeStep(waiter)} makes the sync wait until this LoadBalancer has an address, which is for ever on a ` +
          'cluster that gives none; suppress this if yours does, or expose the app with an Ingress',
      );
    }
    const [first, ...others] = doubtful;
    if (!postSync || !first) return;
    report(
      postSync.manifest,
      `as a PostSync hook it waits for ${titleOf(first)}, which ${doubtAbout(first)}${likewise(others)}; ` +
        'use a Task with dependsOn, which runs before those',
    );
  },
};
