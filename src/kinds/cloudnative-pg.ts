import { fieldOfEach, mapsIn } from '../base/data';
import type { Manifest } from '../k8s/types';
import { type Kind, type Need, named } from './kind';

const LOGIN_KEYS = 'username user password dbname host port pgpass uri jdbc-uri fqdn-uri fqdn-jdbc-uri'.split(' ');

function makes({ metadata: { name }, spec }: Manifest): Need[] {
  const withSuffixes = (...suffixes: unknown[]): string[] =>
    suffixes.flatMap((suffix) => (suffix ? `${name}-${suffix}` : []));
  const ownLogin = fieldOfEach(Object.values(spec?.bootstrap ?? {}), 'secret').some(Boolean);
  const extraServices = mapsIn<Manifest>(spec?.managed?.services?.additional);
  return [
    ...named('Service', [
      ...withSuffixes('rw', 'ro', 'r'),
      ...extraServices.map((extra) => extra.serviceTemplate?.metadata?.name),
    ]),
    ...named('Secret', withSuffixes('ca', 'server', 'replication')),
    ...named(
      'Secret',
      withSuffixes(!ownLogin && 'app', spec?.enableSuperuserAccess && !spec.superuserSecret && 'superuser'),
      { keys: LOGIN_KEYS },
    ),
    ...named('ServiceAccount', [name]),
  ];
}

export const CLOUDNATIVE_PG: Kind[] = [
  {
    type: 'Cluster.postgresql.cnpg.io',
    makes,
    makesPods: true,
    readyWhen: 'Ready',
    holdsData: true,
    deletedWith: () => 'its claims and their data',
  },
];
