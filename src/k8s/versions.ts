// Releases of Kubernetes are given by their minor number: 27 is 1.27.

/** With no `kubernetesVersion`, the cluster is taken to be at least this new. */
export const OLDEST_ASSUMED = 27;

/** The minor number of `1.27`, `v1.27.3` or `1.27.3-gke.1`; undefined for anything else. */
export function minorOf(version: string | undefined): number | undefined {
  const minor = /^v?1\.(\d+)(?:$|[.+-])/.exec(String(version))?.[1];
  return minor === undefined ? undefined : Number(minor);
}

/** The newest release whose feature gates were tried on a real server. In later ones, a gated field passes. */
export const NEWEST_TRIED = 34;

/** Behind a feature gate that is off by default in every release up to that one. */
export const GATED = Infinity;

/** The release from which a field is on by default, for fields that 1.24 did not have on. */
export const FIELD_SINCE: Readonly<Record<string, number>> = {
  'CronJobSpec.timeZone': 25,
  'JobSpec.podFailurePolicy': 26,
  'TopologySpreadConstraint.nodeAffinityPolicy': 26,
  'TopologySpreadConstraint.nodeTaintsPolicy': 26,
  'PodDisruptionBudgetSpec.unhealthyPodEvictionPolicy': 27,
  'PodSpec.schedulingGates': 27,
  'StatefulSetSpec.ordinals': 27,
  'StatefulSetSpec.persistentVolumeClaimRetentionPolicy': 27,
  'TopologySpreadConstraint.matchLabelKeys': 27,
  'TopologySpreadConstraint.minDomains': 27,
  'ValidationRule.messageExpression': 27,
  'MutatingWebhook.matchConditions': 28,
  'ValidatingWebhook.matchConditions': 28,
  'ValidationRule.fieldPath': 28,
  'ValidationRule.reason': 28,
  'Container.restartPolicy': 29,
  'JobSpec.backoffLimitPerIndex': 29,
  'JobSpec.maxFailedIndexes': 29,
  'JobSpec.podReplacementPolicy': 29,
  'LifecycleHandler.sleep': 30,
  'PodSecurityContext.appArmorProfile': 30,
  'SecurityContext.appArmorProfile': 30,
  'ValidationRule.optionalOldSelf': 30,
  'CustomResourceDefinitionVersion.selectableFields': 31,
  'JobSpec.successPolicy': 31,
  'PodAffinityTerm.matchLabelKeys': 31,
  'PodAffinityTerm.mismatchLabelKeys': 31,
  'ServiceSpec.trafficDistribution': 31,
  'VolumeMount.recursiveReadOnly': 31,
  'JobSpec.managedBy': 32,
  'Container.resizePolicy': 33,
  'EndpointHints.forNodes': 34,
  'PodSecurityContext.seLinuxChangePolicy': 33,
  'PodSecurityContext.supplementalGroupsPolicy': 33,
  'PodSpec.hostUsers': 33,
  'CSIDriverSpec.nodeAllocatableUpdatePeriodSeconds': GATED,
  'PersistentVolumeClaimSpec.volumeAttributesClassName': 34,
  'PersistentVolumeSpec.volumeAttributesClassName': 34,
  'PodSpec.resourceClaims': 34,
  'PodSpec.resources': 34,
  'ResourceRequirements.claims': 34,
  'CSIDriverSpec.preventPodSchedulingIfMissing': 35,
  'CSIDriverSpec.serviceAccountTokenInSecrets': 35,
  'PodCertificateProjection.userAnnotations': 35,
  'Device.nodeAllocatableResourceMappings': 36,
  'DeviceAttribute.bools': 36,
  'DeviceAttribute.ints': 36,
  'DeviceAttribute.strings': 36,
  'DeviceAttribute.versions': 36,
  'PodSpec.schedulingGroup': 36,
  'Container.restartPolicyRules': GATED,
  'EnvVarSource.fileKeyRef': GATED,
  'HPAScalingRules.tolerance': GATED,
  'Lifecycle.stopSignal': GATED,
  'PodSpec.hostnameOverride': GATED,
  'RollingUpdateStatefulSetStrategy.maxUnavailable': GATED,
  'TypedObjectReference.namespace': GATED,
  'Volume.image': GATED,
  'VolumeProjection.clusterTrustBundle': GATED,
  'VolumeProjection.podCertificate': GATED,
};

/** The release from which a field takes one of its values. */
export const VALUE_SINCE: Readonly<Record<string, Readonly<Record<string, number>>>> = {
  'DeviceTaint.effect': { None: 35 },
  'DeviceToleration.effect': { None: 35 },
  'Toleration.operator': { Gt: 36, Lt: 36 },
};

/** From this release, a Service's name may start with a digit. */
export const DIGIT_SERVICE_NAMES_SINCE = 36;

/** From this release, a suspended Job's resources may change. */
export const SUSPENDED_JOB_RESOURCES_SINCE = 36;

/** The release that first served a stable API, by `<apiVersion> <kind>` or else by `<apiVersion>`. */
const API_SINCE = new Map([
  ['batch/v1 CronJob', 21],
  ['discovery.k8s.io/v1', 21],
  ['policy/v1', 21],
  ['autoscaling/v2', 23],
  ['storage.k8s.io/v1 CSIStorageCapacity', 24],
  ['flowcontrol.apiserver.k8s.io/v1', 29],
  ['admissionregistration.k8s.io/v1 ValidatingAdmissionPolicy', 30],
  ['admissionregistration.k8s.io/v1 ValidatingAdmissionPolicyBinding', 30],
  ['networking.k8s.io/v1 IPAddress', 33],
  ['networking.k8s.io/v1 ServiceCIDR', 33],
  ['resource.k8s.io/v1', 34],
  ['storage.k8s.io/v1 VolumeAttributesClass', 34],
  ['admissionregistration.k8s.io/v1 MutatingAdmissionPolicy', 36],
  ['admissionregistration.k8s.io/v1 MutatingAdmissionPolicyBinding', 36],
]);

const each = (apiVersion: string, kinds: string, minor: number): [string, number][] =>
  kinds.split(' ').map((kind) => [`${apiVersion} ${kind}`, minor]);

/** The first release without an API, keyed likewise. */
const API_REMOVED = new Map([
  ['apps/v1beta1', 16],
  ['apps/v1beta2', 16],
  ['extensions/v1beta1', 16],
  ['batch/v2alpha1', 21],
  ...each('extensions/v1beta1', 'Ingress', 22),
  ...each('admissionregistration.k8s.io/v1beta1', 'MutatingWebhookConfiguration ValidatingWebhookConfiguration', 22),
  ...each('certificates.k8s.io/v1beta1', 'CertificateSigningRequest', 22),
  ...each('coordination.k8s.io/v1beta1', 'Lease', 22),
  ...each('networking.k8s.io/v1beta1', 'Ingress IngressClass', 22),
  ...each('storage.k8s.io/v1beta1', 'CSIDriver CSINode StorageClass VolumeAttachment', 22),
  ['apiextensions.k8s.io/v1beta1', 22],
  ['apiregistration.k8s.io/v1beta1', 22],
  ['rbac.authorization.k8s.io/v1beta1', 22],
  ...each('scheduling.k8s.io/v1beta1', 'PriorityClass', 22),
  ['autoscaling/v2beta1', 25],
  ['batch/v1beta1', 25],
  ['discovery.k8s.io/v1beta1', 25],
  ['events.k8s.io/v1beta1', 25],
  ['node.k8s.io/v1beta1', 25],
  ['policy/v1beta1', 25],
  ['autoscaling/v2beta2', 26],
  ['flowcontrol.apiserver.k8s.io/v1beta1', 26],
  ...each('storage.k8s.io/v1beta1', 'CSIStorageCapacity', 27),
  ['flowcontrol.apiserver.k8s.io/v1beta2', 29],
  ['flowcontrol.apiserver.k8s.io/v1beta3', 32],
]);

export function servedSince(apiVersion: string, kind: string): number | undefined {
  return API_SINCE.get(`${apiVersion} ${kind}`) ?? API_SINCE.get(apiVersion);
}

export function removedIn(apiVersion: string, kind: string): number | undefined {
  return API_REMOVED.get(`${apiVersion} ${kind}`) ?? API_REMOVED.get(apiVersion);
}
