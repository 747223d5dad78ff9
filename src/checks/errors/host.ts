import type { Manifest, Route } from '../../k8s/types';
import { dnsSubdomain, ipFamilyOf } from './walk/formats';
import { type Problem, each, errorCheck, show } from './walk/rule';

function hostName(host: string): Problem {
  if (!dnsSubdomain(host)) return undefined;
  const bare = host.toLowerCase().replace(/^\w+:\/\/|[:/].*|\.$/g, '');
  const fix = dnsSubdomain(bare) ? 'one like shop.example.com, of a-z, 0-9 and "-"' : show(bare);
  return `${show(host)} is no host name; write ${fix}`;
}

function hostOrWildcard(host: string): Problem {
  return host.startsWith('*.') && !dnsSubdomain(host.slice(2)) ? undefined : hostName(host);
}

function routeHost(host: string): Problem {
  const long = host.split('.').find((part) => part.length > 63);
  return hostName(host) || (long && `has the part ${show(long)} of ${long.length} characters; shorten it to 63`);
}

function allowsLongParts({ metadata }: Manifest): boolean {
  return metadata.annotations?.['route.openshift.io/allow-non-dns-compliant-host'] === 'true';
}

/** Refuses an invalid host name; a Route without a host whose `<name>-<namespace>` is over 63 characters. */
export const host = errorCheck('host', {
  'IngressRule.host': (host: string) =>
    ipFamilyOf(host) ? `${show(host)} is an IP address; write a DNS name, or leave it out` : hostOrWildcard(host),
  'IngressTLS.hosts': each(hostOrWildcard),
  'HostAlias.hostnames': each(hostName),
  'ServiceSpec.externalName': (name: string, at) =>
    at.manifest.spec.type === 'ExternalName' && hostName(name.replace(/\.$/, '')),
  'RouteSpec.host': (host: string, { manifest }) => (allowsLongParts(manifest) ? hostName(host) : routeHost(host)),
  'RouteSpec.subdomain': routeHost,
  Route: ({ metadata: { name = '', namespace = '' }, spec }: Route, at) => {
    const generated = `${name}-${namespace}`;
    if (spec.host || spec.subdomain || generated.length <= 63 || allowsLongParts(at.manifest)) return;
    const reason = `the one that OpenShift would make starts with ${show(generated)}, which is over 63 characters`;
    at.report(`is needed, since ${reason}; give a host`, 'spec', 'host');
  },
});
