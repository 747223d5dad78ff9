import { CRD } from '../../kinds/extensions';
import { hasSyncOption } from '../../model/applications';
import { isHook } from '../../model/hooks';
import type { BuiltInCheck } from '../check';

/** Annotations under which a sync deletes a claim, a namespace or a CRD, whatever Prune=false and Delete=false say. */
export const dataLoss: BuiltInCheck = {
  id: 'data-loss',
  severity: 'warning',
  types: ['PersistentVolumeClaim', 'PersistentVolume', 'Namespace', CRD],
  object(manifest, { report }) {
    if (isHook(manifest)) {
      report(
        manifest,
        'is a hook, so Argo CD deletes it, with its data, and makes it anew; remove the hook annotation',
      );
    } else if (hasSyncOption(manifest, 'Force=true')) {
      report(manifest, 'Force=true lets a sync delete it, with its data, and make it anew; remove that option');
    }
  },
};
