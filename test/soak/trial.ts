// Takes one history through the real Argo CD, and asks the oracle each time that it has settled.
import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { load } from 'js-yaml';
import type { Plan } from '../../src/plan/report';
import {
  ArgoApp,
  CLUSTER,
  GitOpsProject,
  REFRESH,
  addVolume,
  askForRefresh,
  isRefreshed,
  list,
  request,
  run,
  unique,
  until,
} from '../cluster/support';
import type { Release } from '../cluster/support/releases';
import { pathOf } from '../cluster/support/watch';
import { filesIn } from '../support/project';
import { Disturber } from './disturber';
import type { History } from './history';
import { Observer, keyOf } from './observer';
import {
  Round,
  blockedStacks,
  outageFaults,
  pageFaults,
  planFaults,
  replicaFaults,
  requestFaults,
  rollingWorkloads,
  servingFaults,
  syncFaults,
  undecidedPods,
  versionFaults,
} from './oracle';
import { appOf, namespaceOf } from './program';
import { Commit, isBroken } from './source';
import { Traffic } from './traffic';

/** How long a sync, or one retry of it, may take. The longest is a wait of five minutes for a CRD that never comes. */
const PATIENCE_SECONDS = 360;
const APPLICATION = { apiVersion: 'argoproj.io/v1alpha1', kind: 'Application' };

const notesOf = (plans: Plan[]) => plans.flatMap(({ stacks }) => stacks.flatMap(({ notes }) => notes));

export const noCounts = () => ({
  commits: 0,
  'commits that synth refused': 0,
  'commits that plan said would be refused or stall': 0,
  'commits overtaken within seconds': 0,
  'commits that were made to fail': 0,
  'commits with an outage that plan foretold': 0,
  requests: 0,
  'requests that made an app call another': 0,
  'requests that failed in a foretold outage': 0,
  'pods of apps that ran': 0,
  'pods deleted by hand': 0,
  'objects edited by hand': 0,
  'self-heals jammed': 0,
  'objects synced alone': 0,
  syncs: 0,
  'syncs that failed': 0,
  'syncs ended by hand, as plan advised': 0,
  'waves reset by hand, as plan advised': 0,
  'self-heals': 0,
  'objects created or hooks run': 0,
  'objects deleted': 0,
  'workloads restarted': 0,
  builds: 0,
});

export class Trial {
  readonly stage = unique('s');
  readonly counts = noCounts();
  /** The history so far, in words. */
  readonly log: string[] = [];
  readonly #project = new GitOpsProject();
  readonly #observer = new Observer(this.stage);
  readonly #traffic = new Traffic(this.stage, this.#observer);
  readonly #disturber = new Disturber(this.#observer);
  /** The dangers that came true. */
  readonly excuses: string[] = [];
  readonly #accepted: Commit[] = [];
  readonly #namespaces = new Set<string>();
  readonly #volumes = new Set<string>();
  #round: Round = { stage: this.stage, commits: [], plan: undefined, plans: [] };
  #baseRevision = this.#project.commit('empty');
  #bootstrap;
  /** The manifests of the last commit. */
  #manifests = [];

  constructor(readonly release: Release) {}

  get syncs() {
    return [...this.#observer.syncs.values()].filter(({ isSelfHeal }) => !isSelfHeal).length;
  }

  /** Returns the faults of the first commit that has any. */
  async run(history: History): Promise<string[]> {
    try {
      const types = [
        APPLICATION,
        { apiVersion: 'v1', kind: 'Pod' },
        { apiVersion: 'build.openshift.io/v1', kind: 'Build' },
      ];
      await Promise.all(types.map((type) => this.#observer.watch(type)));
      for (let commit: Commit; (commit = history(this.#accepted));) {
        if (!(await this.#push(commit))) continue;
        if (commit.hurry !== undefined) {
          this.counts['commits overtaken within seconds']++;
          await sleep(commit.hurry * 1000);
          continue;
        }
        const faults = await this.#judge(commit);
        if (faults.length > 0) return (await this.#explain(), faults);
      }
      return [];
    } catch (error) {
      return [`the history could not go on: ${error.stack}`];
    } finally {
      this.#traffic.stop();
      this.counts.requests = this.#traffic.requests;
      this.counts['requests that made an app call another'] = this.#traffic.calls;
      this.counts['pods of apps that ran'] = this.#observer.started.size;
      this.counts.syncs = this.syncs;
      this.counts['self-heals'] = this.#observer.syncs.size - this.syncs;
      this.counts['syncs that failed'] = [...this.#observer.syncs.values()].filter((sync) => !sync.succeeded).length;
      await this.#cleanUp();
    }
  }

  /** Synthesizes, plans and commits, unless synth or plan is against it. */
  async #push(commit: Commit) {
    const { source, edits, hurry } = commit;
    const [project, round] = [this.#project, this.#round];
    const skip = (count, reason) => {
      this.counts[count]++;
      this.log.push(`skipped (${edits.join('; ')}): ${reason}`);
      project.git('reset', '-q', '--hard');
      project.git('clean', '-qfd');
      return false;
    };
    const { error, warnings } = synth(appOf(this.release, source, this.stage, project));
    if (error) return skip('commits that synth refused', error);
    const revisions = [this.#baseRevision, ...round.commits.map(({ revision }) => revision)];
    const plans: Plan[] = revisions.map((revision) => this.release.makePlan(project.path('dist'), revision));
    const danger = plans
      .flatMap(({ dangers }) => dangers)
      .find(({ type }) => ['refused', 'misapplied', 'stalled'].includes(type));
    if (danger)
      return skip(
        'commits that plan said would be refused or stall',
        `${danger.type}: ${keyOf(danger)}: ${danger.message}`,
      );
    // plan takes it that such a stack has a controller, and a stack's first Ingress is the one case in which it has none.
    const stall = notesOf(plans).find((note) => /^the sync stalls .*healthy: [^.]*Ingress /.test(note));
    if (stall && !source.hasController) return skip('commits that plan said would be refused or stall', stall);

    const read = (folder) => Object.values(filesIn(project.path('dist', folder))).map((text) => load(text));
    this.#manifests = read('manifests');
    await Promise.all(this.#manifests.map((manifest) => this.#observer.watch(manifest)));
    for (const { name } of source.stacks) this.#namespaces.add(namespaceOf(name, source, this.stage));
    for (const claim of this.#manifests.filter(({ kind }) => kind === 'PersistentVolumeClaim')) {
      if (!this.#volumes.has(keyOf(claim))) await addVolume(claim.metadata.name, claim.metadata.namespace);
      this.#volumes.add(keyOf(claim));
    }

    const jam = round.base && round.commits.length === 0 && commit.disturbances?.find(({ type }) => type === 'jam');
    if (jam) this.#did('self-heals jammed', await this.#disturber.jam(jam));
    this.#traffic.narrow(source);
    const revision = project.commit(edits.join('\n'));
    this.counts.commits++;
    this.#accepted.push(commit);
    round.commits.push({ revision, source });
    round.plan = plans[0];
    round.plans.push(...plans);
    const pace = hurry === undefined ? '' : `, and the next after ${hurry} s`;
    this.log.push(`commit ${this.#accepted.length} (${revision.slice(0, 7)}) at ${new Date().toISOString()}${pace}`);
    this.log.push(...[...edits, ...warnings].map((line) => `  ${line}`));
    if (!this.#bootstrap) {
      [this.#bootstrap] = read('bootstrap');
      await request('POST', pathOf(APPLICATION, this.#bootstrap.metadata.namespace), this.#bootstrap);
    }
    await this.#refresh();
    await this.#disturber.unjam();
    return true;
  }

  #did(count: keyof Trial['counts'], deed: string | undefined) {
    if (!deed) return;
    this.counts[count]++;
    this.log.push(`  ${deed} at ${new Date().toISOString()}`);
  }

  /** Deletes pods and edits objects, each at its time after the commit. */
  async #disturb({ disturbances = [] }: Commit) {
    const sources = [this.#round.base, ...this.#round.commits.map(({ source }) => source)];
    const act = async (disturbance) => {
      await sleep(disturbance.seconds * 1000);
      if (disturbance.type === 'edit') this.#did('objects edited by hand', await this.#disturber.edit(disturbance));
      else this.#did('pods deleted by hand', await this.#disturber.deletePod(disturbance, sources));
    };
    const isTimed = ({ type }) => type === 'edit' || type === 'delete-pod';
    await Promise.all(this.#round.base ? disturbances.filter(isTimed).map(act) : []);
  }

  /** Tells every Application of the commit at once, as a git host's webhook does. */
  async #refresh() {
    // A refresh that is under way would remove the new annotation with its own.
    await until('the last refresh to end', () => this.#areRefreshed());
    const annotate = async (application) => (await askForRefresh(application)).body.metadata;
    const patched = await Promise.all(this.#observer.objects('Application').map(annotate));
    const isSeen = ({ name, resourceVersion = 0 }) =>
      Number(this.#observer.application(name)?.metadata.resourceVersion ?? Infinity) >= Number(resourceVersion);
    await until('the watch to catch up', () => patched.every(isSeen));
  }

  async #areRefreshed() {
    return (await Promise.all(this.#observer.objects('Application').map(isRefreshed))).every(Boolean);
  }

  /** The Applications that have yet to finish with the last commit, and the rollouts that have. */
  #unsettled(mustSync: boolean) {
    const { revision, source } = this.#round.commits.at(-1);
    const blocked = blockedStacks(this.#round);
    const stacks = source.stacks
      .filter(({ name }) => !blocked.includes(name))
      .map(({ name }) => `${name}-${this.stage}`);
    return [this.#bootstrap.metadata.name, ...stacks].flatMap((name) => {
      const { metadata, operation, status } = this.#observer.application(name) ?? {};
      const last = status?.operationState;
      if (status?.sync?.revision !== revision || metadata.annotations?.[REFRESH])
        return `${name} has not read the commit`;
      if (operation || last?.phase === 'Running') return `the sync of ${name} has not ended: ${last?.message}`;
      const hasFailed = last?.phase !== 'Succeeded' && last?.syncResult?.revision === revision;
      const mayDiffer =
        hasFailed || (!mustSync && last?.syncResult?.revision === revision && !last.operation.sync.resources);
      return status.sync.status === 'Synced' || mayDiffer ? [] : `${name} is ${status.sync.status}`;
    });
  }

  /** The retries that are under way. Each runs the whole sync again, with new patience. */
  #retries() {
    return this.#observer.objects('Application').flatMap(({ metadata, status }) => {
      const { retryCount, startedAt } = status?.operationState ?? {};
      return retryCount ? `${metadata.name} ${startedAt} ${retryCount}` : [];
    });
  }

  /** Waits until there is no fault, and returns those that are left when the patience ends. */
  async #outlast(faults: () => string[] | Promise<string[]>, seconds = PATIENCE_SECONDS) {
    let started = Date.now();
    const retries = new Set<string>();
    for (; ; await sleep(250)) {
      await this.#areRefreshed();
      const left = await faults();
      for (const retry of this.#retries().filter((each) => !retries.has(each))) {
        retries.add(retry);
        started = Date.now();
      }
      const { syncs } = this.#observer.changes;
      const since = Math.max(started, ...syncs.filter((sync) => !sync.isSelfHeal).map(({ endedAt }) => endedAt));
      if (left.length === 0 || Date.now() > since + seconds * 1000) return left;
    }
  }

  async #judge(commit: Commit) {
    const [round, observer] = [this.#round, this.#observer];
    const { source, revision } = round.commits.at(-1);
    const isFailing = source.stacks.some(({ name }) => isBroken(name, source));
    const certain = () => [
      ...requestFaults(round, this.#traffic.failures).faults,
      ...[versionFaults, replicaFaults, syncFaults, outageFaults].flatMap((find) => find(round, observer)),
    ];
    const settle = async () => {
      const pending = () => [
        ...this.#unsettled(!isFailing),
        ...(isFailing ? undecidedPods(observer) : rollingWorkloads(round, observer)),
      ];
      return [...(await this.#outlast(() => (certain().length > 0 ? [] : pending()))), ...certain()];
    };
    await this.#disturb(commit);
    let faults = await settle();
    const advised = [await this.#resetLateWaves(), faults.length > 0 && (await this.#endAbandonedWaits())];
    if (advised.includes(true)) faults = await settle();
    if (faults.length > 0) return faults;
    if (isFailing) {
      this.counts['commits that were made to fail']++;
      const single = commit.disturbances?.find(({ type }) => type === 'sync-one');
      const deed = single && (await this.#disturber.syncOne(single, revision));
      this.#did('objects synced alone', deed);
      if (deed) {
        await this.#refresh();
        faults = await settle();
        if (faults.length > 0) return faults;
      }
      return [...(await this.#outlast(() => servingFaults(round, observer), 60)), ...certain()];
    }

    // Controllers have had their say by now, so a second comparison shows any drift.
    await this.#refresh();
    faults = await settle();
    if (faults.length > 0) return faults;
    const untrue = async () => [...planFaults(round, observer, this.#manifests), ...(await pageFaults(round))];
    faults = [...(await this.#outlast(untrue, 60)), ...certain()];
    if (faults.length > 0) return faults;

    const { excuses } = requestFaults(round, this.#traffic.failures);
    this.excuses.push(...excuses);
    this.counts['commits with an outage that plan foretold'] += Number(excuses.size > 0);
    this.counts['requests that failed in a foretold outage'] += this.#traffic.failures.splice(0).length;

    this.counts['objects created or hooks run'] += observer.changes.created.size;
    this.counts['objects deleted'] += observer.changes.deleted.size;
    this.counts['workloads restarted'] += observer.restarted().size;
    this.counts.builds += observer.changes.builds;
    observer.restart();
    this.#traffic.start(source);
    this.#round = { stage: this.stage, base: source, commits: [], plan: undefined, plans: [] };
    this.#baseRevision = revision;
    return [];
  }

  /** Runs plan's commands for what the last commit leaves behind in a late wave. Returns whether any took effect. */
  async #resetLateWaves() {
    const { plans, commits } = this.#round;
    const lines = notesOf(plans.slice(-commits.length)).flatMap(
      (note) => /behind in a wave above 0.* run "(.*)"$/.exec(note)?.[1] ?? [],
    );
    // An object of a commit that Argo CD passed over does not exist.
    const results = await Promise.all([...new Set(lines)].map((line) => run('sh', ['-c', line])));
    const reset = results.filter(({ stdout }) => stdout.includes('annotated')).length;
    this.counts['waves reset by hand, as plan advised'] += reset;
    return reset > 0;
  }

  /** Follows plan's note on a wait for a stack that was removed. Returns whether any sync was in such a wait. */
  async #endAbandonedWaits() {
    let ended = 0;
    for (const note of new Set(notesOf(this.#round.plans))) {
      const [, removed, name] = /the removed stack (\S+) .* terminate-op (\S+)"/.exec(note) ?? [];
      const application = name && this.#observer.application(name);
      const { phase, message } = application?.status?.operationState ?? {};
      if (phase !== 'Running' || !message?.includes(`-after-${removed}-`)) continue;
      const url = `${pathOf(APPLICATION, application.metadata.namespace)}/${name}`;
      await request('PATCH', url, { status: { operationState: { phase: 'Terminating' } } });
      ended++;
    }
    this.counts['syncs ended by hand, as plan advised'] += ended;
    return ended > 0;
  }

  async #explain() {
    for (const { metadata, spec } of this.#observer.objects('Application')) {
      if (spec.destination.namespace === metadata.namespace) continue;
      const state = await new ArgoApp(metadata.name, metadata.namespace).describe();
      this.log.push(
        `Application ${metadata.name}`,
        ...state
          .split('\n')
          .filter((line) => !/: Succeeded \{|probe failed/.test(line))
          .map((line) => `  ${line}`),
      );
    }
  }

  async #cleanUp() {
    const clusterWide = this.#observer.objects().filter(({ metadata }) => !metadata.namespace);
    const applications = this.#observer.objects('Application');
    this.#observer.stop();
    if (process.env.TEST_CLUSTER_KEEP) {
      const kept = fs.mkdtempSync(`${CLUSTER}/repository-`);
      this.#project.git('clone', '-q', '.', kept);
      this.log.push(`The repository is kept in ${kept}`);
      return;
    }
    const volumes = (await list('PersistentVolume')).filter(({ spec }) =>
      this.#namespaces.has(spec.claimRef?.namespace),
    );
    // The app of apps goes first, or it would make the others again.
    for (const object of [...(this.#bootstrap ? [this.#bootstrap] : []), ...applications, ...clusterWide]) {
      await request('DELETE', `${pathOf(object, object.metadata.namespace)}/${object.metadata.name}`);
    }
    for (const name of this.#namespaces) await request('DELETE', `/api/v1/namespaces/${name}`);
    for (const { metadata } of volumes) await request('DELETE', `/api/v1/persistentvolumes/${metadata.name}`);
  }
}

/** Synthesizes in this process. Only an error that the command would print as a finding counts as a refusal. */
function synth(app) {
  const { findings } = app.render();
  const lines = (wanted) =>
    findings
      .filter(({ severity }) => severity === wanted)
      .map(({ message, check }) => `${wanted}: ${message} [${check}]`);
  if (lines('error').length > 0) return { error: lines('error').join('; ') };
  const stderr = jest.spyOn(process.stderr, 'write').mockReturnValue(true);
  try {
    app.synth();
  } finally {
    stderr.mockRestore();
  }
  return { warnings: lines('warning') };
}
