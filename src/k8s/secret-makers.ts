import { getKey, mapsIn } from './data';
import { typeOf } from './manifest';
import type { Manifest } from './types';

const SERVING_CERTIFICATE = ['beta', 'alpha'].map((level) => `service.${level}.openshift.io/serving-cert-secret-name`);

/** The names of the Secrets that a well-known operator makes for an object, in its namespace. */
export function secretsMadeBy(manifest: Manifest): string[] {
  return namesIn(manifest).filter((name) => typeof name === 'string');
}

function namesIn(manifest: Manifest): unknown[] {
  const { metadata, spec } = manifest;
  switch (typeOf(manifest)) {
    case 'Service':
      return metadata.annotations ? SERVING_CERTIFICATE.map((key) => getKey(metadata.annotations, key)) : [];
    case 'Ingress.networking.k8s.io':
      return Object.keys(metadata.annotations ?? {}).some((key) => /cert-manager\.io\/|\/tls-acme$/.test(key))
        ? mapsIn<{ secretName?: string }>(spec?.tls).map(({ secretName }) => secretName)
        : [];
    case 'Certificate.cert-manager.io':
      return [spec?.secretName];
    case 'ExternalSecret.external-secrets.io':
      return [spec?.target?.name ?? metadata.name];
    case 'SealedSecret.bitnami.com':
      return [metadata.name];
    case 'VaultStaticSecret.secrets.hashicorp.com':
    case 'VaultDynamicSecret.secrets.hashicorp.com':
    case 'VaultPKISecret.secrets.hashicorp.com':
      return [spec?.destination?.name];
    case 'SopsSecret.isindir.github.com':
      return mapsIn<{ name?: string }>(spec?.secretTemplates).map(({ name }) => name);
    case 'SecretProviderClass.secrets-store.csi.x-k8s.io':
      return mapsIn<{ secretName?: string }>(spec?.secretObjects).map(({ secretName }) => secretName);
    default:
      return [];
  }
}
