import type { ServiceSpec } from '../../k8s/types';
import { between, cidr, ipAddress, oneOf, qualifiedName } from './walk/formats';
import { REQUIRED, type Problem, type RuleContext, each, errorCheck, on, show, unique } from './walk/rule';

const isHeadless = ({ clusterIP, clusterIPs }: ServiceSpec): boolean => (clusterIP || clusterIPs?.[0]) === 'None';

function ports(spec: ServiceSpec, at: RuleContext): void {
  const list = spec.ports ?? [];
  if (list.length === 0 && !isHeadless(spec) && spec.type !== 'ExternalName')
    at.report('is empty; add a port', 'ports');
  list.forEach((port, index) => {
    if (list.length > 1 && !port.name) {
      at.report('is required where there are several ports; add it', 'ports', index, 'name');
    }
    if (port.nodePort && (spec.type || 'ClusterIP') === 'ClusterIP') {
      at.report('needs the type "NodePort" or "LoadBalancer"; remove it', 'ports', index, 'nodePort');
    }
    for (const field of ['port', 'nodePort'] as const) {
      const first = list.findIndex(
        (other) => other[field] === port[field] && (other.protocol || 'TCP') === (port.protocol || 'TCP'),
      );
      if (port[field] && first < index) at.report(`${port[field]} is there twice; change one`, 'ports', index, field);
    }
  });
}

function fitsType(spec: ServiceSpec, at: RuleContext): void {
  const type = spec.type || 'ClusterIP';
  const refuse = (field: keyof ServiceSpec): void => {
    const value = spec[field];
    const isSet = Array.isArray(value) ? value.length > 0 : Boolean(value) || value === false;
    if (isSet) at.report(`does not go with the type ${show(type)}; remove it`, field);
  };
  if (type === 'ExternalName') {
    at.report(!spec.externalName && REQUIRED, 'externalName');
    (['clusterIP', 'clusterIPs', 'ipFamilies', 'ipFamilyPolicy'] as const).forEach(refuse);
  } else if (type !== 'ClusterIP' && isHeadless(spec)) refuse('clusterIP');
  if (type !== 'LoadBalancer') {
    (['allocateLoadBalancerNodePorts', 'loadBalancerClass', 'loadBalancerSourceRanges'] as const).forEach(refuse);
  }
  if (type === 'ExternalName' || (type === 'ClusterIP' && !spec.externalIPs?.length)) refuse('externalTrafficPolicy');
  if (spec.healthCheckNodePort && (type !== 'LoadBalancer' || spec.externalTrafficPolicy !== 'Local')) {
    at.report('needs a LoadBalancer with externalTrafficPolicy "Local"; remove it', 'healthCheckNodePort');
  }
}

function addresses(spec: ServiceSpec, at: RuleContext): void {
  const { clusterIP, clusterIPs, sessionAffinity, sessionAffinityConfig } = spec;
  if (clusterIPs?.length && clusterIPs[0] !== clusterIP) at.report('must start with clusterIP; set both', 'clusterIPs');
  const seconds = sessionAffinityConfig?.clientIP?.timeoutSeconds;
  if (sessionAffinity === 'ClientIP' && seconds != null) {
    at.report(between(1, 86400)(seconds), 'sessionAffinityConfig', 'clientIP', 'timeoutSeconds');
  }
}

const clusterIp = (text: string): Problem => text !== 'None' && ipAddress(text);

/** In a Service, refuses no port; unnamed or repeated ports; a setting that the Service's type rules out. */
export const service = errorCheck('service', {
  'ServiceSpec.ports': unique('name'),
  'ServiceSpec.clusterIP': clusterIp,
  'ServiceSpec.clusterIPs': each(clusterIp),
  'ServiceSpec.externalIPs': each(ipAddress),
  'ServiceSpec.loadBalancerSourceRanges': each((range: string) => cidr(range.trim())),
  'ServiceSpec.healthCheckNodePort': between(0, 65535),
  'ServiceSpec.trafficDistribution': oneOf('PreferClose', 'PreferSameZone', 'PreferSameNode'),
  'ServiceSpec.ipFamilies': (families: string[], { manifest }) => {
    if (new Set(families).size < families.length) return 'has a family twice; keep one';
    const isSingle = manifest.spec.ipFamilyPolicy === 'SingleStack';
    return families.length > 1 && isSingle && 'has two families; set ipFamilyPolicy to "PreferDualStack"';
  },
  ...on(['ServicePort.appProtocol', 'ServiceSpec.loadBalancerClass'], qualifiedName),
  ServiceSpec: (spec: ServiceSpec, at) => {
    ports(spec, at);
    fitsType(spec, at);
    addresses(spec, at);
  },
});
