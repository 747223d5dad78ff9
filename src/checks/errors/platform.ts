import { typeOf } from '../../k8s/manifest';
import { isOpenShiftType } from '../../kinds/openshift';
import type { BuiltInCheck } from '../check';
import { crdVersionOf } from './walk/schema-checks';

/** Refuses one of OpenShift's kinds on a Kubernetes stage. */
export const platform: BuiltInCheck = {
  id: 'platform',
  severity: 'error',
  object(manifest, { stage, model, report }) {
    if (stage.platform === 'openshift' || !manifest.apiVersion.includes('.openshift.io/')) return;
    if (!isOpenShiftType(typeOf(manifest)) || manifest.kind === 'ProjectRequest') return;
    if (crdVersionOf(manifest, model)) return;
    report(manifest, `only OpenShift has this kind; leave it out of stage ${stage.name}, or set platform: 'openshift'`);
  },
};
