import { typeOf } from '../../k8s/manifest';
import { CRD } from '../../kinds/extensions';
import { holdsData } from '../../kinds/kind';
import { hasSyncOption } from '../../model/applications';
import { isHook } from '../../model/hooks';
import type { BuiltInCheck } from '../check';

/**
 * Finds a CRD, or an object that holds data, that has Argo CD's hook annotation or `Force=true`. A sync then deletes
 * it, whatever `Prune=false` and `Delete=false` say.
 */
export const dataLoss: BuiltInCheck = {
  id: 'data-loss',
  severity: 'warning',
  object(manifest, { model, report }) {
    if (!manifest.metadata.annotations || !(holdsData(manifest, model.kindOf(manifest)) || typeOf(manifest) === CRD))
      return;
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
