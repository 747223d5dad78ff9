// What the API server refuses when Argo CD applies a changed object, which it does as `kubectl apply` does.
import { canonicalJson, mapsIn } from '../k8s/data';
import type { FieldChange } from '../k8s/diff';
import { nameOf, typeOf } from '../k8s/manifest';
import { parseQuantity } from '../k8s/quantity';
import type { Manifest } from '../k8s/types';
import type { Pair } from './states';

/** An object that stays and changes. Both versions are normalized, and `fields` are their differences. */
export interface Update {
  readonly before: Manifest;
  readonly after: Manifest;
  readonly fields: readonly FieldChange[];
  /** Both versions as written, since what an apply removes depends on that. */
  readonly source: Pair<Manifest>;
  readonly kubernetesVersion?: string;
}

export interface Refusal {
  readonly message: string;
  readonly fix: string;
}

type Rule = (update: Update) => Refusal | undefined;

export function isWithin(path: string, parent: string): boolean {
  return path.startsWith(parent) && /^($|[.[])/.test(path.slice(parent.length));
}

/** `kubectl delete` for the object. */
function deletion({ after }: Update, ...flags: string[]): string {
  const namespace = after.metadata.namespace ? ['-n', after.metadata.namespace] : [];
  return `"${['kubectl delete', after.kind.toLowerCase(), nameOf(after), ...namespace, ...flags].join(' ')}"`;
}

const RECREATE = (update: Update): string => `give it a new name, or run ${deletion(update)} just before the sync`;

/** Fields that the cluster fills in with a value of its own, which git does not show. */
const ASSIGNED = new Set(['spec.storageClassName', 'spec.volumeName', 'spec.clusterIP', 'spec.host']);

/** The server remembers each version that it has stored objects in, and a definition must go on listing those. */
function storedVersion({ before, after }: Update): Refusal | undefined {
  const versionsOf = ({ spec }: Manifest): { name: string; storage?: boolean }[] => mapsIn(spec?.versions);
  const stored = versionsOf(before).find(({ storage }) => storage)?.name;
  if (stored === undefined || versionsOf(after).some(({ name }) => name === stored)) return undefined;
  return {
    message: `spec.versions must keep ${stored}, in which its objects are stored`,
    fix: `keep ${stored} with storage: false, until its objects are migrated and it has left status.storedVersions`,
  };
}

/** Refuses a change within any of `paths`, but for those that `allowed` picks. */
function immutable(
  paths: string[],
  fix: (update: Update) => string = RECREATE,
  allowed: (change: FieldChange, update: Update) => unknown = () => false,
): Rule {
  return (update) => {
    const refused = update.fields.filter(
      (change) => paths.some((path) => isWithin(change.path, path)) && !allowed(change, update),
    );
    if (refused.length === 0) return undefined;
    const named = refused.slice(0, 3).map(({ path }) => path.replace(/\[\*\]$/, ''));
    const more = refused.length > 3 ? ` and ${refused.length - 3} more` : '';
    const assigned = refused.every(({ path, before, after }) => ASSIGNED.has(path) && !before && after !== 'None');
    const unless = assigned ? ', unless this is the value that the cluster gave it' : '';
    return { message: `${named.join(', ')}${more} cannot change${unless}`, fix: fix(update) };
  };
}

const inSpec = (...fields: string[]): string[] => fields.map((field) => `spec.${field}`);
const anyOf = (path: string, parents: string[]): boolean => parents.some((parent) => isWithin(path, parent));

const SELECTOR = immutable(['spec.selector'], (update) => {
  const labels = JSON.stringify(update.before.spec?.selector?.matchLabels ?? {});
  return `keep the old one (selector: ${labels}); or, at the cost of all its pods, ${RECREATE(update)}`;
});

/** Deleting a StatefulSet this way leaves its pods and claims for the new one to adopt. */
const orphaning = (update: Update): string =>
  `undo it, or run ${deletion(update, '--cascade=orphan')} just before the sync, which keeps the pods and claims`;

const ON_DELETE: Rule = (update) => {
  const { before, after } = update.source;
  const [was, now] = [before.spec?.updateStrategy, after.spec?.updateStrategy];
  if (now?.type !== 'OnDelete' || now.rollingUpdate === null || was?.type || was?.rollingUpdate) return undefined;
  return {
    message: 'OnDelete cannot stand beside the rollingUpdate that the server filled in',
    fix: orphaning(update),
  };
};

const SCHEDULING = [
  ...inSpec('template.metadata.labels', 'template.metadata.annotations'),
  ...['nodeSelector', 'affinity.nodeAffinity', 'tolerations', 'schedulingGates'].map((f) => `spec.template.spec.${f}`),
];

function jobAllows({ path }: FieldChange, { before, after }: Update): boolean {
  if (path !== 'spec.completions') return before.spec?.suspend === true && anyOf(path, SCHEDULING);
  const { completions, parallelism = 1, completionMode } = after.spec ?? {};
  // A Job made with neither field has one completion, whatever its parallelism becomes.
  const [was, wasParallel] = [before.spec?.completions, before.spec?.parallelism !== undefined];
  if (was === undefined && !wasParallel && completions === 1) return true;
  return completionMode === 'Indexed' && (completions ?? 1) === parallelism;
}

const storageOf = (claim: Manifest): unknown => claim.spec?.resources?.requests?.storage;
const NEW_CLAIM = (): string => 'undo it, or add a claim under a new name and copy the data over';

const SHRINKING: Rule = ({ before, after }) => {
  if (!(parseQuantity(storageOf(after))! < parseQuantity(storageOf(before))!)) return undefined;
  return { message: `a claim cannot shrink from ${storageOf(before)} to ${storageOf(after)}`, fix: NEW_CLAIM() };
};

const hasAddress = (service: Manifest): boolean => service.spec?.type !== 'ExternalName';
const isBalanced = (service: Manifest): boolean => service.spec?.type === 'LoadBalancer';

function serviceAllows({ path, after: value }: FieldChange, { before, after }: Update): boolean {
  if (path === 'spec.loadBalancerClass') return !isBalanced(before) || !isBalanced(after);
  // The server keeps an address or port that is no longer written.
  if (value === undefined) return !(before.spec?.clusterIP === 'None' && after.spec?.type && hasAddress(after));
  if (!hasAddress(before) || !hasAddress(after)) return true;
  if (path === 'spec.healthCheckNodePort') return before.spec?.externalTrafficPolicy !== 'Local' || !isBalanced(before);
  // A second family may come and go.
  if (path === 'spec.ipFamilies')
    return (before.spec?.ipFamilies ?? after.spec?.ipFamilies)?.[0] === after.spec?.ipFamilies?.[0];
  return path === 'spec.clusterIPs' && before.spec?.clusterIP === after.spec?.clusterIPs?.[0];
}

const FROZEN = immutable(
  ['data', 'binaryData', 'immutable'],
  () => 'it is marked immutable, so give the new content a new name',
  (_, { before }) => before.immutable !== true,
);

function podAllows({ path }: FieldChange, { before, after }: Update): boolean {
  if (/^spec\.(initContainers|containers)\[[^\]]+\]\.image$/.test(path)) return true;
  if (path === 'spec.activeDeadlineSeconds') {
    return after.spec?.activeDeadlineSeconds <= (before.spec?.activeDeadlineSeconds ?? Infinity);
  }
  return false;
}

const BINDING = [immutable(['roleRef'])];

const RULES = new Map<string, Rule[]>(
  Object.entries({
    'Deployment.apps': [SELECTOR],
    'DaemonSet.apps': [SELECTOR],
    'ReplicaSet.apps': [SELECTOR],
    'StatefulSet.apps': [
      SELECTOR,
      ON_DELETE,
      immutable(inSpec('serviceName', 'podManagementPolicy'), orphaning),
      immutable(
        ['spec.volumeClaimTemplates'],
        (update) => `${orphaning(update)}; claims that exist stay as they are, so edit those by hand`,
      ),
      immutable(['spec.revisionHistoryLimit'], orphaning, (_, { kubernetesVersion }) => {
        return !(Number(kubernetesVersion?.split('.')[1]) <= 31);
      }),
    ],
    'Job.batch': [
      immutable(
        inSpec(
          ...['template', 'selector', 'completions', 'completionMode', 'backoffLimitPerIndex'],
          ...['podFailurePolicy', 'successPolicy', 'managedBy'],
        ),
        (update) => `make it a Task with run: 'on-change' or 'every-sync', ${RECREATE(update)}`,
        jobAllows,
      ),
    ],
    Pod: [immutable(['spec'], RECREATE, podAllows)],
    PersistentVolumeClaim: [
      SHRINKING,
      immutable(['spec'], NEW_CLAIM, ({ path }) =>
        anyOf(path, inSpec('resources.requests.storage', 'volumeAttributesClassName')),
      ),
    ],
    PersistentVolume: [
      immutable(['spec'], RECREATE, ({ path }, { before }) => {
        if (isWithin(path, 'spec.nodeAffinity')) return !before.spec?.nodeAffinity;
        const mutable = inSpec('capacity', 'accessModes', 'claimRef', 'storageClassName', 'mountOptions');
        return anyOf(path, [...mutable, ...inSpec('persistentVolumeReclaimPolicy', 'volumeAttributesClassName')]);
      }),
    ],
    Service: [
      immutable(
        inSpec('clusterIP', 'clusterIPs', 'ipFamilies', 'loadBalancerClass', 'healthCheckNodePort'),
        RECREATE,
        serviceAllows,
      ),
    ],
    ConfigMap: [FROZEN],
    Secret: [FROZEN, immutable(['type'])],
    ResourceQuota: [
      immutable(['spec.scopes'], RECREATE, (_, { before, after }) => {
        const [was, now] = [before, after].map((quota) => canonicalJson([quota.spec?.scopes ?? []].flat().sort()));
        return was === now;
      }),
    ],
    'RoleBinding.rbac.authorization.k8s.io': BINDING,
    'ClusterRoleBinding.rbac.authorization.k8s.io': BINDING,
    'StorageClass.storage.k8s.io': [immutable(['provisioner', 'parameters', 'reclaimPolicy', 'volumeBindingMode'])],
    'PriorityClass.scheduling.k8s.io': [immutable(['value', 'preemptionPolicy'])],
    'IngressClass.networking.k8s.io': [immutable(['spec.controller'])],
    'RuntimeClass.node.k8s.io': [immutable(['handler'])],
    'CustomResourceDefinition.apiextensions.k8s.io': [
      immutable(inSpec('scope', 'names.kind'), () => 'undo it: deleting a definition deletes every object of its kind'),
      storedVersion,
    ],
    'Route.route.openshift.io': [
      immutable(['spec.wildcardPolicy']),
      immutable(
        inSpec('host', 'subdomain'),
        (update) =>
          `that takes the right to update routes/custom-host, which a project's admin lacks; grant it, ${RECREATE(update)}`,
        (change) => change.path === 'spec.host' && change.after === undefined,
      ),
    ],
  }),
);

export function refusalsOf(update: Update): Refusal[] {
  return (RULES.get(typeOf(update.after)) ?? []).flatMap((rule) => rule(update) ?? []);
}

/** What the server accepts, but with another result than the change suggests. */
export function caveatsOf({ before, after, fields, kubernetesVersion }: Update): string[] {
  const changed = (path: string): boolean => fields.some((field) => isWithin(field.path, path));
  const caveats: [applies: unknown, text: string][] = [];
  switch (typeOf(after)) {
    case 'PersistentVolumeClaim':
      caveats.push([
        parseQuantity(storageOf(after))! > parseQuantity(storageOf(before))!,
        'can grow only if it is bound and its storage class allows expansion',
      ]);
      break;
    case 'Service':
      caveats.push([
        before.spec?.clusterIP === 'None' && !after.spec?.clusterIP && !after.spec?.type,
        'stays headless until it is deleted and made again',
      ]);
      break;
    case 'StatefulSet.apps':
      caveats.push([
        changed('spec.revisionHistoryLimit') && !kubernetesVersion,
        'changes its revisionHistoryLimit, which Kubernetes 1.31 and older refuse',
      ]);
      break;
    case 'Route.route.openshift.io':
      caveats.push([before.spec?.host && !after.spec?.host, `keeps the host ${before.spec?.host} until it is deleted`]);
      break;
    case 'Application.argoproj.io':
      caveats.push(
        [
          changed('spec.source.targetRevision') || changed('spec.source.repoURL'),
          'follows another revision or repository now; this plan holds only if that has this dist/',
        ],
        [
          after.spec?.syncPolicy?.automated?.prune && !before.spec?.syncPolicy?.automated?.prune,
          'starts to prune, and so also deletes what earlier commits removed, which this plan cannot see',
        ],
      );
  }
  return caveats.flatMap(([applies, text]) => (applies ? text : []));
}
