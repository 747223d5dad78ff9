import type { Container, PodDNSConfig, PodSpec } from '../../k8s/types';
import { between, dnsSubdomain, ipAddress, oneOf, qualifiedName } from './walk/formats';
import { type Place, type RuleCheck, each, exactlyOne, on, show, unique } from './walk/rule';

function containers(spec: PodSpec, at: Place): void {
  at.report(spec.containers.length === 0 && 'is empty; add a container', 'containers');
  spec.initContainers?.forEach(({ name }, index) => {
    if (!spec.containers.some((container) => container.name === name)) return;
    at.report(`${show(name)} is the name of a container too; change one`, 'initContainers', index, 'name');
  });
  for (const list of ['initContainers', 'containers'] as const) {
    spec[list]?.forEach(({ resources, resizePolicy }: Container, index) => {
      if (spec.restartPolicy === 'Never' && resizePolicy?.some((policy) => policy.restartPolicy !== 'NotRequired')) {
        at.report(
          'cannot restart a container of a pod that is never restarted; remove it',
          list,
          index,
          'resizePolicy',
        );
      }
      const claim = resources?.claims?.find(({ name }) => !spec.resourceClaims?.some((known) => known.name === name));
      at.report(claim && `names ${show(claim.name)}; add that to resourceClaims`, list, index, 'resources', 'claims');
    });
  }
}

function podSettings(spec: PodSpec, at: Place): void {
  if (spec.dnsPolicy === 'None' && !spec.dnsConfig?.nameservers?.length) {
    at.report('"None" needs dnsConfig.nameservers; add one', 'dnsPolicy');
  }
  at.report(
    spec.hostPID && spec.shareProcessNamespace && 'does not go with hostPID; keep one',
    'shareProcessNamespace',
  );
  if (spec.hostUsers === false && (spec.hostNetwork || spec.hostPID || spec.hostIPC)) {
    at.report('false does not go with hostNetwork, hostPID or hostIPC; remove it', 'hostUsers');
  }
  at.report(
    Boolean(spec.serviceAccount) && !spec.serviceAccountName && dnsSubdomain(spec.serviceAccount!),
    'serviceAccount',
  );
}

function dnsConfig({ nameservers, searches }: PodDNSConfig, at: Place): void {
  at.report((nameservers?.length ?? 0) > 3 && 'has more than 3; remove some', 'nameservers');
  at.report((searches?.length ?? 0) > 32 && 'has more than 32; remove some', 'searches');
}

/** What a pod's containers and settings must keep to together. */
export const pod: RuleCheck = {
  id: 'pod',
  rules: {
    ...on(['PodSpec.containers', 'PodSpec.initContainers', 'PodSpec.schedulingGates'], unique('name')),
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
    PodDNSConfig: dnsConfig,
    'Container.restartPolicy': oneOf('Always', 'Never', 'OnFailure'),
    'Container.resizePolicy': unique('resourceName'),
    'ContainerResizePolicy.resourceName': oneOf('cpu', 'memory'),
    PodResourceClaim: exactlyOne('resourceClaimName', 'resourceClaimTemplateName'),
    PodSpec: (spec: PodSpec, at) => {
      containers(spec, at);
      podSettings(spec, at);
    },
  },
};
