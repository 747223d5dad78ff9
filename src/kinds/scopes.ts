import { groupOfType } from '../k8s/manifest';

/** The types of a group's kinds, which are given with spaces between them. */
export const typesIn = (group: string, kinds: string): string[] =>
  kinds.split(' ').map((kind) => (group ? `${kind}.${group}` : kind));

// The cluster-wide kinds of which we know nothing else.
// Written out, so that a synth that checks nothing reads no schema. A test holds the built-in ones to the schema.
const CLUSTER_SCOPED: ReadonlySet<string> = new Set([
  ...typesIn('', 'ComponentStatus Node'),
  ...typesIn('admissionregistration.k8s.io', 'MutatingAdmissionPolicy MutatingAdmissionPolicyBinding'),
  ...typesIn('admissionregistration.k8s.io', 'ValidatingAdmissionPolicy'),
  ...typesIn('authentication.k8s.io', 'SelfSubjectReview TokenReview'),
  ...typesIn('authorization.k8s.io', 'SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview'),
  ...typesIn('certificates.k8s.io', 'CertificateSigningRequest ClusterTrustBundle'),
  ...typesIn('flowcontrol.apiserver.k8s.io', 'FlowSchema PriorityLevelConfiguration'),
  ...typesIn('networking.k8s.io', 'IPAddress ServiceCIDR'),
  ...typesIn('policy', 'PodSecurityPolicy'),
  ...typesIn('resource.k8s.io', 'DeviceClass DeviceTaintRule ResourceSlice'),
  ...typesIn('storage.k8s.io', 'CSIDriver CSINode VolumeAttachment VolumeAttributesClass'),

  ...typesIn('authorization.openshift.io', 'ClusterRole ClusterRoleBinding'),
  ...typesIn('image.openshift.io', 'Image ImageSignature'),
  ...typesIn('operator.openshift.io', 'Authentication CSISnapshotController CloudCredential ClusterCSIDriver Config'),
  ...typesIn('operator.openshift.io', 'CertManager Console DNS Etcd ImageContentSourcePolicy KubeAPIServer Network'),
  ...typesIn('operator.openshift.io', 'KubeControllerManager KubeScheduler MachineConfiguration ServiceCA Storage'),
  ...typesIn('project.openshift.io', 'ProjectRequest'),
  ...typesIn('quota.openshift.io', 'ClusterResourceQuota'),
  ...typesIn('security.openshift.io', 'RangeAllocation SecurityContextConstraints'),

  ...typesIn('apiextensions.crossplane.io', 'CompositeResourceDefinition Composition EnvironmentConfig'),
  ...typesIn('trust.cert-manager.io', 'Bundle'),
  ...typesIn('k8s.ovn.org', 'EgressIP'),
  ...typesIn('karpenter.k8s.aws', 'EC2NodeClass'),
  ...typesIn('karpenter.sh', 'NodeClaim NodePool'),
  ...typesIn('cilium.io', 'CiliumClusterwideNetworkPolicy CiliumLoadBalancerIPPool'),
  ...typesIn('crd.projectcalico.org', 'GlobalNetworkPolicy GlobalNetworkSet IPPool'),
  ...typesIn('projectcalico.org', 'GlobalNetworkPolicy GlobalNetworkSet IPPool'),
  ...typesIn('external-secrets.io', 'ClusterExternalSecret ClusterPushSecret'),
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

export function isListedAsClusterScoped(type: string): boolean {
  if (CLUSTER_SCOPED.has(type)) return true;
  return CLUSTER_SCOPED_GROUPS.has(groupOfType(type)) && type !== 'ImagePolicy.config.openshift.io';
}
