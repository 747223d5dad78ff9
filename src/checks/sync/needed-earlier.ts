import { addTo } from '../../base/data';
import { titleOf, typeOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { isBatch, podNeedsOf, podsOf } from '../../kinds/pods';
import { fateOf } from '../../model/fate';
import { SYNC_PHASES, isHook } from '../../model/hooks';
import { idOfTarget, isRequired } from '../../model/object-index';
import { type SyncTask, compareTimes } from '../../model/steps';
import type { BuiltInCheck } from '../check';
import { describeTask, timeOf } from '../wording';

/**
 * Finds a hook or workload whose ServiceAccount, ConfigMap, Secret or claim comes later. That is usually a PreSync
 * hook. It also finds a Job whose RBAC rights come later.
 */
export const neededEarlier: BuiltInCheck = {
  id: 'needed-earlier',
  severity: 'error',
  stack({ model, stack, report }) {
    const tasks = model.tasksOf(stack);
    const byObject = new Map<Manifest | undefined, SyncTask[]>();
    for (const task of tasks) addTo(byObject, task.manifest, task);
    // What comes too late is reported for the first pod that needs it: moving it there fixes it for the others.
    const reported = new Set<Manifest>();

    for (const task of tasks) {
      const { manifest } = task;
      if (!podsOf(manifest, model) || model.kindOf(manifest).runs === 'scheduled' || manifest.spec?.replicas === 0)
        continue;
      const chains: string[] = [];
      const need = (via: string, needed: Manifest | undefined): void => {
        const times = byObject.get(needed) ?? [];
        const [first] = times;
        if (!first || reported.has(first.manifest) || times.some((time) => isThereFor(task, time))) return;
        reported.add(first.manifest);
        chains.push(`${via}${describeTask(first)}`);
      };

      for (const reference of model.resolve(manifest, podNeedsOf(manifest, model)).filter(isRequired)) {
        // A class is mostly on the cluster already, so a late one is no sure deadlock.
        if (reference.use === 'class') continue;
        const via = `${reference.kind} ${reference.name} -> `;
        for (const provider of model.providersOf(reference))
          need(typeOf(provider) === reference.type ? '' : via, provider);
        // A server can start without its rights and get them later; a Job fails.
        for (const binding of (isBatch(manifest) && model.bindings.get(idOfTarget(reference))) || []) {
          need(via, binding);
          need(`${via}${titleOf(binding)} -> `, model.roleOf(binding));
        }
      }
      if (chains.length > 0) report(manifest, messageFor(task, chains));
    }
  },
};

function isThereFor(user: SyncTask, need: SyncTask): boolean {
  if (user.phase === need.phase) return need.wave <= user.wave;
  if (user.phase === 'PostDelete')
    return isHook(need.manifest) || fateOf(need.manifest, 'delete', 'argocd').action === 'keep';
  return !SYNC_PHASES.some((phase) => phase === user.phase) || compareTimes(need, user) < 0;
}

function messageFor(task: SyncTask, chains: readonly string[]): string {
  const these = chains.length > 1 ? 'them' : 'it';
  const needs = `runs ${isHook(task.manifest) ? 'as a' : 'in'} ${timeOf(task)} and needs ${chains.join(', ')}`;
  if (task.phase === 'PostDelete') return `${needs}, deleted by then; make ${these} PostDelete hooks too`;
  const fix =
    task.phase === 'PreSync'
      ? `use a Task, which runs in the Sync phase after what it needs, or give ${these} the same hook and wave`
      : `move ${these} to ${timeOf(task, task.phase !== 'Sync')} or earlier, or write no waves`;
  return `${needs}, which the first sync applies only afterwards; ${fix}`;
}
