import { isSyncSupport } from '../../assembly/annotations';
import { isMovingTag, parseImage } from '../../k8s/image';
import { annotationOf } from '../../k8s/manifest';
import { containersOf } from '../../k8s/pods';
import { IMAGE_TRIGGERS } from '../../kinds/openshift-builds';
import { triggeredImages } from '../../model/builds';
import type { BuiltInCheck } from '../check';

/**
 * Finds an image with no tag, or one such as `latest`, `main` or `dev`, in production or with the pull policy
 * `IfNotPresent`. That is the default policy for every tag except `latest`. With a tag that is pushed again and again,
 * git does not say what runs.
 */
export const movingTag: BuiltInCheck = {
  id: 'moving-tag',
  severity: 'warning',
  workload(manifest, pods, { model, stage, report }) {
    if (isSyncSupport(manifest)) return;
    const seen = new Set<string>();
    for (const { name, image = '', imagePullPolicy } of containersOf(pods.spec)) {
      const reference = parseImage(image);
      if (!reference || reference.digest || !isMovingTag(reference.tag) || seen.has(image)) continue;
      const { repository, tag = 'latest' } = reference;
      const triggered = triggeredImages(model).has(image);
      // OpenShift puts a digest in the place of such an image.
      const rolled =
        triggered ||
        manifest.kind === 'DeploymentConfig' ||
        annotationOf(manifest, IMAGE_TRIGGERS)?.includes(`\\"${name}\\"`);
      const stale = !rolled && (imagePullPolicy ?? (tag === 'latest' ? 'Always' : 'IfNotPresent')) === 'IfNotPresent';
      if (!stale && !stage.production) continue;
      seen.add(image);

      const policy = `with imagePullPolicy IfNotPresent${imagePullPolicy ? '' : ' (the default)'}`;
      const problem = stage.production
        ? `in production, so git does not say what runs and a revert rolls nothing back${stale ? `, and ${policy} nodes differ` : ''}`
        : `${policy}, so each node keeps the image that it pulled first`;
      const fix = triggered
        ? "give the S2IBuild start: 'hook'"
        : `pin a version or a digest${stage.production ? '' : ", or set imagePullPolicy: 'Always'"}`;
      report(manifest, `${repository} has the moving tag "${tag}" ${problem}; ${fix}`);
    }
  },
};
