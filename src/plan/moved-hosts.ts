import { titleOf, typeOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import type { Address, Kinds } from '../kinds/kind';
import type { Outcome } from './effects';
import type { ObjectHazard } from './hazard';

const addressesOf = (manifest: Manifest | undefined, kinds: Kinds): Address[] =>
  (manifest && kinds.kindOf(manifest).addresses?.(manifest)) || [];

const keyOf = (manifest: Manifest, { controller, host, path }: Address): string =>
  JSON.stringify([typeOf(manifest), controller, host, path]);

/**
 * The hosts that an object hands to another while it stays, as when an entry is put at the front of `expose`. A diff
 * shows only a changed field there. `outcomes` has every object of the stack.
 */
export function movedHosts(outcomes: readonly Outcome[], kinds: Kinds): ObjectHazard[] {
  const gained = new Map<string, Manifest>();
  const lost: { manifest: Manifest; address: Address }[] = [];
  const lacking = (list: Address[], others: Address[], manifest: Manifest): Address[] =>
    list.filter((address) => !others.some((other) => keyOf(manifest, other) === keyOf(manifest, address)));
  for (const { manifest, previous, result } of outcomes) {
    if (result !== 'updated' && result !== 'created') continue;
    const [before, after] = [result === 'updated' ? addressesOf(previous, kinds) : [], addressesOf(manifest, kinds)];
    for (const address of lacking(after, before, manifest)) gained.set(keyOf(manifest, address), manifest);
    for (const address of lacking(before, after, manifest)) lost.push({ manifest, address });
  }

  const hazards = new Map<Manifest, ObjectHazard>();
  for (const { manifest, address } of lost) {
    const heir = gained.get(keyOf(manifest, address));
    if (!heir || hazards.has(manifest) || !(address.exclusive || address.hasOwnBalancer)) continue;
    const consequence = address.hasOwnBalancer
      ? 'which has another load balancer, so the host is down until its DNS record follows'
      : 'which is refused for as long as this one has it';
    hazards.set(manifest, {
      manifest,
      type: 'outage',
      message: `its host ${address.host} moves to ${titleOf(heir)}, ${consequence}`,
      fix: `to keep the host here, give its entry of expose name: '${manifest.metadata.name}', and the other entry another name`,
    });
  }
  return [...hazards.values()];
}
