import { addTo, cached } from '../../base/data';
import { idOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { isHook } from '../../model/hooks';
import { idOfTarget } from '../../model/object-index';
import { followsItsTargets } from '../../model/targets';
import { StageModel } from '../../model/stage-model';
import { type SyncTask, compareTimes, waitersIn } from '../../model/steps';
import type { BuiltInCheck, StackScope } from '../check';
import { describeTask, likewise, timeOf, whyUnhealthy } from '../wording';

/**
 * Finds an object that the sync waits for, but that cannot become healthy yet: an Ingress, Route, autoscaler or CronJob
 * that is not in the last wave, or shares it with a hook; an HTTPRoute or ScaledObject that comes before its target; a
 * claim that no pod uses yet, unless it binds immediately. A running sync blocks the commit that would fix it.
 */
export const waveDeadlock: BuiltInCheck = {
  id: 'wave-deadlock',
  severity: 'error',
  stack(scope) {
    const tasks = scope.model.tasksOf(scope.stack);
    reportLastKinds(tasks, scope);
    reportClaims(tasks, scope);
  },
};

function reportLastKinds(tasks: readonly SyncTask[], { model, stack, report }: StackScope): void {
  const waiterOf = waitersIn(tasks);
  // One misplaced wave may follow many such objects, so each wave is reported once.
  const byWave = new Map<number, SyncTask[]>();
  for (const task of tasks) {
    const { goesLast } = model.kindOf(task.manifest);
    if (task.phase === 'Sync' && goesLast && waiterOf(task) && !followsItsTargets(task, model))
      addTo(byWave, task.wave, task);
  }
  for (const [first, ...others] of byWave.values()) {
    const waiter = waiterOf(first!)!;
    const wave = isHook(waiter.manifest) ? `a wave after ${waiter.wave}` : `wave ${waiter.wave}`;
    const fix = stack.dependencies.some(({ to }) => to.includes(idOf(first!.manifest)))
      ? 'remove the dependsOn that names it'
      : `move it to ${wave}, or write no waves and use dependsOn`;
    report(
      first!.manifest,
      `${describeTask(waiter)} makes the sync wait for it in ${timeOf(first!)}, and it ` +
        `${whyUnhealthy(model.kindOf(first!.manifest))}${likewise(others.map(({ manifest }) => manifest))}; ` +
        fix,
    );
  }
}

function reportClaims(tasks: readonly SyncTask[], { model, report }: StackScope): void {
  const claims = tasks.filter(({ manifest }) => model.kindOf(manifest).bindsOnUse);
  if (claims.length === 0) return;
  const users = firstUsers(tasks, model);
  const waiterOf = waitersIn(tasks);
  const postSync = tasks.find(({ phase }) => phase === 'PostSync');
  for (const claim of claims) {
    const user = users.get(idOf(claim.manifest));
    if ((user && compareTimes(user, claim) <= 0) || bindsAtOnce(claim.manifest, model)) continue;
    const waiter = user ?? (isHook(claim.manifest) ? undefined : (waiterOf(claim) ?? postSync));
    if (!waiter) continue;
    const fix = user ? `give both the same ${user.phase === claim.phase ? 'wave' : 'phase and wave'}` : 'move it last';
    report(
      claim.manifest,
      `most storage binds a claim only when a pod uses it, none does by ${timeOf(claim)}, and ` +
        `${describeTask(waiter)} waits until it is bound; ${fix}, or write no waves and use dependsOn`,
    );
  }
}

/** The first task that starts a pod on each claim, by the claim's id. */
function firstUsers(tasks: readonly SyncTask[], model: StageModel): Map<string, SyncTask> {
  const users = new Map<string, SyncTask>();
  // A workload with no replicas counts: it was stopped, and its claim is bound already.
  for (const task of tasks.filter(({ manifest }) => model.kindOf(manifest).runs !== 'scheduled')) {
    for (const need of model.needsOf(task.manifest)) cached(users, idOfTarget(need), () => task);
  }
  return users;
}

function bindsAtOnce(claim: Manifest, model: StageModel): boolean {
  const { volumeName, storageClassName } = claim.spec ?? {};
  if (volumeName || storageClassName === '') return true;
  if (typeof storageClassName !== 'string') return false;
  const storageClass = model.find('StorageClass.storage.k8s.io', undefined, storageClassName);
  return storageClass !== undefined && storageClass.volumeBindingMode !== 'WaitForFirstConsumer';
}
