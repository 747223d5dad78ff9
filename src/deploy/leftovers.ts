import { isKeptByHelm, survives, waveOf } from '../assembly/annotations';
import type { StackAssembly } from '../assembly/assembly';
import { addTo, getKey, mapsIn } from '../k8s/data';
import { idOf, titleOf, typeOf } from '../k8s/manifest';
import { containersOf, podsOf } from '../k8s/pods';
import { ignoring } from './api';
import { deleteObject } from './apply';
import { allFinished } from './concurrency';
import type { Entry } from './inventory';
import type { KubeObject } from './kube-object';
import { idOfRef, refOf } from './objects';
import { DEPLOYED_BY, ownersOf } from './ownership';
import type { Session } from './session';
import { batchesOf, definedType, isNamespace } from './steps';

/** A live object that a stack applied and is now to let go of. */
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
  readonly deleteClaims?: boolean;
}

const CLAIMS = { apiVersion: 'v1', kind: 'PersistentVolumeClaim' };

export const isStorage = (object: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean =>
  ['PersistentVolumeClaim', 'PersistentVolume'].includes(typeOf(object));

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
  const decide = (entry: Entry, live: KubeObject): Leftover => ({
    stack,
    entry,
    live,
    ...fateOf(entry, live, owner, policy),
  });
  const unreadable = ({ kind, name }: Entry): KubeObject[] => {
    session.warn(`${stack}: you may not read ${kind} ${name}, so if it is there it stays`);
    return [];
  };
  const found = await Promise.all(
    [...new Map(entries.map((entry) => [idOfRef(entry), entry])).values()].map(async (entry) =>
      ((await session.objects.find(entry).catch(ignoring(403))) ?? unreadable(entry))
        .filter((live) => (entry.uid ? live.metadata.uid === entry.uid : ownersOf(live).includes(owner)))
        .map((live) => decide(entry, live)),
    ),
  );
  const leftovers = found.flat();
  for (const { live, fate } of [...leftovers]) {
    if (fate !== 'delete' || !live.spec?.volumeClaimTemplates) continue;
    const claims = await session.objects.list({ ...CLAIMS, namespace: live.metadata.namespace }).catch(ignoring(403));
    for (const claim of claims?.items ?? []) {
      const known = leftovers.some((other) => other.live.metadata.uid === claim.metadata.uid);
      // One with an owner goes with it, by the StatefulSet's own retention policy.
      if (known || !isClaimOf(live, claim) || claim.metadata.ownerReferences?.length) continue;
      leftovers.push(decide({ ...refOf(claim), uid: claim.metadata.uid }, claim));
    }
  }
  return leftovers;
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

function fateOf(entry: Entry, live: KubeObject, owner: string, policy: Policy): Pick<Leftover, 'fate' | 'reason'> {
  const { action, staying, deleteClaims } = policy;
  const userOfClaim = (): StackAssembly | undefined =>
    [...new Set(staying.values())].find(({ manifests }) => manifests.some((set) => isClaimOf(set, live)));
  const heir = staying.get(idOfRef(entry)) ?? (entry.uid ? userOfClaim() : undefined);
  if (heir) return { fate: 'moved', reason: `it belongs to stack ${heir.name} now` };
  const others = ownersOf(live).filter((other) => other !== owner);
  if (others.length > 0) return { fate: 'release', reason: `${others.join(' and ')} deployed it too` };
  // These two would take along objects that we did not apply.
  if (isNamespace(live)) return { fate: 'keep', reason: 'destroy --delete-namespaces deletes it' };
  if (definedType(live)) return { fate: 'keep', reason: 'all objects of its kind would go with it' };
  if (isStorage(live)) {
    if (deleteClaims) return { fate: 'delete' };
    const spared = action === 'Delete' || entry.uid || survives(live, action);
    if (spared) return { fate: 'keep', reason: 'destroy --delete-claims deletes it' };
  }
  if (isKeptByHelm(live)) return { fate: 'keep', reason: "it has Helm's resource-policy keep" };
  return survives(live, action) ? { fate: 'keep', reason: `it has ${action}=false` } : { fate: 'delete' };
}

export const doomedAmong = (leftovers: readonly Leftover[]): Leftover[] =>
  leftovers.filter(({ fate }) => fate === 'delete');

/** A leftover as a line of a question. */
export function describeLeftover({ live }: Leftover): string {
  return `${titleOf(live)}${live.metadata.namespace ? ` in ${live.metadata.namespace}` : ''}`;
}

/** What is to be deleted, by wave, the last wave first. Storage is held until its pods are gone, so it ends the list. */
export function inReverseWaves(leftovers: readonly Leftover[]): [number, Leftover[]][] {
  const doomed = doomedAmong(leftovers);
  const earliest = Math.min(0, ...doomed.map(({ live }) => waveOf(live)));
  const waves = new Map<number, Leftover[]>();
  for (const leftover of doomed) addTo(waves, isStorage(leftover.live) ? earliest : waveOf(leftover.live), leftover);
  return [...waves].sort(([a], [b]) => b - a);
}

/** Deletes the objects of one wave, in the reverse of the order in which they were applied. */
export async function deleteWave(session: Session, wave: readonly Leftover[]): Promise<void> {
  const stackOf = new Map(wave.map(({ live, stack }) => [live, stack]));
  // Workloads of all kinds stop at once, or their grace periods would add up.
  const batches = batchesOf([...stackOf.keys()], (live) => (podsOf(live) ? 'Pod' : live.kind)).reverse();
  for (const batch of batches) {
    await allFinished(
      batch.map(async (live) => {
        await deleteObject(session, stackOf.get(live)!, live);
        session.say({ stack: stackOf.get(live)!, object: refOf(live) }, 'deleted');
      }),
    );
  }
}

/** Says what stays and why, and takes our mark off what is left to another stage. */
export async function spare(session: Session, leftovers: readonly Leftover[]): Promise<void> {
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

/** What only one object can have at a time, so that a renamed object cannot start until its old self is gone. */
export function exclusivesOf(object: KubeObject): string[] {
  const { kind, spec, metadata } = object;
  const pod = podsOf(object)?.spec;
  const named = (what: string, values: unknown[]): string[] =>
    values.filter(Boolean).map((value) => `${what} ${value}`);
  const each = (list: unknown, field: string): unknown[] =>
    mapsIn(list as Record<string, unknown>[]).map((item) => item[field]);
  return [
    ...named('host', kind === 'Route' ? [spec?.host] : kind === 'Ingress' ? each(spec?.rules, 'host') : []),
    ...named('node port', kind === 'Service' ? each(spec?.ports, 'nodePort') : []),
    ...named(
      'host port',
      pod ? containersOf(pod).flatMap(({ ports }) => each(ports, pod.hostNetwork ? 'containerPort' : 'hostPort')) : [],
    ),
    ...named(
      `claim in ${metadata.namespace}`,
      pod && kind !== 'Job' && kind !== 'CronJob'
        ? mapsIn(pod.volumes).map((volume) => volume.persistentVolumeClaim?.claimName)
        : [],
    ),
  ];
}
