import type { RouteSpec, TLSConfig } from '../../k8s/types';
import { absolutePath, between, oneOf } from './walk/formats';
import { type Place, type RuleCheck, show } from './walk/rule';

const PASSTHROUGH = 'does not go with passthrough termination, where the router sees no HTTP; remove it';

function tls(config: TLSConfig, at: Place): void {
  // The server corrects the case, so the schema takes any text.
  const termination = config.termination.toLowerCase();
  at.report(oneOf('edge', 'passthrough', 'reencrypt')(termination), 'termination');
  if (termination === 'passthrough') {
    const fields = ['certificate', 'key', 'caCertificate', 'destinationCACertificate', 'externalCertificate'] as const;
    at.report(
      config.insecureEdgeTerminationPolicy === 'Allow' && `"Allow" ${PASSTHROUGH}`,
      'insecureEdgeTerminationPolicy',
    );
    const set = fields.find((field) => config[field]);
    if (set) at.report(PASSTHROUGH, set);
  } else if (termination === 'edge' && config.destinationCACertificate) {
    at.report('needs reencrypt termination; remove it', 'destinationCACertificate');
  }
}

function routeSpec({ path, tls, host, wildcardPolicy, alternateBackends }: RouteSpec, at: Place): void {
  at.report(path && tls?.termination.toLowerCase() === 'passthrough' && PASSTHROUGH, 'path');
  at.report(wildcardPolicy === 'Subdomain' && !host && 'is required with a wildcardPolicy; add it', 'host');
  at.report((alternateBackends?.length ?? 0) > 3 && 'has more than 3; remove some', 'alternateBackends');
}

/** A Route that OpenShift would refuse, or whose port no Service can have. */
export const route: RuleCheck = {
  id: 'route',
  rules: {
    'RouteSpec.path': absolutePath,
    'RouteTargetReference.kind': oneOf('Service'),
    'RouteTargetReference.weight': between(0, 256),
    'RoutePort.targetPort': (port: string | number) => {
      if (!port) return "is empty; write the name of the Service's port";
      return (
        typeof port === 'string' &&
        /^\d+$/.test(port) &&
        `is the string ${show(port)}, which is read as a port's name; write ${Number(port)}, without quotes`
      );
    },
    TLSConfig: tls,
    RouteSpec: routeSpec,
  },
};
