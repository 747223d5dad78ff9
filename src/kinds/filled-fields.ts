// Fields that a manifest holds a placeholder for, and that the API server or a controller then fills in.
import { getKey, mapsIn } from '../base/data';
import { annotationOf, RBAC, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { CRD } from './extensions';

/** The annotations that have cert-manager or OpenShift's service CA write a CA bundle into an object. */
const INJECTORS = [
  'cert-manager.io/inject-ca-from',
  'cert-manager.io/inject-ca-from-secret',
  'cert-manager.io/inject-apiserver-ca',
  'service.beta.openshift.io/inject-cabundle',
  'service.alpha.openshift.io/inject-cabundle',
];

/** No text, or a line break in base64. Neither can be meant as a certificate. */
const isBlank = (value: unknown): boolean => value === '' || value === 'Cg==';

const isInjected = (manifest: Manifest): boolean =>
  INJECTORS.some((key) => (annotationOf(manifest, key) ?? 'false') !== 'false');

/** With no annotation, a blank bundle is one that the webhook's own server writes. */
const isFilledBundle = (bundle: unknown, manifest: Manifest): boolean =>
  isBlank(bundle) || (bundle !== undefined && isInjected(manifest));

const webhookBundles = (manifest: Manifest): string[] =>
  mapsIn<Manifest>(manifest.webhooks)
    .filter(({ clientConfig }) => isFilledBundle(clientConfig?.caBundle, manifest))
    .map(({ name }) => `.webhooks[] | select(.name == ${JSON.stringify(name)}) | .clientConfig.caBundle`);

function configMapBundles(map: Manifest): string[] {
  const isTrusted = map.metadata.labels?.['config.openshift.io/inject-trusted-cabundle'] === 'true';
  return [isInjected(map) && 'service-ca.crt', isTrusted && 'ca-bundle.crt'].flatMap((key) =>
    key && getKey(map.data, key) !== undefined ? `.data["${key}"]` : [],
  );
}

const FILLED = new Map<string, (manifest: Manifest) => (string | false)[]>([
  [
    `ClusterRole.${RBAC}`,
    ({ aggregationRule, rules }) => [Boolean(aggregationRule) && rules !== undefined && '.rules'],
  ],
  ['MutatingWebhookConfiguration.admissionregistration.k8s.io', webhookBundles],
  ['ValidatingWebhookConfiguration.admissionregistration.k8s.io', webhookBundles],
  [
    CRD,
    (crd) => [
      isFilledBundle(crd.spec?.conversion?.webhook?.clientConfig?.caBundle, crd) &&
        '.spec.conversion.webhook.clientConfig.caBundle',
    ],
  ],
  ['APIService.apiregistration.k8s.io', (api) => [isFilledBundle(api.spec?.caBundle, api) && '.spec.caBundle']],
  ['ConfigMap', configMapBundles],
  [
    'Secret',
    ({ data }) => ['ca.crt', 'tls.crt', 'tls.key'].map((key) => isBlank(getKey(data, key)) && `.data["${key}"]`),
  ],
  ['Service', ({ spec }) => [spec?.clusterIP === '' && '.spec.clusterIP']],
  ['PersistentVolumeClaim', ({ spec }) => [spec?.volumeName === '' && '.spec.volumeName']],
]);

/** Those fields of an object, as jq paths. A field that the manifest leaves out is never compared, and is not listed. */
export function filledFieldsOf(manifest: Manifest): string[] {
  return (FILLED.get(typeOf(manifest))?.(manifest) ?? []).filter((path) => path !== false);
}
