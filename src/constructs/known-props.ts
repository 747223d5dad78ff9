import { nearest } from '../k8s/names';

/** Every prop of any of our constructs. A test holds this to the types. */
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
  spec http tcp imageStreamTag resource condition jsonPath value`.split(/\s+/),
);

const KUBERNETES_WORDS = new Map([
  ['serviceAccountName', 'serviceAccount'],
  ['volumeMounts', 'mounts'],
  ['containerPort', 'port'],
]);

/**
 * The prop that an unknown one is a slip for. The compiler does not see into a spread, and a subclass may pass on props
 * of its own, so only what is very near one of ours counts.
 */
export function meantProp(given: string): string | undefined {
  if (KNOWN_PROPS.has(given)) return undefined;
  if (!meant.has(given))
    meant.set(given, KUBERNETES_WORDS.get(given) ?? nearest(given, KNOWN_PROPS, given.length < 8 ? 1 : 2));
  return meant.get(given);
}

const meant = new Map<string, string | undefined>();
