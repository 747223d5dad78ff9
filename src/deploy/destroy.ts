import { type StackAssembly, findNamed } from '../assembly/assembly';
import { UserError } from '../base/errors';
import { plural } from '../base/text';
import { ignoring } from '../cluster/api';
import { allFinished } from '../cluster/concurrency';
import type { WaveRef } from '../cluster/events';
import { type ObjectRef, refOf } from '../cluster/objects';
import type { KubeObject } from '../k8s/kube-object';
import { titleOf } from '../k8s/manifest';
import { isNamespace } from '../kinds/core';
import { holdsData } from '../kinds/kind';
import { isStorage } from '../kinds/storage';
import type { Phase } from '../model/hooks';
import { type SyncStep, stepsOf } from '../model/steps';
import { untilGone } from './apply';
import { showChanges, showDeletions } from './dry-run';
import type { Inventory, StackLocation } from './inventory';
import {
  type Leftover,
  deleteWave,
  deletionsAmong,
  describeLeftover,
  inReverseWaves,
  keepLeftovers,
  leftoversOf,
  stacksByObject,
} from './leftovers';
import { PROJECT_API, namespaceOf, namespaceRef } from './namespaces';
import { argoCdMarksOf, ownersOf } from './ownership';
import { Preflight } from './preflight';
import { describeRepository, isAnonymous } from './repository';
import { announce, inWave, laterStacksOf, runStacks } from './schedule';
import type { Session } from './session';
import { type Survey, namespacesOf, survey } from './survey';
import { Sync } from './sync';

export interface DestroyOptions {
  readonly deleteClaims?: boolean;
  readonly deleteNamespaces?: boolean;
}

/** A stack to remove. One that has left dist/ has only its inventory. */
interface Target extends StackLocation {
  readonly stack?: StackAssembly;
  readonly inventory?: Inventory;
  readonly leftovers: readonly Leftover[];
  /** Its PreDelete and PostDelete hooks, unless it has been destroyed already. */
  readonly hooks: readonly SyncStep[];
}

/** A namespace to delete, as the kind that the user may delete it by. */
interface NamespaceDeletion {
  readonly stack: string;
  readonly live: KubeObject;
  readonly ref: ObjectRef;
}

const SYSTEM_NAMESPACE = /^(default|openshift|(kube|openshift)-.*)$/;

/** Deletes what `deploy` applied of a stage's stacks, in reverse order. Throws a UserError if any fails. */
export async function destroy(session: Session, options: DestroyOptions): Promise<void> {
  const { stage, dryRun, confirm } = session.options;
  const found = await survey(session);
  const preflight = new Preflight(session, found.attribution);
  for (const [name, state] of found.namespaces) {
    if (state === 'hidden') session.warn(`namespace ${name} does not exist, or you have no rights in it`);
  }
  const targets = await targetsOf(preflight, found, options);
  const namespaces = options.deleteNamespaces ? await namespacesToDelete(preflight, found, targets, options) : [];
  const leftovers = targets.flatMap((target) => target.leftovers);
  const details = [
    ...deletionsAmong(leftovers).map(describeLeftover),
    ...namespaces.map(({ live }) => `${titleOf(live)}, with everything in it`),
  ];

  if (!dryRun) preflight.conclude('Nothing was changed.');
  if (!dryRun && (details.length > 0 || targets.some(({ hooks }) => hooks.length > 0))) {
    const count = plural(details.length, 'object');
    await confirm(`Delete ${count} of ${stage.production ? 'the production stage' : 'stage'} ${stage.name}`, details);
  }
  const stacks = targets.map((target) => ({ name: target.name, waves: wavesOf(target) }));
  announce(session, 'destroy', stacks);

  if (dryRun) {
    for (const { stack, hooks } of targets) if (stack) await showChanges(preflight, stack, hooks);
    await showDeletions(session, leftovers);
    for (const { stack, live } of namespaces)
      session.reporter.emit({ type: 'diff', stack, object: refOf(live), action: 'delete', changes: [] });
    return preflight.conclude('A destroy would be refused.');
  }
  const later = laterStacksOf(stage);
  const jobs = targets.map((target) => ({
    name: target.name,
    after: later.get(target.name) ?? [],
    run: () => remove(session, found, target),
  }));
  await runStacks(session, jobs);
  await allFinished(namespaces.map((namespace) => deleteNamespace(session, namespace)));
}

async function targetsOf(
  preflight: Preflight,
  found: Survey,
  { deleteClaims, deleteNamespaces }: DestroyOptions,
): Promise<Target[]> {
  const { session } = preflight;
  const { stage } = session.options;
  const remaining = stage.stacks.filter((stack) => !found.stacks.includes(stack));
  for (const { name, dependsOn, usesKindsOf } of remaining) {
    const needed = found.stacks.find((stack) => dependsOn.includes(stack.name));
    if (needed) session.warn(`stack ${name} depends on ${needed.name}, and is not being destroyed`);
    const definer = found.stacks.find((stack) => usesKindsOf?.includes(stack.name));
    if (definer) session.warn(`stack ${name} uses kinds of ${definer.name}, and is not being destroyed`);
  }
  const staying = stacksByObject(remaining);
  const policy = { action: 'Delete', staying, attribution: found.attribution, deleteClaims } as const;
  const locationOf = ({ name, namespace }: StackLocation): StackLocation => ({ name, namespace });
  const locations: Omit<Target, 'leftovers' | 'hooks'>[] = [
    ...found.stacks.map((stack) => ({ ...locationOf(stack), stack, inventory: found.recorded.get(stack.name) })),
    ...formerStacks(session, found).map((inventory) => ({ ...locationOf(inventory), inventory })),
  ];
  const examine = async (location: (typeof locations)[number]): Promise<Target> => {
    const { name, stack, inventory } = location;
    const visible = (stack?.manifests ?? []).filter((manifest) => {
      const namespace = namespaceOf(manifest);
      const state = found.namespaces.get(namespace ?? stack!.namespace) ?? 'present';
      return state === 'present' || (!namespace && inventory);
    });
    const entries = [...visible.map(refOf), ...(inventory?.entries ?? [])];
    const all = await leftoversOf(session, name, entries, policy);
    const leftovers = all.filter(({ live }) => !(deleteNamespaces && isNamespace(live)));
    await preflight.checkLeftovers(leftovers);
    preflight.checkDistIsWhole(leftovers, remaining);
    await checkOthers(preflight, name, visible, all);
    const deployed = inventory?.entries.some((entry) => !isStorage(entry));
    const hooks = stack && deployed ? stepsOf(stack.manifests, ['PreDelete', 'PostDelete']) : [];
    for (const hook of hooks.flatMap(({ manifests }) => manifests).filter(({ metadata }) => metadata.name)) {
      const lives = await session.objects.find(refOf(hook)).catch(ignoring(403));
      for (const live of lives ?? []) preflight.checkOwner(live, hook);
    }
    return { ...location, leftovers, hooks };
  };
  return allFinished(locations.map(examine));
}

/** The stacks to remove that dist/ no longer has. */
function formerStacks({ options }: Session, { departed, others, attribution, inventories }: Survey): Inventory[] {
  const { stage, stacks: named, takeOver } = options;
  if (named.length === 0) return [...departed];
  return [...new Set(named)].flatMap((name) => {
    const linked = departed.filter((inventory) => inventory.name === name);
    if (linked.length > 0 || stage.stacks.some((stack) => stack.name === name)) return linked;
    const namesakes = others.filter((inventory) => inventory.name === name);
    if (namesakes.length === 0) findNamed(stage.stacks, name, 'stack', `stage ${stage.name}`);
    const [found, another] = namesakes.filter(({ repository }) => isAnonymous(repository));
    if (!found || another || !takeOver) {
      const owners = namesakes.map(({ repository, namespace }) => `${describeRepository(repository)} in ${namespace}`);
      const otherwise = found && !another ? ', or pass --take-over if it is yours' : '';
      throw new UserError(
        `the stack ${stage.name}/${name} belongs to ${owners.join(' and ')}; destroy it with that dist/${otherwise}`,
      );
    }
    attribution.accept(found);
    inventories.keep([found], []);
    return [found];
  });
}

/** Warns of objects of dist/ that stay because `deploy` did not apply them. One of Argo CD's stops the run. */
async function checkOthers(
  preflight: Preflight,
  stack: string,
  manifests: readonly KubeObject[],
  ours: readonly Leftover[],
): Promise<void> {
  const { session } = preflight;
  const known = new Set(ours.map(({ live }) => live.metadata.uid));
  const check = async (manifest: KubeObject): Promise<void> => {
    const lives = isNamespace(manifest) ? [] : await session.objects.find(refOf(manifest)).catch(ignoring(403));
    for (const live of lives ?? []) {
      const other = preflight.attribution.otherOwnerOf(live);
      if (known.has(live.metadata.uid) || (!other && ownersOf(live).length > 0)) continue;
      if (argoCdMarksOf(live, session.options.stage, manifest)) preflight.checkOwner(live, manifest);
      session.warn(
        `${stack}: ${titleOf(live)} stays, since ${other ? `${other} deployed it` : 'deploy did not apply it'}`,
      );
    }
  };
  await allFinished(manifests.map(check));
}

async function namespacesToDelete(
  preflight: Preflight,
  found: Survey,
  targets: readonly Target[],
  { deleteClaims }: DestroyOptions,
): Promise<NamespaceDeletion[]> {
  const { session } = preflight;
  const { objects, options } = session;
  const leaving = targets.map(({ name }) => session.ownerName(name));
  const stackOf = new Map(
    targets.flatMap(({ name, namespace, stack }) =>
      (stack ? namespacesOf(stack) : [namespace]).map((space) => [space, name]),
    ),
  );
  const deletions: NamespaceDeletion[] = [];
  for (const [name, stack] of stackOf) {
    const live = await objects.get(namespaceRef(name)).catch(ignoring(403));
    if (!live && found.namespaces.get(name) === 'present')
      await preflight.require(['get', 'delete'], namespaceRef(name));
    if (!live) continue;
    const users = options.stage.stacks.filter((other) =>
      other.manifests.some(({ metadata }) => metadata.namespace === name),
    );
    const [tenant] = [
      ...(await found.inventories.tenantsOf(name, targets)),
      ...users.map((other) => session.ownerName(other.name)).filter((owner) => !leaving.includes(owner)),
    ];
    if (tenant || SYSTEM_NAMESPACE.test(name)) {
      session.warn(`namespace ${name} stays, since ${tenant ? `the stack ${tenant}` : 'the cluster'} uses it`);
      continue;
    }
    preflight.checkOwner(live);
    const claims = deleteClaims
      ? []
      : (await objects.list({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace: name })).items;
    const kept = targets.flatMap(({ leftovers }) => leftovers.filter(({ fate }) => fate === 'keep' && !deleteClaims));
    const [data] = [...claims, ...kept.map(({ live }) => live)].filter(
      (object) =>
        object.metadata.namespace === name &&
        (claims.includes(object) || holdsData(object, session.model.kindOf(object))),
    );
    if (data)
      preflight.add(`namespace ${name} holds ${titleOf(data)}, which would go with it; pass --delete-claims too`);
    const project = { apiVersion: PROJECT_API, kind: 'Project', name };
    const ref =
      (await objects.served(project)) && !(await objects.may('delete', namespaceRef(name)))
        ? project
        : namespaceRef(name);
    await preflight.require(['delete'], ref);
    deletions.push({ stack, live, ref });
  }
  return deletions;
}

function wavesOf({ leftovers, hooks }: Target): WaveRef[] {
  const deletions = inReverseWaves(leftovers).map(([wave]) => ({ phase: 'Delete' as const, wave }));
  const hooksOf = (wanted: Phase): SyncStep[] => hooks.filter(({ phase }) => phase === wanted);
  return [...hooksOf('PreDelete'), ...deletions, ...hooksOf('PostDelete')];
}

async function remove(session: Session, { inventories }: Survey, target: Target): Promise<void> {
  const { name, stack, inventory, leftovers, hooks } = target;
  const claims = leftovers.filter(({ live, fate }) => isStorage(live) && fate !== 'release');
  // Once a StatefulSet is gone, only the inventory knows its claims.
  if (inventory && claims.length > 0)
    await inventories.write({ ...inventory, entries: [...inventory.entries, ...claims.map(({ entry }) => entry)] });

  const sync = stack && new Sync(session, stack);
  for (const step of hooks.filter(({ phase }) => phase === 'PreDelete')) await sync?.runStep(step);
  // Their pods would hold on to the stack's claims.
  await sync?.removeHooks();
  for (const [wave, deletions] of inReverseWaves(leftovers))
    await inWave(session, name, { phase: 'Delete', wave }, () => deleteWave(session, deletions));
  for (const step of hooks.filter(({ phase }) => phase === 'PostDelete')) await sync?.runStep(step);
  await sync?.removeHooks();
  await keepLeftovers(session, leftovers);

  const entries = claims.filter(({ fate }) => fate !== 'delete').map(({ entry }) => entry);
  if (inventory)
    await (entries.length > 0 ? inventories.write({ ...inventory, entries }) : inventories.remove(inventory));
}

async function deleteNamespace(session: Session, { stack, live, ref }: NamespaceDeletion): Promise<void> {
  const { api, objects } = session;
  await api.json(await objects.pathOf(ref), { method: 'DELETE' }).catch(ignoring(404, 409));
  // The user's rights go with the namespace.
  await untilGone(session, stack, live).catch(ignoring(403));
  session.say({ stack, object: refOf(live) }, 'deleted');
}
