// What must be true of the cluster. Each function returns the faults that it finds.
import type { Plan } from '../../src/plan/report';
import { fetchHost } from '../cluster/support';
import { Observer, keyOf } from './observer';
import { hostOf, namespaceOf, pageOf } from './program';
import { Source, awaitedBy, hasFailingHook, isApp, usedBy } from './source';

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

const headOf = ({ commits }: Round) => commits.at(-1);

/** The stacks that wait for one whose hook was made to fail. */
export function blockedStacks(round: Round, source = headOf(round).source) {
  const isBlocked = (stack) => awaitedBy(stack, source, round.base).some((other) => hasFailingHook(other, source));
  return source.stacks.map(({ name }) => name).filter(isBlocked);
}

/** A sync fails only where a hook was made to, or where it waited for a commit that was overtaken. */
export function syncFaults(round: Round, { changes }: Observer) {
  const faults = [];
  for (const { application, revision, succeeded, message } of changes.syncs) {
    const stack = application.replace(`-${round.stage}`, '');
    const source = round.commits.find((commit) => commit.revision === revision)?.source;
    const isOvertaken = revision !== headOf(round).revision;
    const mayFail =
      source &&
      (hasFailingHook(stack, source) ||
        blockedStacks(round, source).includes(stack) ||
        (isOvertaken && awaitedBy(stack, source, round.base).length > 0));
    if (!succeeded && !mayFail) faults.push(`the sync of ${stack} at ${revision.slice(0, 7)} failed: ${message}`);
  }
  // One for each commit may come of Argo CD's cache, which lags behind its own sync.
  // Argo CD also prunes a workload again and again while its pods stop, which is no drift.
  const heals = changes.syncs.filter(({ isSelfHeal, applied }) => isSelfHeal && applied.length > 0);
  const seen = new Set();
  for (const { application, revision, applied } of heals) {
    const at = `${application} at ${revision.slice(0, 7)}`;
    if (seen.has(at)) faults.push(`${at} keeps drifting: ${applied.join(', ')}`);
    seen.add(at);
  }
  return faults;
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
  const sources = [round.base, ...round.commits.map(({ source }) => source)];
  const mounts = (id) =>
    sources.some(
      (source) =>
        usedBy(
          source.parts.find((part) => part.id === id),
          'claim',
          source,
        ).length > 0,
    );
  return stayingApps(round)
    .filter(({ id, type }) => changes.outages.has(id) && type !== 'stateful' && !mounts(id))
    .map(({ stack, name }) => `${stack}/${name} was left without a ready pod`);
}

/** After a hook has failed, each app still has a ready pod, what that pod reads, and its host. */
export async function servingFaults(round: Round, observer: Observer) {
  const faults = [];
  const live = new Set(observer.objects().map(keyOf));
  for (const app of stayingApps(round)) {
    const title = `${app.stack}/${app.name}`;
    const pods = observer.readyPods(app.id);
    if (pods.length === 0) faults.push(`${title} has no ready pod after the failed hook`);
    for (const { metadata, spec } of pods) {
      const [{ env = [], envFrom = [] }] = spec.containers;
      const references = [
        ...env.map((each) => each.valueFrom?.configMapKeyRef),
        ...envFrom.map((each) => each.configMapRef),
      ];
      for (const { name } of references.filter(Boolean)) {
        const key = keyOf({ kind: 'ConfigMap', namespace: metadata.namespace, name });
        const config = round.base.parts.find((part) => part.name === name);
        const isMoved = round.commits.some(({ source }) =>
          source.parts.some(({ id, stack }) => id === config?.id && stack !== app.stack),
        );
        if (!live.has(key) && !isMoved && !foretoldIn(round.plans).includes(name))
          faults.push(`${title} reads ${key}, which is gone`);
      }
    }
    const isExposed = ({ source }) => source.parts.find(({ id }) => id === app.id).expose;
    if (!round.base.hasController || !app.expose || !round.commits.every(isExposed)) continue;
    const { status } = await fetchHost(hostOf(app, round.stage));
    if (status !== 200) faults.push(`the host of ${title} answers ${status} after the failed hook`);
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
export function planFaults(round: Round, observer: Observer, hooks: Set<string>) {
  const { changes } = observer;
  const [whole, any] = [[round.plan], round.plans];
  const isSingle = round.commits.length === 1;
  const live = new Set(observer.objects().map(keyOf));
  const faults = [];
  const compare = (verb, actual: Set<string>, must, may) => {
    const allowed = new Set([...must, ...may].map(keyOf));
    for (const key of actual) if (!allowed.has(key)) faults.push(`${key} was ${verb}, which plan did not say`);
    for (const key of must.map(keyOf))
      if (!actual.has(key)) faults.push(`${key} was not ${verb}, although plan said so`);
  };

  // An object that an earlier commit left behind is taken over, and a new hook runs only if its stack syncs.
  const isNew = (entry) => !changes.objects.has(keyOf(entry)) && !hooks.has(keyOf(entry));
  const created = [...objectsOf(whole, ['create']).filter(isNew), ...(isSingle ? effectsOf(whole, RUNS) : [])];
  // Where two Applications have one object, plan says that the old one may prune it first.
  const raced = any.flatMap(({ dangers }) => dangers.filter(({ message }) => message.includes('may delete it')));
  const handed = [...raced, ...objectsOf(any, ['move']).filter(({ kind }) => kind === 'Job')];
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
