import { nameOf } from '../../k8s/manifest';
import { nearest } from '../../k8s/names';
import type { BuiltInCheck } from '../check';
import { operatorOutputOf } from './operators';
import { AUTOSCALER, StageIndex } from './stage-index';

/** An autoscaler's target is not there. Argo CD finds such an autoscaler degraded. */
export const autoscalerTarget: BuiltInCheck = {
  id: 'autoscaler-target',
  severity: 'warning',
  types: [AUTOSCALER],
  object(autoscaler, { stage, stack, report }) {
    const index = StageIndex.of(stage);
    const { apiVersion, kind, name } = autoscaler.spec?.scaleTargetRef ?? {};
    if (typeof kind !== 'string' || typeof name !== 'string' || index.targetOf(autoscaler)) return;
    const { namespace } = autoscaler.metadata;
    if (index.isDeclared(autoscaler, kind, name) || operatorOutputOf(index).includes(kind, namespace, name)) return;
    if (index.find(`${kind}.apps`, namespace, name)) {
      return report(autoscaler, `looks for ${kind} ${name} in ${apiVersion}; set scaleTargetRef.apiVersion to apps/v1`);
    }
    const meant = nearest(
      name,
      stack.manifests.slice(0, 200).flatMap((other) => (other.kind === kind ? nameOf(other) : [])),
    );
    report(
      autoscaler,
      `scales ${kind} ${name}, which the stage does not define in namespace ${namespace}; ` +
        (meant && meant !== name
          ? `write "${meant}"`
          : `define it, or add '${kind}/${name}' to the stack's \`existing\``),
    );
  },
};
