// What we assume of a custom kind that nobody has described. We know no operator's schema, so we go by names.
import { isPlainMap } from '../base/data';
import { groupOfType } from '../k8s/manifest';
import { isQuantity } from '../k8s/quantity';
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
    'stackgres|cockroachlabs|pingcap|scylladb|kubedb|aiven|redpanda|rook[.]io$|longhorn',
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
  ObjectStore Bucket BucketClaim Tenant Disk Volume Snapshot FileSystem Filesystem BlockPool Repository CryptoKey
  StorageAccount DatabaseAccount ResourceGroup ReplicationGroup Kafka KafkaNodePool postgresql PostgreSQL Postgres MySQL
  Elasticsearch Redis RedisReplication RedisFailover MongoDBCommunity AtlasDeployment Installation`.split(/\s+/);

/** Kinds with such an ending that are no store. */
const NO_STORE = /^(?:RouteTable|ApmServer|ElasticMapsServer)$/;

/** Types that are data by their kind's name in any group, or by a plain name in their own. */
const DATA_TYPE =
  /^(?:Database|Bucket|VolumeSnapshot|VolumeSnapshotContent|DataVolume)\.|^Key\.(?:kms|keyvault)\.|^(?:Account|Container)\.(?:storage|cosmosdb)\.|^Domain\.opensearch/;

/** Groups whose objects speak of disks that are others', or that last for one run. */
const HAVE_NO_DISKS =
  /kyverno|gatekeeper|capsule|tekton\.dev$|argoproj\.io$|keda\.sh$|^actions\.|(?:k8s|openshift)\.io$/;

/** Fields by which a spec asks for a disk. */
const CLAIMS_STORAGE =
  /^(?:\w*[vV]olumeClaim(?:Templates?|Spec)|dataVolumeTemplates|storageClass(?:Name)?|storageSize|persistence|persistentVolume)$/;

function asksForStorage(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(([key, field]: [string, Manifest[string]]) => {
    // A pod's own volumes are made elsewhere, or go with the pod.
    if (key === 'volumes' || !field || field.enabled === false) return false;
    const size: unknown = key === 'storage' && (field.size ?? field.capacity ?? field);
    return CLAIMS_STORAGE.test(key) || isQuantity(size) || asksForStorage(field);
  });
}

/** Whether an object seems to hold data. A wrong yes leaves an object behind, and a wrong no deletes a database. */
function guessData(type: string): Kind['holdsDataIf'] {
  const [kind = ''] = type.split('.', 1);
  const isStore = STORES.test(groupOfType(type)) && STORE_KINDS.some((ending) => kind.endsWith(ending));
  if ((isStore && !NO_STORE.test(kind)) || DATA_TYPE.test(type)) return () => true;
  return HAVE_NO_DISKS.test(groupOfType(type)) ? undefined : ({ spec }) => asksForStorage(spec);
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
