import { fieldOfEach, mapsIn } from '../base/data';
import type { IngressRule, Manifest } from '../k8s/types';
import { asksForCertificates } from './cert-manager';
import { type Address, type Kind, type Need, named } from './kind';
import { immutable } from './updates';

function ingressNeeds({ spec }: Manifest): Need[] {
  const paths = mapsIn<IngressRule>(spec?.rules).flatMap(({ http }) => mapsIn(http?.paths));
  const backends = [spec?.defaultBackend, ...paths.map(({ backend }) => backend)].flatMap((backend): Need[] => {
    const { name, port } = backend?.service ?? {};
    // AWS's controller takes this port to mean that an annotation says what to do.
    return port?.name === 'use-annotation'
      ? []
      : named('Service', [name], { use: 'backend', port: port?.name ?? port?.number });
  });
  return [...backends, ...certificatesOf(spec)];
}

const certificatesOf = (spec: Manifest['spec']): Need[] =>
  named('Secret', fieldOfEach(spec?.tls, 'secretName'), { use: 'tls' });

const classOf = ({ spec, metadata }: Manifest): string | undefined =>
  spec?.ingressClassName ?? metadata.annotations?.['kubernetes.io/ingress.class'];

function ingressAddresses(ingress: Manifest): Address[] {
  const { spec, metadata } = ingress;
  const controller = classOf(ingress);
  // ingress-nginx's webhook refuses a second Ingress for a host and path.
  const exclusive = /nginx/.test(controller ?? '');
  // GKE's controller and AWS's make one for each Ingress, unless that is in one of AWS's groups.
  const hasOwnBalancer =
    /^(?:alb|gce|gce-internal)$/.test(controller ?? '') &&
    !metadata.annotations?.['alb.ingress.kubernetes.io/group.name'];
  // Controllers share an address between Ingresses by annotations such as these.
  const shared = Object.keys(metadata.annotations ?? {}).some((key) => /\/(canary|conditions\.)/.test(key));
  return mapsIn<IngressRule>(spec?.rules).flatMap(({ host, http }) => {
    const paths = shared ? [] : mapsIn(http?.paths).map(({ path }) => path || '/');
    return host
      ? (paths.length > 0 ? paths : [undefined]).map((path) => ({ host, path, controller, exclusive, hasOwnBalancer }))
      : [];
  });
}

export const NETWORK_POLICY = 'NetworkPolicy.networking.k8s.io';

export const NETWORKING: Kind[] = [
  {
    type: 'Ingress.networking.k8s.io',
    needs: ingressNeeds,
    makes: (ingress) => (asksForCertificates(ingress) ? certificatesOf(ingress.spec) : []),
    certifies: (ingress) =>
      mapsIn<Manifest>(asksForCertificates(ingress) ? ingress.spec?.tls : []).map(({ secretName, hosts }) => ({
        secret: secretName,
        hosts,
      })),
    addresses: ingressAddresses,
    goesLast: true,
    needsAddOn: (ingress) => classOf(ingress) === undefined,
    unhealthyBecause: 'is healthy only once a controller gives it an address',
  },
  { type: 'IngressClass.networking.k8s.io', scope: 'cluster', updateRules: [immutable(['spec.controller'])] },
  {
    type: NETWORK_POLICY,
    forbids: ({ spec }) => !spec?.ingress?.length && !spec?.egress?.length,
    passive: true,
  },
];
