import { nearest } from '../base/text';

/** Every prop of any of our constructs. A test compares it with the types. */
export const KNOWN_PROPS = new Set(
  `name namespace labels annotations dependsOn adopt image imagePullPolicy command args env envFrom ports mounts resources
  securityContext readinessProbe livenessProbe startupProbe drainSeconds container podLabels podAnnotations podMetadata
  selector sidecars initContainers volumes serviceAccount imagePullSecrets podSecurityContext nodeSelector tolerations
  affinity terminationGracePeriodSeconds enableServiceLinks pod hardening replicas spread disruptionBudget
  revisionHistoryLimit minReadySeconds autoscale strategy progressDeadlineSeconds port service expose podManagementPolicy
  updateStrategy storage run restartPolicy backoffLimit backoffLimitPerIndex activeDeadlineSeconds completionMode
  completions parallelism maxFailedIndexes podFailurePolicy podReplacementPolicy successPolicy ttlSecondsAfterFinished
  schedule timeZone concurrencyPolicy startingDeadlineSeconds successfulJobsHistoryLimit failedJobsHistoryLimit suspend
  data files envFile size storageClassName accessModes volumeMode volumeName displayName description quota limits admins
  podSecurity builder source start webhook runPolicy successfulBuildsHistoryLimit failedBuildsHistoryLimit timeoutSeconds
  spec http tcp imageStreamTag resource condition jsonPath value inputs output dockerfile buildArgs from
  metrics store refreshInterval`.split(/\s+/),
);

const PROPS_BY_KUBERNETES_FIELD = new Map([
  ['serviceAccountName', 'serviceAccount'],
  ['volumeMounts', 'mounts'],
  ['containerPort', 'port'],
]);

/**
 * The prop that an unknown one is probably a typo of; the compiler misses those in a spread. Only a close match counts,
 * because a subclass may pass on props of its own.
 */
export function intendedProp(given: string): string | undefined {
  if (KNOWN_PROPS.has(given)) return undefined;
  if (!cache.has(given))
    cache.set(given, PROPS_BY_KUBERNETES_FIELD.get(given) ?? nearest(given, KNOWN_PROPS, given.length < 8 ? 1 : 2));
  return cache.get(given);
}

const cache = new Map<string, string | undefined>();
