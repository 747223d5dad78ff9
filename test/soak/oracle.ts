// What must be true of the cluster. Each function returns the faults that it finds.
import type { Plan } from '../../src/plan/report';
import { fetchHost } from '../cluster/support';
import { Observer, keyOf } from './observer';
import { APP_LABEL, hostOf, namespaceOf, pageOf } from './program';
import { Source, awaitedBy, isApp, isBroken, rolls, usedBy } from './source';
import type { Failure } from './traffic';

/** The commits since every stack was last in sync. Argo CD may have passed over any but the last. */
export interface Round {
  stage: string;
  /** What the cluster ran before, unless it ran nothing. */
  base?: Source;
  commits: { revision: string; source: Source }[];
  /** The plan from the base to the last commit. */
  plan: Plan;
  /** The plans from the base and from each commit to each later one. */
  plans: Plan[];
}

/** Whether Argo CD's cache lags by seconds, as `--lag` has it. */
export const isLagging = Boolean(process.env.SOAK_LAG);

const headOf = ({ commits }: Round) => commits.at(-1);

/** The stacks that wait for one that was made to fail. */
export function blockedStacks(round: Round, source = headOf(round).source) {
  const isBlocked = (stack) => awaitedBy(stack, source, round.base).some((other) => isBroken(other, source));
  return source.stacks.map(({ name }) => name).filter(isBlocked);
}

/** A sync fails only where something was made to, or where it waited for a commit that was overtaken. */
export function syncFaults(round: Round, { changes }: Observer) {
  const faults = [];
  for (const { application, revision, succeeded, message } of changes.syncs) {
    const stack = application.replace(`-${round.stage}`, '');
    const source = round.commits.find((commit) => commit.revision === revision)?.source;
    const isOvertaken = revision !== headOf(round).revision;
    const mayFail =
      source &&
      (isBroken(stack, source) ||
        blockedStacks(round, source).includes(stack) ||
        (isOvertaken && awaitedBy(stack, source, round.base).length > 0));
    if (!succeeded && !mayFail) faults.push(`the sync of ${stack} at ${revision.slice(0, 7)} failed: ${message}`);
  }
  // One or a few for each commit may come of Argo CD's cache, which lags behind its own sync.
  // Argo CD also prunes a workload again and again while its pods stop, which is no drift.
  const heals = changes.syncs.filter(({ isSelfHeal, applied }) => isSelfHeal && applied.length > 0);
  const seen = new Map();
  for (const { application, revision, applied } of heals) {
    const at = `${application} at ${revision.slice(0, 7)}`;
    seen.set(at, (seen.get(at) ?? 0) + 1);
    if (seen.get(at) > (isLagging ? 4 : 1) * (1 + 2 * changes.drifts))
      faults.push(`${at} keeps drifting: ${applied.join(', ')}`);
  }
  return faults;
}

const sourcesOf = ({ base, commits }: Round) => [...(base ? [base] : []), ...commits.map(({ source }) => source)];
const partsOf = (round: Round, id: string) =>
  sourcesOf(round).flatMap((source) => source.parts.filter((part) => part.id === id).map((part) => ({ part, source })));

/** The danger by which plan foretold that an app, or one that it calls, would not answer. */
function excuseFor(round: Round, app: string, failed: number) {
  const chain = new Set([app]);
  const names = new Set<string>();
  for (const id of chain) {
    for (const { part, source } of partsOf(round, id)) {
      names.add(part.name).add(`${part.name}-route`);
      for (const callee of usedBy(part, 'web', source)) chain.add(callee.id);
    }
  }
  // An outage of a moment excuses no more requests than are sent in a second.
  const isOutage = ({ type, message }) =>
    (type === 'outage' || message.includes('may delete it')) && (failed <= 4 || !message.includes('a moment'));
  return round.plans.flatMap(({ dangers }) => dangers).find((danger) => isOutage(danger) && names.has(danger.name));
}

/** No request fails, but in an outage that plan foretold. */
export function requestFaults(round: Round, failures: readonly Failure[]) {
  const [faults, excuses] = [[] as string[], new Set<string>()];
  for (const app of new Set(failures.map((failure) => failure.app))) {
    const own = failures.filter((failure) => failure.app === app);
    const [excuse, [{ answer, at }]] = [excuseFor(round, app, own.length), own];
    if (excuse) excuses.add(`${keyOf(excuse)}: ${excuse.message}`);
    else faults.push(`requests to ${app} failed: ${own.length}, the first at ${at.toISOString()} with "${answer}"`);
  }
  return { faults, excuses };
}

/** No pod runs before its Tasks have passed. After a sync of one object, that holds for rolling Deployments only. */
export function versionFaults(round: Round, { changes }: Observer) {
  const alwaysRolls = (app) => partsOf(round, app).every(({ part, source }) => rolls(part, source));
  return [...changes.early]
    .filter(([, { app, isPartial }]) => !isPartial || alwaysRolls(app))
    .map(([pod, { task }]) => `${pod} ran before ${task} had passed`);
}

/** No Deployment has fewer replicas than every commit asks for. */
export function replicaFaults(round: Round, { changes }: Observer) {
  return [...changes.falls]
    .filter(([app, replicas]) => partsOf(round, app).every(({ part }) => replicas < (part.replicas ?? 1)))
    .map(([app, replicas]) => `${app} fell to ${replicas} replicas`);
}

const effectsOf = (plans: Plan[], types: string[]) =>
  plans.flatMap(({ stacks }) => stacks.flatMap(({ effects }) => effects)).filter(({ type }) => types.includes(type));
const objectsOf = (plans: Plan[], actions: string[]) =>
  plans
    .flatMap(({ stacks }) => stacks.flatMap(({ objects }) => objects))
    .filter(({ action, kind }) => actions.includes(action) && kind !== 'Application');
const RUNS = ['hook', 'job', 'build'];

/** The names of the objects for which plan foretold an outage. */
const foretoldIn = (plans: Plan[]) =>
  plans.flatMap(({ dangers }) => dangers.filter(({ type }) => type === 'outage').map(({ name }) => name));

/** The apps that ran before the round, but for those that left their stack or whose outage plan foretold. */
function stayingApps({ base, commits, plans }: Round) {
  const foretold = foretoldIn(plans);
  const stays = (app) =>
    [base, ...commits.map(({ source }) => source)].every(({ parts }) =>
      parts.some(({ id, stack, name }) => id === app.id && stack === app.stack && !foretold.includes(name)),
    );
  return base?.parts.filter((part) => isApp(part) && stays(part)) ?? [];
}

/** An app is never without a ready pod, unless its kind or its claim allows only one at a time. */
export function outageFaults(round: Round, { changes }: Observer) {
  const mounts = (id) => partsOf(round, id).some(({ part, source }) => usedBy(part, 'claim', source).length > 0);
  return stayingApps(round)
    .filter(({ id, type }) => changes.outages.has(id) && type !== 'stateful' && !mounts(id))
    .map(({ stack, name }) => `${stack}/${name} was left without a ready pod`);
}

/** After a sync has failed, each rolling app has all its pods, and what they read is there for their replacements. */
export function servingFaults(round: Round, observer: Observer) {
  const faults = [];
  const configs = new Map(observer.objects('ConfigMap').map((config) => [keyOf(config), config]));
  for (const app of stayingApps(round)) {
    const versions = partsOf(round, app.id);
    if (!versions.every(({ part, source }) => part.type === 'include' || rolls(part, source))) continue;
    // A cache that lags, or a sync of one object, lets Argo CD prune the old copy of a stalled rollout: see docs/ordering.md.
    const mayPrune = isLagging || observer.changes.wasPartial;
    if (mayPrune && versions.some(({ source }) => source.parts.some(({ fails, run }) => fails && !run))) continue;
    const title = `${app.stack}/${app.name}`;
    const pods = observer.readyPods(app.id);
    if (versions.every(({ part }) => pods.length < (part.replicas ?? 1)))
      faults.push(`${title} has ${pods.length} ready pods after the failed sync`);
    for (const { metadata, spec } of pods) {
      const [{ env = [], envFrom = [] }] = spec.containers;
      const references = [
        ...env.map((each) => each.valueFrom?.configMapKeyRef),
        ...envFrom.map((each) => each.configMapRef),
      ];
      for (const { name, key } of references.filter(Boolean)) {
        const id = keyOf({ kind: 'ConfigMap', namespace: metadata.namespace, name });
        const isThere = configs.has(id) && (!key || key in configs.get(id).data);
        if (!isThere && !foretoldIn(round.plans).includes(name))
          faults.push(`${title} reads ${key ?? 'all'} of ${id}, which is gone`);
      }
    }
  }
  return faults;
}

/** Each host is answered by pods of the last commit. */
export async function pageFaults(round: Round) {
  const { source } = headOf(round);
  const faults = [];
  for (const app of source.parts.filter(({ expose }) => expose && source.hasController)) {
    const { status, body } = await fetchHost(hostOf(app, round.stage));
    const page = pageOf(app, source);
    if (body !== page)
      faults.push(`the host of ${app.stack}/${app.name} answers ${status} "${body.trim()}", not "${page}"`);
  }
  return faults;
}

/**
 * What was created, pruned, run and restarted is what plan said. After one commit that is an equality. After several,
 * all of the plan for the whole round must have happened, and nothing that no plan between two of them has.
 */
export function planFaults(round: Round, observer: Observer, manifests) {
  const { changes } = observer;
  const [whole, any] = [[round.plan], round.plans];
  const isSingle = round.commits.length === 1;
  const live = new Set(observer.objects().map(keyOf));
  const isHook = ({ metadata }) => Object.keys(metadata.annotations ?? {}).some((key) => key.endsWith('/hook'));
  const hooks = new Set(manifests.filter(isHook).map(keyOf));
  const faults = [];
  const compare = (verb, actual: Set<string>, must, may) => {
    // The first drift after any newer commit gets a full sync, which runs the hooks.
    const allowed = new Set([...[...must, ...may].map(keyOf), ...(changes.drifts > 0 ? hooks : [])]);
    for (const key of actual) if (!allowed.has(key)) faults.push(`${key} was ${verb}, which plan did not say`);
    for (const key of must.map(keyOf))
      if (!actual.has(key)) faults.push(`${key} was not ${verb}, although plan said so`);
  };

  // An object that an earlier commit left behind is taken over, and a new hook runs only if its stack syncs.
  const isNew = (entry) => !changes.objects.has(keyOf(entry)) && !hooks.has(keyOf(entry));
  const created = [...objectsOf(whole, ['create']).filter(isNew), ...(isSingle ? effectsOf(whole, RUNS) : [])];
  // Where two Applications have one object, plan says that the old one may prune it first.
  const raced = any.flatMap(({ dangers }) => dangers.filter(({ message }) => message.includes('may delete it')));
  // That danger stands for the copies and policies that move with the object too.
  const goesAlong = ({ kind, name }) => raced.length > 0 && (kind === 'NetworkPolicy' || name.includes('-copy-'));
  const handed = [...raced, ...objectsOf(any, ['move']).filter((moved) => moved.kind === 'Job' || goesAlong(moved))];
  const remade = [...objectsOf(any, ['recreate']), ...handed, ...effectsOf(any, ['hook', 'build'])];
  compare('created', changes.created, created, [...objectsOf(any, ['create']), ...effectsOf(any, RUNS), ...remade]);

  const pruned = objectsOf(whole, ['prune', 'delete']);
  compare('deleted', changes.deleted, pruned, [...objectsOf(any, ['prune', 'delete']), ...remade]);
  for (const key of pruned.map(keyOf)) if (live.has(key)) faults.push(`${key} is still there, although plan prunes it`);

  const restarts = effectsOf(whole, ['restart']).filter((effect) => !changes.deleted.has(keyOf(effect)));
  compare('restarted', observer.restarted(), restarts, isSingle ? [] : effectsOf(any, ['restart', 'scale']));

  const builds = effectsOf(any, ['build']).length;
  if (changes.builds > builds) faults.push(`${changes.builds} builds started, and plan said ${builds}`);
  return faults;
}

/** The workloads of a source's namespaces whose rollout has not ended. */
export function rollingWorkloads(round: Round, observer: Observer) {
  const { source } = headOf(round);
  const namespaces = source.stacks.map(({ name }) => namespaceOf(name, source, round.stage));
  const isDone = ({ metadata, spec, status }) =>
    status.observedGeneration === metadata.generation &&
    [status.replicas, status.updatedReplicas, status.availableReplicas].every((count) => count === spec.replicas);
  return observer
    .workloads()
    .filter((each) => namespaces.includes(each.metadata.namespace) && !isDone(each))
    .map(keyOf);
}

/** The Deployments and pods of which it is not yet known whether the new version will run. */
export function undecidedPods(observer: Observer) {
  const isBehind = ({ metadata, status }) =>
    status.observedGeneration !== metadata.generation || !status.updatedReplicas;
  const isStarting = ({ metadata, status }) =>
    metadata.labels?.[APP_LABEL] &&
    !metadata.deletionTimestamp &&
    (status.containerStatuses?.[0].state ?? { waiting: { reason: 'ContainerCreating' } }).waiting?.reason ===
      'ContainerCreating';
  return [...observer.objects('Deployment').filter(isBehind), ...observer.objects('Pod').filter(isStarting)].map(keyOf);
}
