// What we assume of a custom kind that nobody has described. We know no operator's schema, so we go by names.
import { isPlainMap } from '../base/data';
import { groupOfType } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { type Kind, type Need, named } from './kind';
import { INTERNAL_REGISTRY } from './openshift-builds';

/** An app's objects and labels often share its name, so a name counts only in a field that speaks of the kind. */
const FIELDS = {
  Secret: /secret(?!store)|credential|password|token|auth|cert|tls/i,
  ConfigMap: /config/i,
  ServiceAccount: /account/i,
};

/** Groups whose kinds often bear an app's name, and make nothing under it. */
const MAKE_NOTHING = /^[^.]*$|(k8s|openshift|istio|cert-manager|external-secrets|traefik)\.io$/;

/** The groups of the operators of clouds, databases, queues and buckets. */
const STORES = new RegExp(
  [
    'crossplane|upbound|cnrm[.]cloud|k8s[.]aws$|azure[.]com$|objectbucket|min[.]io$',
    'cnpg|zalan[.]do$|crunchydata|percona|mariadb|mysql|mongodb|redis|clickhouse|elastic|opensearch|strimzi|confluent|rabbitmq|nats[.]io$',
  ].join('|'),
);

/** Groups whose objects a pod may need although it names none: policies, add-ons and those stores. */
const NEEDED_UNSEEN = new RegExp(
  [
    '(?<!gateway.networking)[.]k8s[.]io$|openshift[.]io$|^operators[.]coreos',
    'cilium|calico|istio|linkerd|k8s[.]ovn|cni[.]cncf|kyverno|gatekeeper|karpenter|metallb|opentelemetry|^trust[.]|secrets-store',
    STORES.source,
  ].join('|'),
);

/** In those groups, how the store's own kinds end. A user, a grant or a firewall rule must go when it leaves git. */
const STORE_KINDS = `Cluster Database DB Instance Server Table Dataset Keyspace Topic Queue Stream Vhost KeyValue
  ObjectStore Bucket BucketClaim Tenant Disk Volume FileSystem Repository Key StorageAccount ReplicationGroup Kafka
  KafkaNodePool postgresql Elasticsearch Redis RedisReplication RedisFailover MongoDBCommunity MySQL
  Installation`.split(/\s+/);

/** Keys that give access, and so are no store. */
const CREDENTIAL_KIND = /(?:Access|Account|A[Pp][Ii]|H[Mm][Aa][Cc]|Public)Key$/;

/** Kinds of any group that are data by their name. */
const DATA_KIND = /^(?:Database|Bucket|VolumeSnapshot|VolumeSnapshotContent|DataVolume)$/;

/** Fields by which a spec asks for a disk. */
const CLAIMS_STORAGE = /^(?:\w*[vV]olumeClaim(?:Templates?|Spec)|storageClass(?:Name)?|storageSize|persistence)$/;

function asksForStorage(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(([key, field]: [string, Manifest[string]]) => {
    // A pod's own volumes are made elsewhere, or go with the pod.
    if (key === 'volumes' || !field || field.enabled === false) return false;
    return CLAIMS_STORAGE.test(key) || (key === 'storage' && Boolean(field.size)) || asksForStorage(field);
  });
}

/** Whether an object seems to hold data. A wrong yes leaves an object behind, and a wrong no deletes a database. */
function guessData(type: string): Kind['holdsDataIf'] {
  const [kind = ''] = type.split('.', 1);
  const isStore = STORES.test(groupOfType(type)) && STORE_KINDS.some((ending) => kind.endsWith(ending));
  if ((isStore && !CREDENTIAL_KIND.test(kind)) || DATA_KIND.test(kind)) return () => true;
  // A pipeline's workspaces last for one run.
  return /tekton\.dev$|argoproj\.io$|keda\.sh$|(?:k8s|openshift)\.io$/.test(type)
    ? undefined
    : ({ spec }) => asksForStorage(spec);
}

/** `path` is the keys that lead to the value, with a dot before each. */
function mentionsIn(value: unknown, path: string, namespace: string | undefined): Need[] {
  if (Array.isArray(value)) return value.flatMap((item) => mentionsIn(item, path, namespace));
  if (typeof value === 'string') {
    const field = path.endsWith('.name') ? path : path.slice(path.lastIndexOf('.'));
    return Object.entries(FIELDS).flatMap(([kind, pattern]) =>
      pattern.test(field) ? { kind, name: value, namespace, use: 'mention' } : [],
    );
  }
  if (!isPlainMap(value)) return [];
  const { kind, name } = value;
  const home = typeof value.namespace === 'string' ? value.namespace : namespace;
  const isReference = typeof kind === 'string' && typeof name === 'string';
  return [
    ...(isReference && Object.hasOwn(FIELDS, kind) ? named(kind, [name], { namespace: home, use: 'mention' }) : []),
    ...Object.entries(value).flatMap(([key, field]) =>
      isReference && key === 'name' ? [] : mentionsIn(field, `${path}.${key}`, home),
    ),
  ];
}

/** The objects that a spec seems to name. */
export const guessNeeds = ({ spec }: Manifest): Need[] => mentionsIn(spec, '', undefined);

function builtImagesIn(value: unknown): string[] {
  if (typeof value === 'string') {
    // A build with `output` has a hash for its tag.
    return value.startsWith(`${INTERNAL_REGISTRY}/`) || /\/.+:[0-9a-f]{12}$/.test(value) ? [value] : [];
  }
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(builtImagesIn) : [];
}

/** The guesses for a kind. What its description says takes their place. */
export function guessesFor(type: string, isDescribed: boolean): Omit<Kind, 'type'> {
  const group = groupOfType(type);
  if (!group.includes('.') || /^(?:networking|apiextensions)\.k8s\.io$|^(?:build|image)\.openshift\.io$/.test(group))
    return {};
  const unknown = !isDescribed && !MAKE_NOTHING.test(group);
  return {
    needs: guessNeeds,
    images: ({ spec }) => builtImagesIn(spec),
    operated: !NEEDED_UNSEEN.test(group),
    holdsDataIf: isDescribed ? undefined : guessData(type),
    makesPods: unknown,
    makesUnknown: unknown,
  };
}
