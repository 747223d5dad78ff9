import { canonicalJson, fieldOfEach, isPlainMap, mapsIn } from '../base/data';
import type { FieldChange } from '../k8s/diff';
import { typeOf } from '../k8s/manifest';
import type { Manifest, ServicePort } from '../k8s/types';
import { healthByPhase, healthy, progressing } from './health';
import { type Kind, named } from './kind';
import { RECREATE, type Update, immutable, inSpec } from './updates';

const SERVING_CERTIFICATE = ['beta', 'alpha'].map((level) => `service.${level}.openshift.io/serving-cert-secret-name`);

export const isNamespace = (object: Pick<Manifest, 'apiVersion' | 'kind'>): boolean => typeOf(object) === 'Namespace';

/** The labels that a Service selects by. None if something else keeps its endpoints. */
export function selectorOf({ spec }: Manifest): Record<string, string> | undefined {
  const selector: unknown = spec?.selector;
  if (!isPlainMap(selector) || spec.type === 'ExternalName' || Object.keys(selector).length === 0) return undefined;
  return selector as Record<string, string>;
}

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

export const CORE: Kind[] = [
  {
    type: 'Namespace',
    scope: 'cluster',
    passive: true,
    beforePods: true,
    holdsData: true,
    deletedWith: () => 'everything in it',
  },
  { type: 'LimitRange', forbids: () => true, passive: true, beforePods: true },
  {
    type: 'ResourceQuota',
    forbids: () => true,
    passive: true,
    beforePods: true,
    updateRules: [
      immutable(['spec.scopes'], RECREATE, (_, { before, after }) => {
        const [was, now] = [before, after].map((quota) => canonicalJson([quota.spec?.scopes ?? []].flat().sort()));
        return was === now;
      }),
    ],
  },
  { type: 'ConfigMap', passive: true, updateRules: [FROZEN] },
  {
    type: 'Secret',
    passive: true,
    // Kubernetes deletes a token whose account is not there.
    needs: ({ metadata }) => named('ServiceAccount', [metadata.annotations?.['kubernetes.io/service-account.name']]),
    updateRules: [FROZEN, immutable(['type'])],
  },
  {
    type: 'ServiceAccount',
    passive: true,
    needs: ({ imagePullSecrets }) => named('Secret', fieldOfEach(imagePullSecrets, 'name'), { use: 'mention' }),
  },
  {
    type: 'Service',
    passive: true,
    selects: selectorOf,
    external: true,
    needsAddOn: isBalanced,
    makes: ({ metadata: { annotations } }) =>
      annotations
        ? named(
            'Secret',
            SERVING_CERTIFICATE.map((key) => annotations[key]),
          )
        : [],
    health: ({ spec, status }) =>
      spec.type === 'LoadBalancer' && !status?.loadBalancer?.ingress?.length
        ? progressing('no load balancer address yet')
        : healthy(),
    updateRules: [
      immutable(
        inSpec('clusterIP', 'clusterIPs', 'ipFamilies', 'loadBalancerClass', 'healthCheckNodePort'),
        RECREATE,
        serviceAllows,
      ),
    ],
    updateNotes: ({ before, after }) => [
      before.spec?.clusterIP === 'None' &&
        !after.spec?.clusterIP &&
        !after.spec?.type &&
        'stays headless until it is deleted and made again',
    ],
  },
  { type: 'Pod', template: [], health: healthByPhase, updateRules: [immutable(['spec'], RECREATE, podAllows)] },
  { type: 'PodDisruptionBudget.policy', passive: true },
];

/** The pod port, by name or number, to which each port of a Service leads. */
export function targetsOf(service: Manifest): (string | number)[] {
  return mapsIn<ServicePort>(service.spec?.ports).map(({ port, targetPort }) => targetPort || port);
}
