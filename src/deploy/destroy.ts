import { type StackAssembly, findNamed } from '../assembly/assembly';
import { plural } from '../assembly/plural';
import { titleOf } from '../k8s/manifest';
import { UserError } from '../k8s/user-error';
import { ignoring } from './api';
import { untilGone } from './apply';
import { allFinished } from './concurrency';
import { showChanges, showDeletions } from './dry-run';
import type { Inventory, Place } from './inventory';
import type { KubeObject } from './kube-object';
import {
  type Leftover,
  deleteWave,
  describeLeftover,
  doomedAmong,
  inReverseWaves,
  isStorage,
  leftoversOf,
  spare,
  stacksByObject,
} from './leftovers';
import { PROJECT_API, namespaceRef } from './namespaces';
import { type ObjectRef, refOf } from './objects';
import { ownersOf } from './ownership';
import { Preflight } from './preflight';
import { announce, inWave, runStacks } from './schedule';
import type { Session } from './session';
import { type Step, isNamespace, stepsOf } from './steps';
import { type Survey, namespacesOf, survey } from './survey';
import { Sync } from './sync';

export interface DestroyOptions {
  readonly deleteClaims?: boolean;
  readonly deleteNamespaces?: boolean;
}

/** A stack to remove. One that has left dist/ has only its inventory. */
interface Target extends Place {
  readonly stack?: StackAssembly;
  readonly inventory?: Inventory;
  readonly leftovers: readonly Leftover[];
  /** Its PreDelete and PostDelete hooks, unless it has been destroyed already. */
  readonly hooks: readonly Step[];
}

/** A namespace to delete, as the kind that the user may delete it by. */
interface DoomedNamespace {
  readonly stack: string;
  readonly live: KubeObject;
  readonly ref: ObjectRef;
}

const SYSTEM_NAMESPACE = /^(default|openshift|(kube|openshift)-.*)$/;

/** Deletes what `deploy` applied of a stage's stacks, in reverse order. Throws a UserError if any fails. */
export async function destroy(session: Session, options: DestroyOptions): Promise<void> {
  const { stage, dryRun, confirm } = session.options;
  const found = await survey(session);
  const preflight = new Preflight(session);
  for (const [name, state] of found.namespaces) {
    if (state === 'hidden') session.warn(`namespace ${name} does not exist, or you have no rights in it`);
  }
  const targets = await targetsOf(preflight, found, options);
  const namespaces = options.deleteNamespaces ? await doomedNamespaces(preflight, found, targets, options) : [];
  const leftovers = targets.flatMap((target) => target.leftovers);
  const details = [
    ...doomedAmong(leftovers).map(describeLeftover),
    ...namespaces.map(({ live }) => `${titleOf(live)}, with everything in it`),
  ];

  if (!dryRun) preflight.conclude('Nothing was changed.');
  if (!dryRun && (details.length > 0 || targets.some(({ hooks }) => hooks.length > 0))) {
    const count = plural(details.length, 'object');
    await confirm(`Delete ${count} of ${stage.production ? 'the production stage' : 'stage'} ${stage.name}`, details);
  }
  announce(
    session,
    'destroy',
    targets.map((target) => ({ name: target.name, waves: wavesOf(target) })),
  );

  if (dryRun) {
    for (const { stack, hooks } of targets) if (stack) await showChanges(preflight, stack, hooks);
    await showDeletions(session, leftovers);
    for (const { stack, live } of namespaces)
      session.reporter.emit({ type: 'diff', stack, object: refOf(live), action: 'delete', changes: [] });
    return preflight.conclude('A destroy would be refused.');
  }
  await runStacks(
    session,
    targets.map((target) => ({
      name: target.name,
      after: targets.filter(({ stack }) => stack?.dependsOn.includes(target.name)).map(({ name }) => name),
      run: () => remove(session, found, target),
    })),
  );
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
  for (const { name, dependsOn } of remaining) {
    const needed = found.stacks.find((stack) => dependsOn.includes(stack.name));
    if (needed) session.warn(`stack ${name} depends on ${needed.name}, and is not being destroyed`);
  }
  const policy = { action: 'Delete', staying: stacksByObject(remaining), deleteClaims } as const;
  const places: Omit<Target, 'leftovers' | 'hooks'>[] = [
    ...found.stacks.map((stack) => ({
      name: stack.name,
      namespace: stack.namespace,
      stack,
      inventory: found.recorded.get(stack.name),
    })),
    ...formerStacks(session, found).map((inventory) => ({
      name: inventory.name,
      namespace: inventory.namespace,
      inventory,
    })),
  ];
  const examine = async (place: (typeof places)[number]): Promise<Target> => {
    const { name, stack, inventory } = place;
    const visible = (stack?.manifests ?? []).filter((manifest) => {
      const namespace = isNamespace(manifest) ? manifest.metadata.name : manifest.metadata.namespace;
      return (
        (found.namespaces.get(namespace ?? stack!.namespace) ?? 'present') === 'present' || (!namespace && inventory)
      );
    });
    const entries = [...visible.map(refOf), ...(inventory?.entries ?? [])];
    const all = await leftoversOf(session, name, entries, policy);
    const leftovers = all.filter(({ live }) => !(deleteNamespaces && isNamespace(live)));
    await preflight.checkLeftovers(leftovers);
    await checkOthers(preflight, name, visible, all);
    const deployed = inventory?.entries.some((entry) => !isStorage(entry));
    const hooks = stack && deployed ? stepsOf(stack.manifests, ['PreDelete', 'PostDelete']) : [];
    return { ...place, leftovers, hooks };
  };
  return allFinished(places.map(examine));
}

/** The stacks to remove that dist/ no longer has. */
function formerStacks({ options: { stage, stacks: named } }: Session, { departed, strangers }: Survey): Inventory[] {
  if (named.length === 0) return [...departed];
  return [...new Set(named)].flatMap((name) => {
    const linked = departed.filter((inventory) => inventory.name === name);
    if (linked.length > 0 || stage.stacks.some((stack) => stack.name === name)) return linked;
    const candidates = strangers.filter((inventory) => inventory.name === name);
    if (candidates.length === 0) findNamed(stage.stacks, name, 'stack', `stage ${stage.name}`);
    if (candidates.length === 1) return candidates;
    const where = candidates.map(({ namespace }) => namespace).join(' and ');
    throw new UserError(
      `a stack ${stage.name}/${name} is deployed in ${where}; pass the --dist that holds the one you mean`,
    );
  });
}

/** Objects of dist/ that something else applied stay, and Argo CD's stop the run: the user expects them to go. */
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
      if (known.has(live.metadata.uid) || ownersOf(live).length > 0) continue;
      preflight.checkArgoCd(live, manifest);
      session.warn(`${stack}: ${titleOf(live)} stays, since deploy did not apply it`);
    }
  };
  await allFinished(manifests.map(check));
}

async function doomedNamespaces(
  preflight: Preflight,
  found: Survey,
  targets: readonly Target[],
  { deleteClaims }: DestroyOptions,
): Promise<DoomedNamespace[]> {
  const { session } = preflight;
  const { objects, options } = session;
  const leaving = targets.map(({ name }) => session.ownerName(name));
  const stackOf = new Map(
    targets.flatMap(({ name, namespace, stack }) =>
      (stack ? namespacesOf(stack) : [namespace]).map((space) => [space, name]),
    ),
  );
  const doomed: DoomedNamespace[] = [];
  for (const [name, stack] of stackOf) {
    const live = await objects.get(namespaceRef(name)).catch(ignoring(403));
    if (!live && found.namespaces.get(name) === 'present')
      await preflight.require(['get', 'delete'], namespaceRef(name));
    if (!live) continue;
    const users = options.stage.stacks.filter((other) =>
      other.manifests.some(({ metadata }) => metadata.namespace === name),
    );
    const tenants = [
      ...(await found.inventories.tenantsOf(name)),
      ...users.map((other) => session.ownerName(other.name)),
    ];
    const tenant = tenants.find((owner) => !leaving.includes(owner));
    if (tenant || SYSTEM_NAMESPACE.test(name)) {
      session.warn(`namespace ${name} stays, since ${tenant ? `the stack ${tenant}` : 'the cluster'} uses it`);
      continue;
    }
    preflight.checkArgoCd(live);
    const claims = deleteClaims
      ? []
      : (await objects.list({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace: name })).items;
    if (claims[0])
      preflight.add(`namespace ${name} holds ${titleOf(claims[0])}, which would go with it; pass --delete-claims too`);
    const project = { apiVersion: PROJECT_API, kind: 'Project', name };
    const ref =
      (await objects.served(project)) && !(await objects.may('delete', namespaceRef(name)))
        ? project
        : namespaceRef(name);
    await preflight.require(['delete'], ref);
    doomed.push({ stack, live, ref });
  }
  return doomed;
}

function wavesOf({ leftovers, hooks }: Target): Omit<Step, 'manifests'>[] {
  const deletions = inReverseWaves(leftovers).map(([wave]) => ({ phase: 'Delete' as const, wave }));
  return [
    ...hooks.filter(({ phase }) => phase === 'PreDelete'),
    ...deletions,
    ...hooks.filter(({ phase }) => phase === 'PostDelete'),
  ];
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
  for (const [wave, doomed] of inReverseWaves(leftovers))
    await inWave(session, name, { phase: 'Delete', wave }, () => deleteWave(session, doomed));
  for (const step of hooks.filter(({ phase }) => phase === 'PostDelete')) await sync?.runStep(step);
  await sync?.removeHooks();
  await spare(session, leftovers);

  const entries = claims.filter(({ fate }) => fate !== 'delete').map(({ entry }) => entry);
  if (inventory)
    await (entries.length > 0 ? inventories.write({ ...inventory, entries }) : inventories.remove(inventory));
}

async function deleteNamespace(session: Session, { stack, live, ref }: DoomedNamespace): Promise<void> {
  const { api, objects } = session;
  await api.json(await objects.pathOf(ref), { method: 'DELETE' }).catch(ignoring(404, 409));
  // The user's rights go with the namespace.
  await untilGone(session, stack, live).catch(ignoring(403));
  session.say({ stack, object: refOf(live) }, 'deleted');
}
