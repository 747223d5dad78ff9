import { isOpenShiftType } from '../../k8s/kinds';
import { structOfKind } from '../../k8s/schema';
import type { Manifest, ObjectMeta, OwnerReference } from '../../k8s/types';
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

const STANDARD_FINALIZERS = ['kubernetes', 'orphan', 'foregroundDeletion'];

function objectNames({ name, generateName, namespace }: ObjectMeta, at: Place): void {
  const { type, manifest } = at;
  const isJob = type === 'Job.batch' && !manifest.spec?.manualSelector;
  const format = isJob ? jobName : (FORMATS.get(type) ?? (isOpenShiftType(type) ? pathSegment : dnsSubdomain));
  at.report(name ? format(name) : !generateName && 'is required; add it', 'name');
  // A prefix may end in a dash, and the server cuts a long one short.
  if (generateName && format(generateName.length > 253 ? generateName : generateName.slice(0, 47).replace(/-$/, 'x'))) {
    at.report(format(generateName), 'generateName');
  }
  if (namespace) at.report(dnsLabel(namespace), 'namespace');
}

function finalizer(name: string, { manifest: { apiVersion, kind } }: Place): Problem {
  const isStrict = /^(?:v1$|apps|autoscaling|batch|networking|rbac)/.test(apiVersion);
  const needsDomain = isStrict && structOfKind(apiVersion, kind) && !STANDARD_FINALIZERS.includes(name);
  return (
    qualifiedName(name) ||
    (needsDomain && !name.includes('/') && `${show(name)} needs a domain, as in "example.com/${name}"`)
  );
}

/** The name of an object, or of one that it refers to, that no object of that kind can have. */
export const name: RuleCheck = {
  id: 'name',
  rules: {
    ObjectMeta: (metadata: ObjectMeta, at) => at.path.length === 1 && objectNames(metadata, at),
    'ObjectMeta.finalizers': (names: string[], at) => at.path.length === 2 && each(finalizer)(names, at),
    'ObjectMeta.ownerReferences': (owners: OwnerReference[], at) =>
      at.path.length === 2 && owners.filter((owner) => owner.controller).length > 1 && 'has two controllers; keep one',
    ...on(['Container.name', 'Volume.name', 'PodSpec.hostname', 'PodSpec.subdomain', 'ServicePort.name'], dnsLabel),
    ...on(['StatefulSetSpec.serviceName', 'PodResourceClaim.name', 'ResourceClaim.request'], dnsLabel),
    'PodAffinityTerm.namespaces': each(dnsLabel),
    // The server checks these two as it would a prefix.
    ...on(
      ['ConfigMapEnvSource.name', 'SecretEnvSource.name'],
      (name: string) => dnsSubdomain(name.replace(/.-$/, 'a')) && dnsSubdomain(name),
    ),
    CustomResourceDefinition: ({ metadata, spec }: Manifest, at) => {
      const wanted = `${spec.names.plural}.${spec.group}`;
      at.report(
        metadata.name !== wanted && `must be the plural and the group; write ${show(wanted)}`,
        'metadata',
        'name',
      );
    },
    'IngressServiceBackend.name': serviceName,
    ...on(
      [
        'CrossVersionObjectReference.name',
        'CrossVersionObjectReference.kind',
        'AutoscalingV1CrossVersionObjectReference.name',
        'AutoscalingV1CrossVersionObjectReference.kind',
        'RoleRef.name',
      ],
      pathSegment,
    ),
    ...on(
      [
        'ConfigMapKeySelector.name',
        'SecretKeySelector.name',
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
