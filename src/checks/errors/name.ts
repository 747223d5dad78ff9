import { isOpenShiftType } from '../../k8s/kinds';
import type { ObjectMeta, OwnerReference } from '../../k8s/types';
import { dnsLabel, dnsSubdomain, pathSegment, qualifiedName, serviceName, tooLong } from './walk/formats';
import { type Place, type Problem, type RuleCheck, each, on, show } from './walk/rule';

function atMost(limit: number, reason: string, format = dnsSubdomain): (name: string) => Problem {
  return (name) => {
    const problem = tooLong(name, limit);
    return problem ? `${problem}, since ${reason}` : format(name);
  };
}

const FORMATS = new Map<string, (name: string) => Problem>([
  ['Namespace', dnsLabel],
  ['Project.project.openshift.io', dnsLabel],
  ['Service', serviceName],
  ['StatefulSet.apps', atMost(52, "its pods' revision label adds 11 more", dnsLabel)],
  ['CronJob.batch', atMost(52, "its Jobs' names add 11 more")],
  ['BuildConfig.build.openshift.io', dnsSubdomain],
  ['Route.route.openshift.io', dnsSubdomain],
  [
    'ImageStream.image.openshift.io',
    (name) =>
      !/^[a-z0-9]+(?:[._-][a-z0-9]+)*$/.test(name) && `${show(name)} is not valid; use a-z, 0-9, "-", "_" and "."`,
  ],
  ...[
    'APIService.apiregistration.k8s.io',
    'CertificateSigningRequest.certificates.k8s.io',
    'CSIDriver.storage.k8s.io',
    'Event',
    'IPAddress.networking.k8s.io',
    'PodDisruptionBudget.policy',
    ...['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'].map((kind) => `${kind}.rbac.authorization.k8s.io`),
  ].map((type) => [type, pathSegment] as const),
]);

const jobName = atMost(63, 'it becomes a label of its pods');

function objectName({ name, generateName }: ObjectMeta, { type, manifest }: Place): Problem {
  const isJob = type === 'Job.batch' && !manifest.spec?.manualSelector;
  const format = isJob ? jobName : (FORMATS.get(type) ?? (isOpenShiftType(type) ? pathSegment : dnsSubdomain));
  if (name) return format(name);
  // The server cuts a prefix short and adds five characters.
  return generateName ? format(`${generateName.slice(0, 47)}xxxxx`) : 'is required; add it';
}

/** The name of an object, or of one that it refers to, that no object of that kind can have. */
export const name: RuleCheck = {
  id: 'name',
  rules: {
    ObjectMeta: (metadata: ObjectMeta, at) => {
      if (at.path.length !== 1) return;
      at.report(objectName(metadata, at), metadata.name || !metadata.generateName ? 'name' : 'generateName');
      if (metadata.namespace) at.report(dnsLabel(metadata.namespace), 'namespace');
      metadata.finalizers?.forEach((text, index) => at.report(qualifiedName(text), 'finalizers', index));
    },
    'ObjectMeta.ownerReferences': (owners: OwnerReference[], at) =>
      at.path.length === 2 && owners.filter((owner) => owner.controller).length > 1 && 'has two controllers; keep one',
    ...on(['Container.name', 'Volume.name', 'PodSpec.hostname', 'PodSpec.subdomain', 'ServicePort.name'], dnsLabel),
    ...on(['StatefulSetSpec.serviceName', 'PodResourceClaim.name', 'ResourceClaim.request'], dnsLabel),
    'PodAffinityTerm.namespaces': each(dnsLabel),
    'IngressServiceBackend.name': serviceName,
    ...on(['CrossVersionObjectReference.name', 'CrossVersionObjectReference.kind', 'RoleRef.name'], pathSegment),
    ...on(
      [
        'ConfigMapKeySelector.name',
        'SecretKeySelector.name',
        'ConfigMapEnvSource.name',
        'SecretEnvSource.name',
        'IngressSpec.ingressClassName',
        'IngressTLS.secretName',
        'PersistentVolumeClaimSpec.storageClassName',
        'PersistentVolumeClaimSpec.volumeAttributesClassName',
        'PersistentVolumeSpec.storageClassName',
        'PodResourceClaim.resourceClaimName',
        'PodResourceClaim.resourceClaimTemplateName',
        'PodSpec.nodeName',
        'PodSpec.priorityClassName',
        'PodSpec.runtimeClassName',
        'PodSpec.serviceAccountName',
      ],
      dnsSubdomain,
    ),
  },
};
