import type { PodDNSConfig, PodSpec } from '../../k8s/types';
import { atMostItems, between, dnsSubdomain, ipAddress, notEmpty, oneOf, qualifiedName } from './walk/formats';
import { type RuleContext, each, eachContainer, errorCheck, exactlyOne, on, onFields, show, unique } from './walk/rule';

function containers(spec: PodSpec, at: RuleContext): void {
  at.report(notEmpty('add a container')(spec.containers), 'containers');
  spec.initContainers?.forEach(({ name }, index) => {
    if (!spec.containers.some((container) => container.name === name)) return;
    at.report(`${show(name)} is the name of a container too; change one`, 'initContainers', index, 'name');
  });
  eachContainer(spec, ({ resources, resizePolicy }, path) => {
    if (spec.restartPolicy === 'Never' && resizePolicy?.some((policy) => policy.restartPolicy !== 'NotRequired')) {
      at.report('cannot restart a container of a pod that is never restarted; remove it', ...path, 'resizePolicy');
    }
    const claim = resources?.claims?.find(({ name }) => !spec.resourceClaims?.some((known) => known.name === name));
    at.report(claim && `names ${show(claim.name)}; add that to resourceClaims`, ...path, 'resources', 'claims');
  });
}

function podSettings(spec: PodSpec, at: RuleContext): void {
  if (spec.dnsPolicy === 'None' && !spec.dnsConfig?.nameservers?.length) {
    at.report('"None" needs dnsConfig.nameservers; add one', 'dnsPolicy');
  }
  if (spec.hostPID && spec.shareProcessNamespace) {
    at.report('does not go with hostPID; keep one', 'shareProcessNamespace');
  }
  if (spec.hostUsers === false && (spec.hostNetwork || spec.hostPID || spec.hostIPC)) {
    at.report('false does not go with hostNetwork, hostPID or hostIPC; remove it', 'hostUsers');
  }
  if (spec.serviceAccount && !spec.serviceAccountName) at.report(dnsSubdomain(spec.serviceAccount), 'serviceAccount');
}

/** In a pod, refuses no container, or two of one name; bad DNS settings; host namespaces that exclude each other. */
export const pod = errorCheck('pod', {
  ...onFields('PodSpec', ['containers', 'initContainers', 'schedulingGates'], unique('name')),
  ...on(['PodSpec.resourceClaims', 'ResourceRequirements.claims'], unique('name')),
  'PodSpec.ephemeralContainers': (list: unknown[]) =>
    list.length > 0 && 'can only be added to a running pod; remove it',
  'PodSpec.activeDeadlineSeconds': between(1, 2 ** 31 - 1),
  ...on(['PodReadinessGate.conditionType', 'PodSchedulingGate.name'], qualifiedName),
  'HostAlias.ip': ipAddress,
  'PodDNSConfig.nameservers': each(ipAddress),
  'PodDNSConfig.searches': each(
    (domain: string) => domain !== '.' && dnsSubdomain(domain.replace(/\.$/, '').replaceAll('_', 'x')),
  ),
  PodDNSConfig: ({ nameservers, searches }: PodDNSConfig, at) => {
    at.report(atMostItems(3)(nameservers ?? []), 'nameservers');
    at.report(atMostItems(32)(searches ?? []), 'searches');
  },
  'Container.restartPolicy': oneOf('Always', 'Never', 'OnFailure'),
  'Container.resizePolicy': unique('resourceName'),
  'ContainerResizePolicy.resourceName': oneOf('cpu', 'memory'),
  PodResourceClaim: exactlyOne('resourceClaimName', 'resourceClaimTemplateName'),
  PodSpec: (spec: PodSpec, at) => {
    containers(spec, at);
    podSettings(spec, at);
  },
});
