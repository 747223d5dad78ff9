// The kinds that extend or configure a cluster as a whole.
import { mapsIn } from '../base/data';
import type { KubeObject } from '../k8s/kube-object';
import { typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { isNamespace } from './core';
import { type Health, conditionOf, degraded, hasCondition, healthy, progressing } from './health';
import type { Kind, Webhook } from './kind';
import { type Refusal, type Update, immutable, inSpec } from './updates';

export const CRD = 'CustomResourceDefinition.apiextensions.k8s.io';

/** The type that a CRD defines; none for any other object. */
export function definedType(manifest: Manifest): string | undefined {
  return typeOf(manifest) === CRD ? `${manifest.spec?.names?.kind}.${manifest.spec?.group}` : undefined;
}

function crdHealth(live: KubeObject): Health {
  const names = conditionOf(live, 'NamesAccepted');
  if (names?.status === 'False') return degraded(names.message ?? 'its names are taken');
  return hasCondition(live, 'Established') ? healthy() : progressing('not yet established');
}

/** The server remembers each version that it has stored objects in, and a CRD must go on listing those. */
function storedVersion({ before, after }: Update): Refusal | undefined {
  const versionsOf = ({ spec }: Manifest): { name: string; storage?: boolean }[] => mapsIn(spec?.versions);
  const stored = versionsOf(before).find(({ storage }) => storage)?.name;
  if (stored === undefined || versionsOf(after).some(({ name }) => name === stored)) return undefined;
  return {
    message: `spec.versions must keep ${stored}, in which its objects are stored`,
    fix: `keep ${stored} with storage: false, until its objects are migrated and it has left status.storedVersions`,
  };
}

/** A webhook that may fail without stopping the request is left out, and so is one that is reached by a URL. */
function admissionWebhooks({ webhooks }: Manifest): Webhook[] {
  const lists = (list: unknown, item: string): boolean =>
    [list].flat().some((entry) => entry === item || /^\*(?:\/\*)?$/.test(String(entry)));
  return mapsIn<Manifest>(webhooks)
    .filter(({ failurePolicy, clientConfig }) => failurePolicy !== 'Ignore' && clientConfig?.service)
    .map(({ clientConfig, rules }) => ({
      service: clientConfig.service,
      covers: (group, plural) =>
        mapsIn<Manifest>(rules).some(
          (rule) => lists(rule.apiGroups, group) && lists(rule.resources, plural) && lists(rule.operations, 'CREATE'),
        ),
    }));
}

function conversionWebhook({ spec }: Manifest): Webhook[] {
  const service = spec?.conversion?.webhook?.clientConfig?.service;
  return service ? [{ service, covers: (group, plural) => group === spec.group && plural === spec.names?.plural }] : [];
}

export const EXTENSIONS: Kind[] = [
  {
    type: CRD,
    scope: 'cluster',
    health: crdHealth,
    webhooks: conversionWebhook,
    deletedWith: () => 'every object of its kind',
    updateRules: [
      immutable(inSpec('scope', 'names.kind'), () => 'undo it: deleting a CRD deletes every object of its kind'),
      storedVersion,
    ],
  },
  ...['Validating', 'Mutating'].map((sort): Kind => ({
    type: `${sort}WebhookConfiguration.admissionregistration.k8s.io`,
    scope: 'cluster',
    webhooks: admissionWebhooks,
    forbids: () => true,
  })),
  { type: 'ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io', scope: 'cluster', forbids: () => true },
  { type: 'Subscription.operators.coreos.com', installsKinds: true, makesPods: true, makesUnknown: true },
  {
    type: 'APIService.apiregistration.k8s.io',
    scope: 'cluster',
    health: (live) => (hasCondition(live, 'Available') ? healthy() : progressing('unavailable')),
  },
  {
    type: 'PriorityClass.scheduling.k8s.io',
    scope: 'cluster',
    updateRules: [immutable(['value', 'preemptionPolicy'])],
  },
  { type: 'RuntimeClass.node.k8s.io', scope: 'cluster', updateRules: [immutable(['handler'])] },
];
/** Whether deleting the object would take along others, which may not be ours. */
export const holdsOthers = (manifest: Manifest): boolean => isNamespace(manifest) || typeOf(manifest) === CRD;
