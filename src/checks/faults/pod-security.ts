import { nameOf } from '../../k8s/manifest';
import { baselineViolations, restrictedViolations } from '../../k8s/pod-security';
import type { BuiltInCheck } from '../check';

const ENFORCE = 'pod-security.kubernetes.io/enforce';

/**
 * Finds a pod that its namespace's Pod Security level refuses. The API server accepts the workload, and then refuses
 * each pod that it makes.
 */
export const podSecurity: BuiltInCheck = {
  id: 'pod-security',
  severity: 'error',
  stage({ model, stage, report }) {
    const levels = new Map<string, unknown>();
    for (const { namespace, application } of stage.stacks) {
      const level = application?.spec?.syncPolicy?.managedNamespaceMetadata?.labels?.[ENFORCE];
      if (level) levels.set(namespace, level);
    }
    for (const namespace of model.ofType('Namespace'))
      levels.set(nameOf(namespace), namespace.metadata.labels?.[ENFORCE]);

    for (const [namespace, level] of levels) {
      if (level !== 'baseline' && level !== 'restricted') continue;
      for (const { manifest, pods } of model.workloadsIn(namespace)) {
        // OpenShift fills in what `restricted` asks for, before Pod Security looks.
        const strict = level === 'restricted' ? restrictedViolations(pods.spec, stage.platform === 'openshift') : [];
        const violations = new Set([...baselineViolations(pods.spec), ...strict]);
        if (violations.size === 0) continue;
        report(
          manifest,
          `namespace ${namespace} enforces Pod Security "${level}", which refuses its pods for ` +
            `${[...violations].join(', ')}; fix the pod, or run it in a namespace with a lower level`,
        );
      }
    }
  },
};
