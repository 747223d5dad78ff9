import { waveOf } from './hooks';
import type { StageModel } from './stage-model';
import type { SyncTask } from './steps';

/**
 * Whether an object goes last only for the sake of what it leads to or scales, and none of that comes after it. With
 * a working controller, it then turns healthy in its own wave.
 */
export function followsItsTargets(task: SyncTask, model: StageModel): boolean {
  const { manifest } = task;
  const { unhealthyBecause, addresses, scales } = model.kindOf(manifest);
  if (unhealthyBecause || !(addresses || scales)) return false;
  const scaled = (scales && model.targetOf(manifest)) || [];
  return [model.needsOf(manifest).flatMap((need) => model.providersOf(need)), scaled]
    .flat()
    .every((target) => model.stackOf(target) !== model.stackOf(manifest) || waveOf(target) <= task.wave);
}
