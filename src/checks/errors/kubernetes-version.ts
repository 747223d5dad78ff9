import { schemaRelease } from '../../k8s/schema';
import { FIELD_SINCE, GATED, minorOf } from '../../k8s/versions';
import type { Rule, RuleCheck } from './walk/rule';

function needs(since: number): Rule<unknown> {
  return (_value, { minor }) => {
    if (minor >= since || minor > minorOf(schemaRelease())!) return undefined;
    if (since === GATED) {
      return `is off by default in Kubernetes 1.${minor}; remove it, or suppress this if the cluster turns it on`;
    }
    return `needs Kubernetes 1.${since}, and the stage runs 1.${minor}; remove it, or correct kubernetesVersion`;
  };
}

/** A field that the stage's release would refuse, or drop without a word. */
export const kubernetesVersion: RuleCheck = {
  id: 'kubernetes-version',
  rules: {
    ...Object.fromEntries(Object.entries(FIELD_SINCE).map(([field, since]) => [field, needs(since)])),
    'Container.restartPolicy': (policy: string, at) => {
      const isSidecar = policy === 'Always' && at.path.at(-3) === 'initContainers';
      return needs(isSidecar ? FIELD_SINCE['Container.restartPolicy']! : GATED)(policy, at);
    },
  },
};
