import { BUILT_IMAGE } from '../assembly/annotations';
import { annotationOf, idFor } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { IMAGE_STREAM } from '../kinds/openshift-builds';

/** The id of the ImageStream into which the hook of a build or a promotion puts its image. */
export function streamFilledBy(hook: Manifest): string {
  const stream = /([^/:]+):[^/]+$/.exec(annotationOf(hook, BUILT_IMAGE) ?? '')?.[1] ?? '';
  return idFor(IMAGE_STREAM, hook.metadata.namespace, stream);
}
