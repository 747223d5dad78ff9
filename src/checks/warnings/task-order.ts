import { idOf, titleOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { backendsOf, hostsWrittenIn, mainImageOf, servicesAt } from '../../model/calls';
import { isHook, isSyncTask, waveOf } from '../../model/hooks';
import type { BuiltInCheck } from '../check';

/**
 * Finds a Task that names an app of its own image, with no `dependsOn` either way. Only its author knows whether it
 * migrates for that app, or calls it.
 */
export const taskOrder: BuiltInCheck = {
  id: 'task-order',
  severity: 'warning',
  workload(task, _, { model, stack, report }) {
    if (!isSyncTask(task) || !isHook(task)) return;
    const isDeclared = (app: Manifest): boolean =>
      stack.dependencies.some(({ from, to }) => from.includes(idOf(app)) && to.includes(idOf(task)));
    const app = [...servicesAt(hostsWrittenIn(task, model), task.metadata.namespace, model)]
      .flatMap((service) => backendsOf(service, model))
      .find(
        (other) =>
          model.stackOf(other) === stack &&
          mainImageOf(other, model) === mainImageOf(task, model) &&
          waveOf(other) > waveOf(task) &&
          !isDeclared(other),
      );
    if (!app) return;
    report(
      task,
      `names ${titleOf(app)}, which runs its image and so rolls out after it; if it calls that app, give it dependsOn: [app], and otherwise give the app dependsOn: [task]`,
    );
  },
};
