import { fieldOfEach, mapsIn } from '../base/data';
import type { Manifest } from '../k8s/types';
import { asksForCertificates } from './cert-manager';
import { type Address, type Kind, type Need, type Parent, named, typedRefs } from './kind';

export const GATEWAY_GROUP = 'gateway.networking.k8s.io';
export const GATEWAY = `Gateway.${GATEWAY_GROUP}`;
export const REFERENCE_GRANT = `ReferenceGrant.${GATEWAY_GROUP}`;

function routeNeeds({ spec }: Manifest): Need[] {
  const backends = mapsIn<Manifest>(spec?.rules).flatMap(({ backendRefs }) => mapsIn<Manifest>(backendRefs));
  return [
    ...typedRefs(mapsIn(spec?.parentRefs), 'Gateway', GATEWAY_GROUP),
    ...backends.flatMap((ref) =>
      typedRefs([ref], 'Service', '', (ref.kind ?? 'Service') === 'Service' ? { use: 'backend', port: ref.port } : {}),
    ),
  ];
}

function parentsOf({ spec, metadata }: Manifest): Parent[] {
  return mapsIn<Parent & { kind?: string; group?: string }>(spec?.parentRefs)
    .filter(({ kind = 'Gateway', group = GATEWAY_GROUP }) => `${kind}.${group}` === GATEWAY)
    .map((parent) => ({ ...parent, namespace: parent.namespace || metadata.namespace }));
}

export const hostsOf = ({ spec }: Manifest): string[] => [spec?.hostnames ?? []].flat().map(String);

/** The paths that an HTTPRoute takes whatever else a request says. Routes may share a path by header or method. */
function pathsOf({ kind, spec }: Manifest): string[] {
  return mapsIn<Manifest>(kind === 'HTTPRoute' ? spec?.rules : [])
    .flatMap(({ matches }): Partial<Manifest>[] => (matches?.length ? mapsIn<Manifest>(matches) : [{}]))
    .filter(({ headers, queryParams, method }) => !headers?.length && !queryParams?.length && !method)
    .map(
      ({ path }) => `${path?.value ?? '/'}${(path?.type ?? 'PathPrefix') === 'PathPrefix' ? '' : ` (${path.type})`}`,
    );
}

function routeAddresses(route: Manifest): Address[] {
  const [hosts, paths] = [hostsOf(route), pathsOf(route)];
  const claims = parentsOf(route).flatMap(({ namespace, name, sectionName, port }) =>
    paths.map((path) => ({ path, controller: `${namespace}/${name}`, listener: sectionName ?? port?.toString() })),
  );
  // With no host, a route takes that of its listener.
  if (hosts.length === 0) return claims.map((claim) => ({ ...claim, host: '' }));
  return hosts.flatMap((host) => (claims.length > 0 ? claims : [{}]).map((claim) => ({ ...claim, host })));
}

/** Whether some name fits both, where each may start with a wildcard. */
export function hostsOverlap(a: string, b: string): boolean {
  const covers = (wide: string, host: string): boolean => wide.startsWith('*.') && host.endsWith(wide.slice(1));
  return a === b || covers(a, b) || covers(b, a);
}

/** Whether a ReferenceGrant lets an object name a Service or Secret of the grant's namespace. */
export function grants({ spec }: Manifest, user: Manifest, { kind, name }: Need): boolean {
  return (
    mapsIn<Manifest>(spec?.from).some(
      (from) => from.group === GATEWAY_GROUP && from.kind === user.kind && from.namespace === user.metadata.namespace,
    ) && mapsIn<Manifest>(spec?.to).some((to) => !to.group && to.kind === kind && (to.name || name) === name)
  );
}

function certificatesOf({ spec }: Manifest): Need[] {
  return typedRefs(
    mapsIn<Manifest>(spec?.listeners).flatMap(({ tls }) => mapsIn(tls?.certificateRefs)),
    'Secret',
    '',
  );
}

export const GATEWAY_API: Kind[] = [
  ...['HTTP', 'GRPC', 'TLS', 'TCP', 'UDP'].map((protocol): Kind => ({
    type: `${protocol}Route.${GATEWAY_GROUP}`,
    needs: routeNeeds,
    addresses: routeAddresses,
    parents: parentsOf,
    needsGrants: true,
    goesLast: true,
  })),
  {
    type: GATEWAY,
    needsGrants: true,
    needs: (gateway) => [
      ...named(`GatewayClass.${GATEWAY_GROUP}`, [gateway.spec?.gatewayClassName]),
      ...certificatesOf(gateway),
    ],
    makes: (gateway) => (asksForCertificates(gateway) ? certificatesOf(gateway) : []),
    certifies: (gateway) =>
      mapsIn<Manifest>(asksForCertificates(gateway) ? gateway.spec?.listeners : []).flatMap(({ tls, hostname }) =>
        fieldOfEach(tls?.certificateRefs, 'name').map((secret) => ({ secret, hosts: hostname })),
      ),
    makesPods: true,
    readyWhen: 'Programmed',
    external: true,
  },
  { type: `GatewayClass.${GATEWAY_GROUP}`, scope: 'cluster', readyWhen: 'Accepted', external: true },
];
