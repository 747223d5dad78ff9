import { fieldOfEach } from '../base/data';
import { typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { type Kind, named, typedRefs } from './kind';

const GROUP = 'cert-manager.io';
export const CERTIFICATE = `Certificate.${GROUP}`;

const ISSUER: Omit<Kind, 'type'> = {
  // An annotation is enough to use one.
  operated: false,
  makes: ({ spec }) => named('Secret', [spec?.acme?.privateKeySecretRef?.name]),
  readyWhen: 'Ready',
  external: true,
};

export const CERT_MANAGER: Kind[] = [
  {
    type: CERTIFICATE,
    needs: ({ spec }) => [
      // Another group's issuer may be cluster-wide, which only its CRD says.
      ...typedRefs([spec?.issuerRef], 'Issuer', GROUP, { optional: (spec?.issuerRef?.group ?? GROUP) !== GROUP }),
      ...typedRefs(fieldOfEach(Object.values(spec?.keystores ?? {}), 'passwordSecretRef'), 'Secret', ''),
    ],
    makes: ({ spec }) =>
      named('Secret', [spec?.secretName], {
        keys: spec?.keystores || spec?.additionalOutputFormats ? undefined : ['tls.crt', 'tls.key', 'ca.crt'],
      }),
    certifies: ({ spec }) => [{ secret: spec?.secretName, hosts: spec?.dnsNames ?? spec?.commonName }],
    readyWhen: 'Ready',
    external: true,
  },
  { type: `Issuer.${GROUP}`, ...ISSUER },
  { type: `ClusterIssuer.${GROUP}`, scope: 'cluster', ...ISSUER },
];

/** Whether an Ingress or a Gateway has cert-manager make the Secrets that it names. */
export const asksForCertificates = ({ metadata }: Pick<Manifest, 'metadata'>): boolean =>
  Object.keys(metadata.annotations ?? {}).some((key) => /cert-manager\.io\/|\/tls-acme$/.test(key));

/** Annotations whose value is `namespace/name`, with the type that each names. */
const CA_SOURCES = { 'cert-manager.io/inject-ca-from': CERTIFICATE, 'cert-manager.io/inject-ca-from-secret': 'Secret' };

/** cert-manager names objects within text: in the CA injector's annotations, and in a Certificate's host names. */
export function followInCertManager(
  manifest: Manifest,
  namespaceOf: (type: string, name: string, from: string) => string,
): void {
  const { metadata, spec } = manifest;
  for (const [annotation, type] of Object.entries(CA_SOURCES)) {
    const [, from, name] = /^([^/]+)\/([^/]+)$/.exec(metadata.annotations?.[annotation] ?? '') ?? [];
    if (from && name) metadata.annotations![annotation] = `${namespaceOf(type, name, from)}/${name}`;
  }
  if (typeOf(manifest) !== CERTIFICATE) return;
  const follow = (host: unknown): unknown => {
    if (typeof host !== 'string') return host;
    // `<service>.<namespace>`, or `[<pod>.]<service>.<namespace>.svc[.<cluster domain>]`
    const labels = host.split('.');
    const at = labels.length === 2 ? 1 : labels.indexOf('svc', 2) - 1;
    return at < 1 ? host : labels.with(at, namespaceOf('Service', labels[at - 1]!, labels[at]!)).join('.');
  };
  if (Array.isArray(spec?.dnsNames)) spec.dnsNames = spec.dnsNames.map(follow);
  if (spec?.commonName) spec.commonName = follow(spec.commonName);
}
