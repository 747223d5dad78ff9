import { BUILD_START, BUILT_IMAGE } from '../assembly/annotations';
import { annotationOf } from '../k8s/manifest';
import { ObjectIndex } from './object-index';

/** The images, by their full registry path, of the builds that OpenShift's triggers start. */
export function triggeredImages(index: ObjectIndex): Set<string | undefined> {
  const hooks = index.ofType('Job.batch').filter((job) => annotationOf(job, BUILD_START) === 'triggers');
  return new Set(hooks.flatMap((hook) => annotationOf(hook, BUILT_IMAGE) ?? []));
}
