import { BUILT_IMAGE, WAITS_FOR, partOf } from '../../assembly/annotations';
import { addTo, fieldOfEach } from '../../base/data';
import { annotationOf, idOf, nameOf, titleOf, typeOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { selectorOf } from '../../kinds/core';
import { INTERNAL_REGISTRY } from '../../kinds/openshift-builds';
import { StageModel } from '../../model/stage-model';
import { type SyncTask, compareTimes } from '../../model/steps';
import { addressOf, inputOf } from '../../model/waits';
import type { BuiltInCheck } from '../check';
import { describeTask, timeOf } from '../wording';

/** Finds a `Wait` for something that comes after it, such as its own stack's Ingress. */
export const waitDeadlock: BuiltInCheck = {
  id: 'wait-deadlock',
  severity: 'error',
  stack({ model, stack, report }) {
    const tasks = model.tasksOf(stack);
    const waits = tasks.filter(({ manifest }) => partOf(manifest) === 'wait');
    if (waits.length === 0) return;
    const providers = providersIn(tasks, model);
    const firstOf = (keys: readonly (string | undefined)[]): SyncTask | undefined =>
      keys.flatMap((key) => providers.get(key) ?? []).sort(compareTimes)[0];

    for (const wait of waits) {
      const target = firstOf([annotationOf(wait.manifest, WAITS_FOR)]) ?? firstOf([addressOf(wait.manifest)?.host]);
      if (!target) continue;
      const source = firstOf(sourcesOf(target.manifest, wait.manifest, model));
      const late = [source, target].find((task) => task && compareTimes(task, wait) > 0);
      if (!late) continue;
      const chain = `${late === target ? '' : `${titleOf(target.manifest)} -> `}${describeTask(late)}`;
      const fix = model.kindOf(late.manifest).addresses
        ? 'wait for the Service behind it'
        : 'make the Wait depend on it, and not the other way round';
      report(wait.manifest, `runs as a ${timeOf(wait)} and waits for ${chain}, which comes only after it; ${fix}`);
    }
  },
};

/** The tasks by what a Wait can ask of them: their id, a host that they expose, an image that they build. */
function providersIn(tasks: readonly SyncTask[], model: StageModel): Map<string | undefined, SyncTask[]> {
  const providers = new Map<string | undefined, SyncTask[]>();
  for (const task of tasks) {
    const { manifest } = task;
    const hosts = fieldOfEach(model.kindOf(manifest).addresses?.(manifest), 'host');
    for (const key of [idOf(manifest), annotationOf(manifest, BUILT_IMAGE), ...hosts]) {
      if (typeof key === 'string') addTo(providers, key, task);
    }
  }
  return providers;
}

/** What must have run before a Service answers, or before an ImageStream has the tag. Any one of them will do. */
function sourcesOf(target: Manifest, wait: Manifest, model: StageModel): string[] {
  const { namespace } = target.metadata;
  if (typeOf(target) === 'Service' && addressOf(wait)) return model.select(namespace, selectorOf(target)).map(idOf);
  const tag = inputOf(wait, 'IMAGE_STREAM_TAG');
  return tag?.startsWith(`${nameOf(target)}:`) ? [`${INTERNAL_REGISTRY}/${namespace}/${tag}`] : [];
}
