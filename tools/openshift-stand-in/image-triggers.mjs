// The image.openshift.io/triggers annotation: a container follows an ImageStreamTag.
import { Collection, control, once } from './collection.mjs';
import { resolveTag } from './image-streams.mjs';

const FIELD_PATH = /^(.+)\.(containers|initContainers)\[(?:(\d+)|\?\(@\.name=="(.+)"\))\]\.image$/;

/** Each container that lags behind its tag, with the image that it should have. */
function lagging(workload) {
  const triggers = JSON.parse(workload.metadata.annotations?.['image.openshift.io/triggers'] ?? '[]');
  return triggers.flatMap(({ from, fieldPath, paused }) => {
    const [, podPath, list, index, name] = FIELD_PATH.exec(fieldPath) ?? [];
    const containers = podPath?.split('.').reduce((object, key) => object?.[key], workload)?.[list];
    const container = index ? containers?.[index] : containers?.find((each) => each.name === name);
    if (!container) throw new Error(`the fieldPath ${fieldPath} names no container`);
    const image = from.kind === 'ImageStreamTag' && !paused && resolveTag(from, workload.metadata.namespace);
    return image && image !== container.image ? [{ container, image }] : [];
  });
}

for (const resource of ['apps/deployments', 'apps/statefulsets', 'apps/daemonsets', 'batch/cronjobs']) {
  const [group, plural] = resource.split('/');
  const workloads = new Collection(`/apis/${group}/v1`, plural);
  control(workloads, (workload) => {
    if (lagging(workload).length === 0) return;
    once(`roll out ${plural} ${workload.metadata.namespace}/${workload.metadata.name}`, () =>
      workloads.update(workload, (live) => {
        for (const { container, image } of lagging(live)) container.image = image;
      }),
    );
  });
}
