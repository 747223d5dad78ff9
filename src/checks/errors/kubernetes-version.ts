import { FIELD_SINCE, GATED, NEWEST_TRIED, OLDEST_ASSUMED, VALUE_SINCE, minorOf } from '../../k8s/versions';
import { type Rule, errorCheck, show } from './walk/rule';

function needs(since: number): Rule<unknown> {
  return (_value, { minor }) => {
    if (minor >= since || (since === GATED && minor > NEWEST_TRIED)) return undefined;
    if (since === GATED) {
      return `is off by default in Kubernetes 1.${minor}; remove it, or suppress this if the cluster turns it on`;
    }
    return `needs Kubernetes 1.${since}, and the stage runs 1.${minor}; remove it, or correct kubernetesVersion`;
  };
}

function newerValues(values: Readonly<Record<string, number>>): Rule<string> {
  return (value, { stage }) => {
    const since = values[value] ?? 0;
    const isKnown = (minorOf(stage.kubernetesVersion) ?? OLDEST_ASSUMED) >= since;
    return !isKnown && `${show(value)} needs Kubernetes 1.${since}; write another value, or set kubernetesVersion`;
  };
}

/**
 * Refuses a field or value that the stage's `kubernetesVersion` lacks, or has off by default. If the cluster turns on a
 * feature gate, suppress this where you use the field.
 *
 * With no `kubernetesVersion`, all fields of 1.36 are allowed. A version up to 1.34 allows the fields that it has on by
 * default, and all from before 1.25. 1.35 and 1.36 allow all their fields, even behind a feature gate. A later version
 * allows any field or value that does not look like a typo.
 */
export const kubernetesVersion = errorCheck('kubernetes-version', {
  ...Object.fromEntries(Object.entries(FIELD_SINCE).map(([field, since]) => [field, needs(since)])),
  ...Object.fromEntries(Object.entries(VALUE_SINCE).map(([field, values]) => [field, newerValues(values)])),
  'Container.restartPolicy': (policy: string, at) => {
    const isSidecar = policy === 'Always' && at.path.at(-3) === 'initContainers';
    return needs(isSidecar ? FIELD_SINCE['Container.restartPolicy']! : GATED)(policy, at);
  },
});
