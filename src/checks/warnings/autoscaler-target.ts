import { typeOf } from '../../k8s/manifest';
import { AUTOSCALER } from '../../kinds/autoscaling';
import type { BuiltInCheck } from '../check';
import { notDefined } from '../wording';

/** Finds an autoscaler or ScaledObject whose workload is not there. Argo CD finds such an autoscaler degraded. */
export const autoscalerTarget: BuiltInCheck = {
  id: 'autoscaler-target',
  severity: 'warning',
  object(autoscaler, { model, stack, report }) {
    const { scales } = model.kindOf(autoscaler);
    if (!scales) return;
    const [target] = model.resolve(autoscaler, [scales(autoscaler).target]);
    // The API server refuses a HorizontalPodAutoscaler that names no kind.
    if (!target || (typeOf(autoscaler) === AUTOSCALER && !autoscaler.spec.scaleTargetRef.kind)) return;
    if (model.targetOf(autoscaler) || model.expects(autoscaler, target)) return;
    const { kind, namespace, name } = target;
    if (model.find(`${kind}.apps`, namespace, name)) {
      const { apiVersion } = autoscaler.spec.scaleTargetRef;
      return report(autoscaler, `looks for ${kind} ${name} in ${apiVersion}; set scaleTargetRef.apiVersion to apps/v1`);
    }
    report(autoscaler, `scales ${notDefined(target, stack)}`);
  },
};
