import { BlockList, isIP } from 'node:net';
import type { IPBlock, NetworkPolicyPeer, NetworkPolicyPort } from '../../k8s/types';
import { cidr } from './walk/formats';
import { type Problem, type RuleContext, each, errorCheck, show } from './walk/rule';

function peer({ ipBlock, podSelector, namespaceSelector }: NetworkPolicyPeer): Problem {
  const hasSelector = Boolean(podSelector ?? namespaceSelector);
  if (ipBlock) return hasSelector && 'has an ipBlock beside a selector; make it two peers';
  return !hasSelector && 'needs a podSelector, a namespaceSelector or an ipBlock';
}

function portRange({ port, endPort }: NetworkPolicyPort, at: RuleContext): void {
  if (endPort == null) return;
  if (typeof port !== 'number') at.report('must be a number where there is an endPort', 'port');
  else at.report(endPort < port && `is ${endPort}; write ${port} or more`, 'endPort');
}

function exceptionsLieWithin(block: IPBlock, at: RuleContext): void {
  const [network = '', bits] = block.cidr.split('/');
  if (cidr(block.cidr) || !isIP(network)) return;
  const family = isIP(network) === 4 ? 'ipv4' : 'ipv6';
  const within = new BlockList();
  within.addSubnet(network, Number(bits), family);
  block.except?.forEach((range, index) => {
    const [address = '', ownBits] = range.split('/');
    if (!isIP(address) || (Number(ownBits) > Number(bits) && within.check(address, family))) return;
    at.report(`${show(range)} is not a part of ${show(block.cidr)}; narrow or remove it`, 'except', index);
  });
}

/** In a NetworkPolicy, refuses an empty or mixed peer; a bad address range, exception or port range. */
export const networkPolicy = errorCheck('network-policy', {
  NetworkPolicyPeer: peer,
  NetworkPolicyPort: portRange,
  'IPBlock.cidr': cidr,
  'IPBlock.except': each(cidr),
  IPBlock: exceptionsLieWithin,
  'NetworkPolicySpec.policyTypes': (types: string[]) => types.length > 2 && 'has a type twice; keep one',
});
