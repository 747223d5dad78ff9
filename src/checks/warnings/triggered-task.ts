import { partOf } from '../../assembly/annotations';
import { idOf, titleOf } from '../../k8s/manifest';
import { containersOf } from '../../k8s/pods';
import type { Manifest } from '../../k8s/types';
import { triggeredImages } from '../../model/builds';
import type { BuiltInCheck } from '../check';

const FIX = "give the S2IBuild start: 'hook'";

/**
 * Finds a Task that uses, or must precede, an image of `start: 'triggers'`. An image trigger rolls out a new image with
 * no sync, so no Task runs before that.
 */
export const triggeredTask: BuiltInCheck = {
  id: 'triggered-task',
  severity: 'warning',
  stage({ model, stage, report }) {
    const images = triggeredImages(model);
    if (images.size === 0) return;
    const tasks = new Map<string, Manifest>();
    const rolled = new Map<string, Manifest>();
    for (const { manifest, pods } of model.workloads) {
      const usesOne = containersOf(pods.spec).some(({ image }) => images.has(image));
      if (partOf(manifest) !== 'task') {
        if (usesOne) rolled.set(idOf(manifest), manifest);
      } else if (usesOne) {
        report(manifest, `uses an image that triggers rebuild with no sync, so it does not run for a new one; ${FIX}`);
      } else tasks.set(idOf(manifest), manifest);
    }
    for (const { from, to } of stage.stacks.flatMap((stack) => stack.dependencies)) {
      const follower = rolled.get(from.find((id) => rolled.has(id)) ?? '');
      for (const id of follower ? to : []) {
        const task = tasks.get(id);
        if (!task) continue;
        tasks.delete(id);
        report(task, `cannot come before ${titleOf(follower!)}, which an image trigger rolls out with no sync; ${FIX}`);
      }
    }
  },
};
