import { typeOf } from '../../k8s/manifest';
import { exclusionOf } from '../../kinds/excluded';
import { isSkipped } from '../../model/hooks';
import type { BuiltInCheck } from '../check';

/**
 * Finds a kind that Argo CD does not apply, such as an EndpointSlice or a Lease. It still calls the Application Synced.
 */
export const excludedKind: BuiltInCheck = {
  id: 'excluded-kind',
  severity: 'warning',
  object(manifest, { stage, stack, report }) {
    const exclusion = stack.application && exclusionOf(typeOf(manifest), stage.platform === 'openshift');
    if (!exclusion || isSkipped(manifest)) return;
    report(
      manifest,
      exclusion === 'always'
        ? 'Argo CD never applies this kind, whatever its resource.exclusions say; create it in another way, or remove it'
        : 'Argo CD 3 does not apply this kind by default, and still says Synced; have its administrator take ' +
            `${manifest.kind} out of resource.exclusions, then suppress this`,
    );
  },
};
