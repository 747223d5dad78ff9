// What the published schemas leave out or get wrong, and which of their kinds get TypeScript types.

const kinds = (apiVersion, names) => names.split(' ').map((kind) => `${apiVersion} ${kind}`);
const named = (struct) => `${struct}.name`;
const oneOf = (...values) => values.map((value) => `'${value}'`).join('|');

/** The kinds that people write. The checks know every other kind that the API server has, too. */
const TYPED_KINDS = {
  k8s: [
    ...kinds('v1', 'Pod ConfigMap Secret Service ServiceAccount Namespace LimitRange ResourceQuota'),
    ...kinds('v1', 'PersistentVolume PersistentVolumeClaim'),
    ...kinds('apps/v1', 'Deployment StatefulSet DaemonSet'),
    ...kinds('batch/v1', 'Job CronJob'),
    ...kinds('autoscaling/v2', 'HorizontalPodAutoscaler'),
    ...kinds('policy/v1', 'PodDisruptionBudget'),
    ...kinds('networking.k8s.io/v1', 'Ingress IngressClass NetworkPolicy'),
    ...kinds('rbac.authorization.k8s.io/v1', 'Role RoleBinding ClusterRole ClusterRoleBinding'),
    ...kinds('scheduling.k8s.io/v1', 'PriorityClass'),
    ...kinds('storage.k8s.io/v1', 'StorageClass'),
  ],
  argocd: kinds('argoproj.io/v1alpha1', 'Application AppProject'),
  openshift: [
    ...kinds('build.openshift.io/v1', 'BuildConfig'),
    ...kinds('image.openshift.io/v1', 'ImageStream'),
    ...kinds('route.openshift.io/v1', 'Route'),
    ...kinds('project.openshift.io/v1', 'Project'),
  ],
};

/** Fields that the server writes. The checks accept them, and the types do not offer them. */
const UNTYPED_FIELDS = {
  ObjectMeta: [
    'creationTimestamp',
    'deletionGracePeriodSeconds',
    'deletionTimestamp',
    'generation',
    'managedFields',
    'resourceVersion',
    'selfLink',
    'uid',
  ],
  PodSpec: ['ephemeralContainers'],
  TagReference: ['generation'],
  ImageChangeTrigger: ['lastTriggeredImageID'],
};

/** Argo CD's own names for structures that its CRDs leave unnamed. */
const INLINE_NAMES = {
  ApplicationSpecDestination: 'ApplicationDestination',
  ApplicationSpecIgnoreDifference: 'ResourceIgnoreDifferences',
  ApplicationSpecInfo: 'ApplicationInfo',
  ApplicationSpecSource: 'ApplicationSource',
  ApplicationSpecSourceHydrator: 'SourceHydrator',
  ApplicationSpecSyncPolicy: 'SyncPolicy',
  SyncPolicyManagedNamespaceMetadata: 'ManagedNamespaceMetadata',
  SyncPolicyRetry: 'RetryStrategy',
  RetryStrategyBackoff: 'Backoff',
  AppProjectSpecRole: 'ProjectRole',
  AppProjectSpecSyncWindow: 'SyncWindow',
};

const FIELD_TYPES = {
  'HPAScalingPolicy.type': oneOf('Percent', 'Pods'),
  'HPAScalingRules.selectPolicy': oneOf('Disabled', 'Max', 'Min'),
  'LabelSelectorRequirement.operator': oneOf('DoesNotExist', 'Exists', 'In', 'NotIn'),
  'MetricSpec.type': oneOf('ContainerResource', 'External', 'Object', 'Pods', 'Resource'),
  'MetricTarget.type': oneOf('AverageValue', 'Utilization', 'Value'),
  'ContainerResizePolicy.restartPolicy': oneOf('NotRequired', 'RestartContainer'),
  'ServiceSpec.ipFamilies': `[${oneOf('IPv4', 'IPv6')}]`,
'PodOS.name': oneOf('linux', 'windows'),
  'StatefulSetPersistentVolumeClaimRetentionPolicy.whenDeleted': oneOf('Delete', 'Retain'),
  'StatefulSetPersistentVolumeClaimRetentionPolicy.whenScaled': oneOf('Delete', 'Retain'),
  'VolumeMount.recursiveReadOnly': oneOf('Disabled', 'Enabled', 'IfPossible'),

  'BuildConfigSpec.runPolicy': oneOf('Parallel', 'Serial', 'SerialLatestOnly'),
  'RouteSpec.wildcardPolicy': oneOf('None', 'Subdomain'),
  'TLSConfig.insecureEdgeTerminationPolicy': oneOf('Allow', 'None', 'Redirect'),
  'TLSConfig.termination': oneOf('edge', 'passthrough', 'reencrypt'),
  'BuildTriggerPolicy.type': oneOf('Bitbucket', 'ConfigChange', 'Generic', 'GitHub', 'GitLab', 'ImageChange'),
  'TagImportPolicy.importMode': oneOf('Legacy', 'PreserveOriginal'),
  'TagReferencePolicy.type': oneOf('Local', 'Source'),
};

/** The server corrects other spellings of these, so the checks take any text. The types keep to the usual ones. */
const LOOSE_ENUMS = ['BuildTriggerPolicy.type', 'TLSConfig.termination'];

/** Marked as required, although the server does without them. */
const OPTIONAL = [
  'HTTPHeader.value',
  'ImageLookupPolicy.local',
  'RoleRef.apiGroup',
  'RouteTargetReference.kind',
  'TagReferencePolicy.type',
];

/** Worth writing, so the types ask for them, but the server does without them and so do the checks. */
const UNENFORCED = [
  'LimitRangeSpec.limits',
  'PodFailurePolicy.rules',
  'PodFailurePolicyOnPodConditionsPattern.status',
  'PreferredSchedulingTerm.preference',
  'SleepAction.seconds',
  'SourceRevision.type',
  'Sysctl.value',
  'TLSConfig.termination',
];

/** Marked as optional, although the server refuses an object without them. */
const REQUIRED = [
  ...'CronJob DaemonSet Deployment HorizontalPodAutoscaler Ingress Job JobTemplateSpec'.split(' '),
  ...'PersistentVolume PersistentVolumeClaim Pod PodTemplateSpec Service StatefulSet AutoscalingV1HorizontalPodAutoscaler'.split(' '),
]
  .map((name) => `${name}.spec`)
  .concat(
    ...['ConfigMapKeySelector', 'ConfigMapEnvSource', 'ConfigMapProjection', 'ConfigMapVolumeSource'].map(named),
    ...['SecretKeySelector', 'SecretEnvSource', 'SecretProjection', 'PodDNSConfigOption'].map(named),
    'SecretVolumeSource.secretName',
    // Older releases mark these as required, and programs read them as such.
    'PodFailurePolicyOnPodConditionsPattern.status',
    'PriorityClass.value',
    'EphemeralVolumeSource.volumeClaimTemplate',
  );

module.exports = { FIELD_TYPES, INLINE_NAMES, LOOSE_ENUMS, OPTIONAL, REQUIRED, TYPED_KINDS, UNENFORCED, UNTYPED_FIELDS };
