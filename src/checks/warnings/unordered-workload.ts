import { partOf } from '../../assembly/annotations';
import { idOf, titleOf } from '../../k8s/manifest';
import type { Manifest } from '../../k8s/types';
import { isBatch, podsOf } from '../../kinds/pods';
import { waveOf } from '../../model/hooks';
import type { BuiltInCheck } from '../check';

/** Others wait for a Task, such as a migration, and a workload with the same code does not. */
export const unorderedWorkload: BuiltInCheck = {
  id: 'unordered-workload',
  severity: 'warning',
  stack({ stack: { manifests, dependencies }, report }) {
    if (dependencies.length === 0) return;
    const awaited = new Set(dependencies.flatMap(({ to }) => to));
    const ordered = new Set([...awaited, ...dependencies.flatMap(({ from }) => from)]);
    const tasksByImage = new Map<unknown, Manifest>();
    for (const task of manifests)
      if (partOf(task) === 'task' && awaited.has(idOf(task))) tasksByImage.set(imageOf(task), task);
    for (const manifest of manifests) {
      const task =
        imageOf(manifest) && !isBatch(manifest) && !ordered.has(idOf(manifest)) && tasksByImage.get(imageOf(manifest));
      if (!task || waveOf(manifest) > waveOf(task)) continue;
      report(manifest, `runs the image of ${titleOf(task)}, and rolls out before that has passed; add it to dependsOn`);
    }
  },
};

function imageOf(manifest: Manifest): string | undefined {
  return podsOf(manifest)?.spec.containers?.[0]?.image;
}
