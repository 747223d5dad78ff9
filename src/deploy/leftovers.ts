import type { StackAssembly } from '../assembly/assembly';
import { getKey, mapsIn } from '../base/data';
import { groupBy } from '../base/group-by';
import { ignoring } from '../cluster/api';
import { allFinished } from '../cluster/concurrency';
import { idOfRef, refOf } from '../cluster/objects';
import type { KubeObject } from '../k8s/kube-object';
import { idOf, nameOf, titleOf, typeOf } from '../k8s/manifest';
import { podsOf } from '../kinds/pods';
import { isStorage } from '../kinds/storage';
import { fateOf } from '../model/fate';
import { waveOf } from '../model/hooks';
import { batchesOf } from '../model/steps';
import { deleteAndReport } from './apply';
import type { Attribution } from './attribution';
import type { Entry } from './inventory';
import { DEPLOYED_BY, controllerOf, ownersOf } from './ownership';
import type { Session } from './session';

/** A live object that a stack applied and that is to be pruned or destroyed, unless its `fate` says otherwise. */
export interface Leftover {
  readonly stack: string;
  readonly entry: Entry;
  readonly live: KubeObject;
  /** `release` takes our mark off an object that another stage deployed too. */
  readonly fate: 'delete' | 'keep' | 'release' | 'moved';
  /** Why it is not deleted. */
  readonly reason?: string;
}

export interface Policy {
  readonly action: 'Prune' | 'Delete';
  /** The objects of dist/ that stay, by id, with their stacks. */
  readonly staying: ReadonlyMap<string, StackAssembly>;
  readonly attribution: Attribution;
  readonly deleteClaims?: boolean;
}

const CLAIMS = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };

export function stacksByObject(stacks: readonly StackAssembly[]): Map<string, StackAssembly> {
  return new Map(stacks.flatMap((stack) => stack.manifests.map((manifest) => [idOf(manifest), stack] as const)));
}

/** Looks up a stack's entries, and decides the fate of those that still bear its mark. */
export async function leftoversOf(
  session: Session,
  stack: string,
  entries: readonly Entry[],
  policy: Policy,
): Promise<Leftover[]> {
  const owner = session.ownerName(stack);
  const decide = async (listed: Entry, live: KubeObject): Promise<Leftover> => {
    const entry = { ...listed, namespace: live.metadata.namespace };
    const newStack = policy.staying.get(idOfRef(entry)) ?? (await stackWithUid(session, live, policy));
    return { stack, entry, live, ...decisionOn(entry, live, owner, newStack, policy) };
  };
  const isOurs = (entry: Entry, live: KubeObject): boolean =>
    (entry.uid ? live.metadata.uid === entry.uid : ownersOf(live).includes(owner)) &&
    !policy.attribution.otherOwnerOf(live);
  const unreadable = ({ kind, name }: Entry): KubeObject[] => {
    session.warn(`${stack}: you may not read ${kind} ${name}, so if it is there it stays`);
    return [];
  };
  const found = await Promise.all(
    [...new Map(entries.map((entry) => [idOfRef(entry), entry])).values()].map(async (entry) => {
      const lives = (await session.objects.find(entry).catch(ignoring(403))) ?? unreadable(entry);
      return Promise.all(lives.filter((live) => isOurs(entry, live)).map((live) => decide(entry, live)));
    }),
  );
  const leftovers = [...new Map(found.flat().map((leftover) => [leftover.live.metadata.uid, leftover])).values()];
  for (const { live, fate } of [...leftovers]) {
    if (fate !== 'delete' || !live.spec?.volumeClaimTemplates) continue;
    const claims = await session.objects.list({ ...CLAIMS, namespace: live.metadata.namespace }).catch(ignoring(403));
    for (const claim of claims?.items ?? []) {
      const known = leftovers.some((other) => other.live.metadata.uid === claim.metadata.uid);
      // One with an owner goes with it, by the StatefulSet's own retention policy.
      if (known || !isClaimOf(live, claim) || claim.metadata.ownerReferences?.length) continue;
      if (policy.attribution.otherOwnerOf(claim)) continue;
      leftovers.push(await decide({ ...refOf(claim), uid: claim.metadata.uid }, claim));
    }
  }
  return leftovers;
}

/** The stack that has this very object under another id: in a second API group, or with a namespace that it ignores. */
async function stackWithUid(
  { objects }: Session,
  live: KubeObject,
  { staying }: Policy,
): Promise<StackAssembly | undefined> {
  for (const stack of new Set(staying.values())) {
    for (const manifest of stack.manifests) {
      if (manifest.kind !== live.kind || nameOf(manifest) !== nameOf(live)) continue;
      const namesakes = await objects.find(refOf(manifest)).catch(ignoring(403));
      if (namesakes?.some(({ metadata }) => metadata.uid === live.metadata.uid)) return stack;
    }
  }
  return undefined;
}

function isClaimOf(set: KubeObject, claim: KubeObject): boolean {
  const stem = claim.metadata.name!.replace(/-\d+$/, '');
  return (
    typeOf(set) === 'StatefulSet.apps' &&
    set.metadata.namespace === claim.metadata.namespace &&
    mapsIn<KubeObject>(set.spec.volumeClaimTemplates).some(
      ({ metadata }) => stem === `${metadata.name}-${set.metadata.name}`,
    ) &&
    Object.entries(set.spec.selector?.matchLabels ?? {}).every(
      ([key, value]) => getKey(claim.metadata.labels, key) === value,
    )
  );
}

function decisionOn(
  entry: Entry,
  live: KubeObject,
  owner: string,
  stack: StackAssembly | undefined,
  policy: Policy,
): Pick<Leftover, 'fate' | 'reason'> {
  const { action, staying, deleteClaims } = policy;
  const userOfClaim = (): StackAssembly | undefined =>
    [...new Set(staying.values())].find(({ manifests }) => manifests.some((set) => isClaimOf(set, live)));
  const newStack = stack ?? (entry.uid ? userOfClaim() : undefined);
  if (newStack) return { fate: 'moved', reason: `it belongs to stack ${newStack.name} now` };
  const others = ownersOf(live).filter((other) => other !== owner);
  if (others.length > 0) return { fate: 'release', reason: `${others.join(' and ')} deployed it too` };
  const controller = controllerOf(live);
  if (controller) return { fate: 'keep', reason: `${controller} controls it` };
  if (deleteClaims && isStorage(live)) return { fate: 'delete' };
  // A StatefulSet's claim was never in dist/, so it cannot have left it.
  const fate = fateOf(live, action === 'Delete' || entry.uid ? 'delete' : 'prune', 'deploy');
  return { fate: fate.action, reason: fate.reason };
}

export const deletionsAmong = (leftovers: readonly Leftover[]): Leftover[] =>
  leftovers.filter(({ fate }) => fate === 'delete');

/** A leftover as a line of a question. */
export function describeLeftover({ live }: Leftover): string {
  return `${titleOf(live)}${live.metadata.namespace ? ` in ${live.metadata.namespace}` : ''}`;
}

/** What is to be deleted, by wave, the last wave first. Storage is held until its pods are gone, so it ends the list. */
export function inReverseWaves(leftovers: readonly Leftover[]): [number, Leftover[]][] {
  const deletions = deletionsAmong(leftovers);
  const earliest = Math.min(0, ...deletions.map(({ live }) => waveOf(live)));
  const waves = groupBy(deletions, ({ live }) => (isStorage(live) ? earliest : waveOf(live)));
  return [...waves].sort(([a], [b]) => b - a);
}

/** Deletes the objects of one wave, in the reverse of the order in which they were applied. */
export async function deleteWave(session: Session, wave: readonly Leftover[]): Promise<void> {
  const stackOf = new Map(wave.map(({ live, stack }) => [live, stack]));
  // Workloads of all kinds stop at once, or their grace periods would add up.
  const batches = batchesOf([...stackOf.keys()], (live) => (podsOf(live, session.model) ? 'Pod' : live.kind)).reverse();
  for (const batch of batches)
    await allFinished(batch.map((live) => deleteAndReport(session, stackOf.get(live)!, live)));
}

/** Says what stays and why, and takes our mark off what is left to another stage. */
export async function keepLeftovers(session: Session, leftovers: readonly Leftover[]): Promise<void> {
  for (const { stack, live, fate, reason } of leftovers) {
    if (fate === 'delete') continue;
    const now = fate === 'release' && !session.options.dryRun ? await session.objects.get(refOf(live)) : undefined;
    if (now) {
      const owners = ownersOf(now).filter((owner) => owner !== session.ownerName(stack));
      await session.objects.patch(now, { metadata: { annotations: { [DEPLOYED_BY]: owners.join(',') } } });
    }
    if (fate !== 'moved') session.say({ stack, object: refOf(live) }, 'kept', reason);
  }
}
