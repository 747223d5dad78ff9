import type { RouteSpec, TLSConfig } from '../../k8s/types';
import { quotedNumber } from './port';
import { HEADER_RULES } from './route-headers';
import { absolutePath, atMostItems, between, oneOf } from './walk/formats';
import { type RuleContext, errorCheck, show } from './walk/rule';

const PASSTHROUGH = 'does not go with passthrough termination, where the router sees no HTTP; remove it';
const CERTIFICATES = ['certificate', 'key', 'caCertificate', 'destinationCACertificate'] as const;

/** The server fills in edge and accepts a capital first letter, so the schema takes any text, or none. */
function terminationOf({ termination, destinationCACertificate }: TLSConfig): string {
  if (!termination) return destinationCACertificate ? '' : 'edge';
  return /^(?:Edge|Passthrough|Reencrypt)$/.test(termination) ? termination.toLowerCase() : termination;
}

function tls(config: TLSConfig, at: RuleContext): void {
  const termination = terminationOf(config);
  if (!termination) return at.report('is required with a destinationCACertificate; write "reencrypt"', 'termination');
  at.report(oneOf('edge', 'passthrough', 'reencrypt')(termination), 'termination');
  const hasExternal = Boolean(config.externalCertificate?.name);
  if (termination === 'passthrough') {
    const allowsHttp = config.insecureEdgeTerminationPolicy === 'Allow';
    at.report(allowsHttp && `"Allow" ${PASSTHROUGH}`, 'insecureEdgeTerminationPolicy');
    const set = CERTIFICATES.find((field) => config[field]) ?? (hasExternal && 'externalCertificate');
    if (set) at.report(PASSTHROUGH, set);
  } else if (termination === 'edge' && config.destinationCACertificate) {
    at.report('needs reencrypt termination; remove it', 'destinationCACertificate');
  } else if (hasExternal && config.certificate) at.report('has certificate and externalCertificate; keep one');
}

function routeSpec({ path, tls, host, httpHeaders, wildcardPolicy }: RouteSpec, at: RuleContext): void {
  if (tls && terminationOf(tls) === 'passthrough') {
    const { request, response } = httpHeaders?.actions ?? {};
    at.report(path && PASSTHROUGH, 'path');
    at.report(Boolean(request?.length || response?.length) && PASSTHROUGH, 'httpHeaders');
  }
  at.report(wildcardPolicy === 'Subdomain' && !host && 'is required with a wildcardPolicy; add it', 'host');
}

/**
 * In a Route, refuses what the TLS termination rules out, such as a path; a bad path, backend, weight, port or header.
 */
export const route = errorCheck('route', {
  ...HEADER_RULES,
  'RouteSpec.path': (path: string) =>
    absolutePath(path) || (/[# ]/.test(path) && `${show(path)} has a "#" or a space; remove it`),
  'RouteSpec.alternateBackends': atMostItems(3),
  'RouteTargetReference.kind': oneOf('Service'),
  'RouteTargetReference.weight': between(0, 256),
  'RoutePort.targetPort': (port: string | number) =>
    port ? quotedNumber(port) : "is empty; write the name of the Service's port",
  TLSConfig: tls,
  RouteSpec: routeSpec,
});
