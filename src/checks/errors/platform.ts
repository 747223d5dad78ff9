import { isOpenShiftType } from '../../k8s/kinds';
import { typeOf } from '../../k8s/manifest';
import type { BuiltInCheck } from '../check';
import { customKindsOf } from './walk/checks';

/** One of OpenShift's kinds on a stage that is not OpenShift. */
export const platform: BuiltInCheck = {
  id: 'platform',
  severity: 'error',
  object(manifest, { stage, report }) {
    if (stage.platform === 'openshift' || !manifest.apiVersion.includes('.openshift.io/')) return;
    if (!isOpenShiftType(typeOf(manifest)) || manifest.kind === 'ProjectRequest') return;
    if (customKindsOf(stage).has(`${manifest.apiVersion} ${manifest.kind}`)) return;
    report(manifest, `only OpenShift has this kind; leave it out of stage ${stage.name}, or set platform: 'openshift'`);
  },
};
