import { nameOf } from '../../k8s/manifest';
import type { BuiltInCheck } from '../check';
import { baselineViolations, restrictedViolations } from './pod-security-standards';
import { StageIndex } from './stage-index';

const ENFORCE = 'pod-security.kubernetes.io/enforce';

/** The API server accepts the workload, and then refuses each pod that it makes. */
export const podSecurity: BuiltInCheck = {
  id: 'pod-security',
  severity: 'warning',
  stage({ stage, report }) {
    const index = StageIndex.of(stage);
    const levels = new Map<string, unknown>();
    for (const { namespace, application } of stage.stacks) {
      const level = application?.spec?.syncPolicy?.managedNamespaceMetadata?.labels?.[ENFORCE];
      if (level) levels.set(namespace, level);
    }
    for (const namespace of index.ofType('Namespace'))
      levels.set(nameOf(namespace), namespace.metadata.labels?.[ENFORCE]);

    for (const [namespace, level] of levels) {
      if (level !== 'baseline' && level !== 'restricted') continue;
      for (const { manifest, pods } of index.workloadsIn(namespace)) {
        // OpenShift fills in what `restricted` asks for, before Pod Security looks.
        const strict = level === 'restricted' ? restrictedViolations(pods.spec, stage.platform === 'openshift') : [];
        const violations = new Set([...baselineViolations(pods.spec), ...strict]);
        if (violations.size === 0) continue;
        report(
          manifest,
          `namespace ${namespace} enforces Pod Security "${level}", which refuses its pods for ` +
            `${[...violations].join(', ')}; mend the pod, or run it in a namespace with a lower level`,
        );
      }
    }
  },
};
