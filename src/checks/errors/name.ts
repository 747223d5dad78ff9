import { structOfKind } from '../../k8s/schema';
import type { Manifest, ObjectMeta, OwnerReference } from '../../k8s/types';
import { DIGIT_SERVICE_NAMES_SINCE, OLDEST_ASSUMED, minorOf } from '../../k8s/versions';
import { isOpenShiftType } from '../../kinds/openshift';
import { dnsLabel, dnsSubdomain, imageStreamName, pathSegment, qualifiedName, tooLong } from './walk/formats';
import { REQUIRED, type Problem, type RuleContext, each, errorCheck, on, onFields, show } from './walk/rule';

function atMost(limit: number, reason: string, format = dnsSubdomain): (name: string) => Problem {
  return (name) => {
    const problem = tooLong(name, limit);
    return problem ? `${problem}, since ${reason}` : format(name);
  };
}

function serviceName(name: string, { stage }: RuleContext): Problem {
  const needsLetter = (minorOf(stage.kubernetesVersion) ?? OLDEST_ASSUMED) < DIGIT_SERVICE_NAMES_SINCE;
  const fix = `start a Service's name with a letter, unless kubernetesVersion is 1.${DIGIT_SERVICE_NAMES_SINCE} or later`;
  return dnsLabel(name) || (needsLetter && /^\d/.test(name) && `${show(name)} starts with a digit; ${fix}`);
}

const FORMATS = new Map<string, (name: string, at: RuleContext) => Problem>([
  ['Namespace', dnsLabel],
  ['Project.project.openshift.io', dnsLabel],
  ['Service', serviceName],
  ['StatefulSet.apps', atMost(52, "its pods' revision label adds 11 more", dnsLabel)],
  ['CronJob.batch', atMost(52, "its Jobs' names add 11 more")],
  ['BuildConfig.build.openshift.io', dnsSubdomain],
  ['Route.route.openshift.io', dnsSubdomain],
  ['ImageStream.image.openshift.io', imageStreamName],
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

function objectNames({ name, generateName, namespace }: ObjectMeta, at: RuleContext): void {
  const { type, manifest } = at;
  const isJob = type === 'Job.batch' && !manifest.spec?.manualSelector;
  const rule = isJob ? jobName : (FORMATS.get(type) ?? (isOpenShiftType(type) ? pathSegment : dnsSubdomain));
  const format = (text: string): Problem => rule(text, at);
  at.report(name ? format(name) : !generateName && REQUIRED, 'name');
  // A prefix may end in a dash, and the server cuts a long one short.
  if (generateName && format(generateName.length > 253 ? generateName : generateName.slice(0, 47).replace(/-$/, 'x'))) {
    at.report(format(generateName), 'generateName');
  }
  if (namespace) at.report(dnsLabel(namespace), 'namespace');
}

function finalizer(name: string, { manifest: { apiVersion, kind } }: RuleContext): Problem {
  const isStrict = /^(?:v1$|apps|autoscaling|batch|networking|rbac|(?:build|image|route)\.openshift)/.test(apiVersion);
  const needsDomain = isStrict && structOfKind(apiVersion, kind) && !STANDARD_FINALIZERS.includes(name);
  return (
    qualifiedName(name) ||
    (needsDomain && !name.includes('/') && `${show(name)} needs a domain, as in "example.com/${name}"`)
  );
}

/** Refuses an invalid name. The limit is 52 characters for a CronJob or StatefulSet, and 63 for a Job or Service. */
export const name = errorCheck('name', {
  ObjectMeta: (metadata: ObjectMeta, at) => at.path.length === 1 && objectNames(metadata, at),
  'ObjectMeta.finalizers': (names: string[], at) => at.path.length === 2 && each(finalizer)(names, at),
  'ObjectMeta.ownerReferences': (owners: OwnerReference[], at) =>
    at.path.length === 2 && owners.filter((owner) => owner.controller).length > 1 && 'has two controllers; keep one',
  ...on(['Container.name', 'Volume.name', 'PodSpec.hostname', 'PodSpec.subdomain', 'ServicePort.name'], dnsLabel),
  ...on(['StatefulSetSpec.serviceName', 'PodResourceClaim.name', 'ResourceClaim.request'], dnsLabel),
  'PodAffinityTerm.namespaces': each(dnsLabel),
  // The server validates these two as name prefixes, so they may end in a dash.
  ...on(
    ['ConfigMapEnvSource.name', 'SecretEnvSource.name'],
    (name: string) => dnsSubdomain(name.replace(/.-$/, 'a')) && dnsSubdomain(name),
  ),
  CustomResourceDefinition: ({ metadata, spec }: Manifest, at) => {
    const wanted = `${spec.names.plural}.${spec.group}`;
    if (metadata.name === wanted) return;
    at.report(`must be the plural and the group; write ${show(wanted)}`, 'metadata', 'name');
  },
  'IngressServiceBackend.name': serviceName,
  ...onFields('CrossVersionObjectReference', ['name', 'kind'], pathSegment),
  ...onFields('AutoscalingV1CrossVersionObjectReference', ['name', 'kind'], pathSegment),
  'RoleRef.name': pathSegment,
  ...on(['ConfigMapKeySelector.name', 'SecretKeySelector.name', 'IngressTLS.secretName'], dnsSubdomain),
  ...on(['IngressSpec.ingressClassName', 'PersistentVolumeSpec.storageClassName'], dnsSubdomain),
  ...onFields('PersistentVolumeClaimSpec', ['storageClassName', 'volumeAttributesClassName'], dnsSubdomain),
  ...onFields('PodResourceClaim', ['resourceClaimName', 'resourceClaimTemplateName'], dnsSubdomain),
  ...onFields('PodSpec', ['nodeName', 'priorityClassName', 'runtimeClassName', 'serviceAccountName'], dnsSubdomain),
});
