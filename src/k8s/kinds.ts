const typesIn = (group: string, kinds: string): string[] =>
  kinds.split(' ').map((kind) => (group ? `${kind}.${group}` : kind));

// Written out, so that a synth that checks nothing reads no schema. A test holds the built-in ones to the schema.
const CLUSTER_SCOPED: ReadonlySet<string> = new Set([
  ...typesIn('', 'ComponentStatus Namespace Node PersistentVolume'),
  ...typesIn('admissionregistration.k8s.io', 'MutatingWebhookConfiguration ValidatingWebhookConfiguration'),
  ...typesIn('admissionregistration.k8s.io', 'MutatingAdmissionPolicy MutatingAdmissionPolicyBinding'),
  ...typesIn('admissionregistration.k8s.io', 'ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding'),
  ...typesIn('apiextensions.k8s.io', 'CustomResourceDefinition'),
  ...typesIn('apiregistration.k8s.io', 'APIService'),
  ...typesIn('authentication.k8s.io', 'SelfSubjectReview TokenReview'),
  ...typesIn('authorization.k8s.io', 'SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview'),
  ...typesIn('certificates.k8s.io', 'CertificateSigningRequest ClusterTrustBundle'),
  ...typesIn('flowcontrol.apiserver.k8s.io', 'FlowSchema PriorityLevelConfiguration'),
  ...typesIn('networking.k8s.io', 'IPAddress IngressClass ServiceCIDR'),
  ...typesIn('node.k8s.io', 'RuntimeClass'),
  ...typesIn('policy', 'PodSecurityPolicy'),
  ...typesIn('rbac.authorization.k8s.io', 'ClusterRole ClusterRoleBinding'),
  ...typesIn('resource.k8s.io', 'DeviceClass DeviceTaintRule ResourceSlice'),
  ...typesIn('scheduling.k8s.io', 'PriorityClass'),
  ...typesIn('storage.k8s.io', 'CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass'),

  ...typesIn('authorization.openshift.io', 'ClusterRole ClusterRoleBinding'),
  ...typesIn('image.openshift.io', 'Image ImageSignature'),
  ...typesIn('operator.openshift.io', 'Authentication CSISnapshotController CloudCredential ClusterCSIDriver Config'),
  ...typesIn('operator.openshift.io', 'CertManager Console DNS Etcd ImageContentSourcePolicy KubeAPIServer Network'),
  ...typesIn('operator.openshift.io', 'KubeControllerManager KubeScheduler MachineConfiguration ServiceCA Storage'),
  ...typesIn('project.openshift.io', 'Project ProjectRequest'),
  ...typesIn('quota.openshift.io', 'ClusterResourceQuota'),
  ...typesIn('security.openshift.io', 'RangeAllocation SecurityContextConstraints'),

  ...typesIn('apiextensions.crossplane.io', 'CompositeResourceDefinition Composition EnvironmentConfig'),
  ...typesIn('cert-manager.io', 'ClusterIssuer'),
  ...typesIn('trust.cert-manager.io', 'Bundle'),
  ...typesIn('gateway.networking.k8s.io', 'GatewayClass'),
  ...typesIn('k8s.ovn.org', 'EgressIP'),
  ...typesIn('karpenter.k8s.aws', 'EC2NodeClass'),
  ...typesIn('karpenter.sh', 'NodeClaim NodePool'),
  ...typesIn('cilium.io', 'CiliumClusterwideNetworkPolicy CiliumLoadBalancerIPPool'),
  ...typesIn('crd.projectcalico.org', 'GlobalNetworkPolicy GlobalNetworkSet IPPool'),
  ...typesIn('projectcalico.org', 'GlobalNetworkPolicy GlobalNetworkSet IPPool'),
  ...typesIn('external-secrets.io', 'ClusterExternalSecret ClusterPushSecret ClusterSecretStore'),
  ...typesIn('keda.sh', 'ClusterTriggerAuthentication'),
  ...typesIn('kyverno.io', 'ClusterCleanupPolicy ClusterPolicy'),
  ...typesIn('argoproj.io', 'ClusterAnalysisTemplate ClusterWorkflowTemplate'),
  ...typesIn('nmstate.io', 'NMState NodeNetworkConfigurationPolicy'),
  ...typesIn('policy.networking.k8s.io', 'AdminNetworkPolicy BaselineAdminNetworkPolicy'),
  ...typesIn('snapshot.storage.k8s.io', 'VolumeSnapshotClass VolumeSnapshotContent'),
  ...typesIn('tekton.dev', 'ClusterTask'),
  ...typesIn('operator.tekton.dev', 'TektonConfig'),
  ...typesIn('triggers.tekton.dev', 'ClusterInterceptor ClusterTriggerBinding'),
]);

/** Groups in which every kind is cluster-wide. */
const CLUSTER_SCOPED_GROUPS: ReadonlySet<string> = new Set([
  'config.openshift.io',
  'console.openshift.io',
  'imageregistry.operator.openshift.io',
  'machineconfiguration.openshift.io',
  'oauth.openshift.io',
  'samples.operator.openshift.io',
  'user.openshift.io',
  'constraints.gatekeeper.sh',
  'templates.gatekeeper.sh',
  'pkg.crossplane.io',
]);

/** Groups that only OpenShift's own API servers have. Operators bring other `openshift.io` groups to any cluster. */
const OPENSHIFT_GROUPS: ReadonlySet<string> = new Set(
  'apps authorization build config console image machineconfiguration oauth operator project quota route security template user'
    .split(' ')
    .map((name) => `${name}.openshift.io`),
);

function groupOfType(type: string): string {
  const dot = type.indexOf('.');
  return dot < 0 ? '' : type.slice(dot + 1);
}

/** Whether objects of a `typeOf` type have no namespace. A custom kind that is not well known counts as namespaced. */
export function isClusterScoped(type: string): boolean {
  if (CLUSTER_SCOPED.has(type)) return true;
  return CLUSTER_SCOPED_GROUPS.has(groupOfType(type)) && type !== 'ImagePolicy.config.openshift.io';
}

/** Whether a `typeOf` type is part of OpenShift, and so missing from other clusters. */
export function isOpenShiftType(type: string): boolean {
  return OPENSHIFT_GROUPS.has(groupOfType(type));
}
