import { partOf } from '../../assembly/annotations';
import { titleOf, typeOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { podsOf } from '../../kinds/pods';
import { isFromChart } from '../../model/helm';
import { waitersIn } from '../../model/steps';
import { followsItsTargets } from '../../model/targets';
import type { BuiltInCheck } from '../check';
import { describeTask, likewise, whyUnhealthy } from '../wording';

/**
 * Finds a sync that waits for an object which may never become healthy. That is a LoadBalancer Service outside
 * production, an HTTPRoute, a ScaledObject, a paused Deployment or the like. It also finds a hand-written PostSync hook
 * that waits for an Ingress, Route, autoscaler or CronJob, unless it is a chart's in production.
 */
export const waveWait: BuiltInCheck = {
  id: 'wave-wait',
  severity: 'warning',
  stack({ model, stage, stack, report }) {
    const tasks = model.tasksOf(stack);
    const waiterOf = waitersIn(tasks);
    // A Task that runs after the sync is meant to wait for all of it.
    const after = tasks.filter(({ manifest, phase }) => phase === 'PostSync' && partOf(manifest) !== 'task');
    // A chart's hooks cannot move, and in production we take it that controllers and load balancers are there.
    const suspect = after.filter(({ manifest }) => !(stage.production && isFromChart(manifest)));
    const postSync = suspect.find(({ manifest }) => podsOf(manifest, model)) ?? suspect[0];
    const doubtful: Manifest[] = [];
    for (const task of tasks.filter(({ phase }) => phase === 'Sync')) {
      const { manifest } = task;
      const { goesLast, stallsIf } = model.kindOf(manifest);
      const waiter = waiterOf(task);
      if (goesLast && !waiter) doubtful.push(manifest);
      // Without its targets, or if its kind has another cause to stall, this is the error `wave-deadlock`.
      if (goesLast && waiter && followsItsTargets(task, model)) {
        report(
          manifest,
          `${describeTask(waiter)} makes the sync wait until a controller accepts it, and that sync blocks newer ` +
            'commits; give it the last wave with no hook beside it, or suppress this',
        );
      }
      const stalls = waiter && !goesLast && stallsIf?.(manifest);
      if (stalls) {
        const fix = 'give it the last wave with no hook beside it, and let nothing depend on it';
        report(manifest, `${stalls}, yet ${describeTask(waiter)} makes the sync wait for it; ${fix}`);
      }
      const blocked = waiter ?? postSync;
      if (!blocked || typeOf(manifest) !== 'Service' || manifest.spec?.type !== 'LoadBalancer') continue;
      if (stage.production) continue;
      const fix = isFromChart(manifest)
        ? "give the Service another type in the chart's values"
        : 'give the Service another type';
      report(
        manifest,
        `${describeTask(blocked)} makes the sync wait until this LoadBalancer has an address, which never happens on ` +
          `a cluster that gives none; suppress this if yours does, or ${fix}`,
      );
    }
    const [first, ...others] = doubtful;
    if (!postSync || !first) return;
    const fix = isFromChart(postSync.manifest)
      ? `suppress this if that turns healthy on your cluster, or move the ${first.kind} to another stack`
      : 'use a Task with dependsOn, which runs before those';
    report(
      postSync.manifest,
      `as a PostSync hook it waits for ${titleOf(first)}, which ${whyUnhealthy(model.kindOf(first))}${likewise(others)}; ${fix}`,
    );
  },
};
