import * as path from 'node:path';
import { BROUGHT_BY } from '../assembly/annotations';
import {
  type StackAssembly,
  type StageAssembly,
  applicationFile,
  applicationsPath,
  bootstrapFile,
  findNamed,
  firstIdOf,
  manifestsPath,
} from '../assembly/assembly';
import { cached } from '../base/data';
import { UserError } from '../base/errors';
import { hasStatus, ignoring } from '../cluster/api';
import type { Client } from '../cluster/client';
import type { StackStatus } from '../cluster/events';
import { refOf } from '../cluster/objects';
import type { KubeObject } from '../k8s/kube-object';
import { annotationOf, idOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import { conditionsOf, hasFailed, operationOf, revisionOf, specChanges } from './application';
import { Content } from './content';
import { REFUSAL, fixFor } from './fixes';
import type { Clone } from './git';
import { judgeSettled } from './settled';
import { SyncReading, terminate } from './sync';
import { type Verdict, short } from './verdict';
import type { Workloads } from './workloads';

/** An Application may take one of Argo CD's polls to notice that its project has changed. */
const POLL_INTERVAL_MS = 240_000;
const ERRORS = /^(InvalidSpec|Comparison|Unknown|Deletion)Error$/;

export interface Reading {
  readonly status: StackStatus;
  readonly patienceMs?: number;
}

/** Reads a stage's Applications, and says of each stack whether it runs this checkout. */
export class StageReader {
  readonly #contents = new Map<string, Content>();
  /** The stacks that have been seen in a sync, and the hooks whose logs have been shown. */
  readonly #followed = new Set<string>();
  readonly #shownHooks = new Set<string>();
  readonly #applications = new Map<string, Promise<KubeObject | undefined>>();
  readonly #verdicts = new Map<string, Promise<Verdict>>();

  constructor(
    readonly stage: StageAssembly,
    readonly argoCd: Client,
    readonly clone: Clone,
    readonly workloads: Workloads,
  ) {}

  /** Looks at the cluster anew. */
  read(stacks: readonly StackAssembly[]): Promise<Reading[]> {
    this.#applications.clear();
    this.#verdicts.clear();
    return Promise.all(stacks.map((stack) => this.#read(stack)));
  }

  async #read(stack: StackAssembly): Promise<Reading> {
    const { patienceMs, objects = [], ...verdict } = await this.#verdictOn(stack);
    const live = await this.#get(stack.application!);
    const revision = live && revisionOf(live);
    const status = {
      name: stack.name,
      application: stack.application!.metadata.name!,
      ...verdict,
      revision,
      hasContent: revision === undefined ? undefined : await this.#contentOf(stack).isAt(revision),
      sync: live?.status?.sync?.status,
      health: live?.status?.health?.status,
      objects,
    };
    return { status, patienceMs };
  }

  #get(application: Manifest): Promise<KubeObject | undefined> {
    const { objects, api } = this.argoCd;
    return cached(this.#applications, idOf(application), async () => {
      if (!(await objects.served(application))) {
        const fix = 'pass --context with the cluster that Argo CD runs on';
        throw new UserError(`context "${api.connection.context}" has no Argo CD; ${fix}`);
      }
      try {
        return await objects.get(refOf(application));
      } catch (error) {
        if (hasStatus(error, 403))
          error.message = `status needs ${await objects.describeRight(['get'], refOf(application))}`;
        throw error;
      }
    });
  }

  /** The app of apps: nothing if there is none, and 'hidden' if the user may not read it. */
  async #getParent(): Promise<KubeObject | undefined | 'hidden'> {
    const { bootstrap } = this.stage;
    return bootstrap && this.#get(bootstrap).catch((error) => ignoring(403)(error) ?? ('hidden' as const));
  }

  #contentOf(stack: StackAssembly): Content {
    const folder = manifestsPath(firstIdOf(this.stage), firstIdOf(stack));
    return cached(this.#contents, folder, () => new Content(this.clone, stack.application!, folder));
  }

  /** What the app of apps should sync: all of it, or one file. */
  #parentContent(only?: string): Content {
    const folder = applicationsPath(firstIdOf(this.stage));
    return cached(
      this.#contents,
      `${folder}/${only}`,
      () => new Content(this.clone, this.stage.bootstrap!, folder, only),
    );
  }

  #verdictOn(stack: StackAssembly): Promise<Verdict> {
    return cached(this.#verdicts, stack.name, async () => {
      const verdict = await this.#judge(stack);
      return verdict.state === 'refused' && (await this.#mayProjectChange())
        ? { ...verdict, patienceMs: undefined }
        : verdict;
    });
  }

  async #judge(stack: StackAssembly): Promise<Verdict> {
    const live = await this.#get(stack.application!);
    if (!live) return this.#blameParent(stack, { state: 'no-application', message: 'Argo CD has no such Application' });
    if (live.metadata.deletionTimestamp)
      return { state: 'no-application', message: 'the Application is being deleted' };
    const changes = specChanges(live, stack.application!);
    if (changes.length > 0) {
      const message = 'the Application itself differs from dist/';
      return this.#blameParent(stack, { state: 'application-differs', message, changes });
    }

    const [content, operation] = [this.#contentOf(stack), operationOf(live)];
    const lag = await content.whyNotAt(revisionOf(live));
    if (lag?.patienceMs === 0) return lag;
    const sync = operation && new SyncReading(stack, operation, this.workloads);
    const error = errorOf(live);
    if (error?.state === 'refused' || (error && operation?.phase !== 'running')) return error;
    if (lag) return lag;
    if (operation?.phase === 'running') this.#followed.add(stack.name);
    if (this.workloads.follows && this.#followed.has(stack.name)) await sync?.showEndedHooks(this.#shownHooks);
    if (sync?.operation.phase === 'running') return this.#running(sync, content);
    return judgeSettled({ stack, live, content, workloads: this.workloads });
  }

  async #running(sync: SyncReading, content: Content): Promise<Verdict> {
    const verdict = await sync.running();
    const { revision } = sync.operation;
    if ((await content.isAt(revision)) === false) {
      const message = `the sync of ${short(revision)}, which has other content, is still running`;
      const fix = `wait, or ${terminate(content.application.metadata.name!)}`;
      return { ...verdict, message, fix, wave: undefined };
    }
    if (verdict.objects?.some(({ problems }) => problems?.length)) return verdict;
    const others = await Promise.all(
      sync.awaitedStacks.map(async (id) => {
        const { stacks, name } = this.stage;
        const stack =
          stacks.find(({ movedFrom }) => movedFrom === id) ?? findNamed(stacks, id, 'stack', `stage ${name}`);
        return { name: stack.name, cause: await this.#verdictOn(stack).catch(ignoring(403)) };
      }),
    );
    const pending = others.filter(({ cause }) => cause?.state !== 'ready');
    const other = pending.find(({ cause }) => cause?.patienceMs === 0) ?? pending[0];
    if (!other) return verdict;
    const { name, cause } = other;
    return {
      ...verdict,
      state: 'waiting-for-stack',
      message: `it waits for stack ${name}${cause ? `: ${cause.message}` : ''}`,
      fix: `see "cdk8s-stages status ${this.stage.name} ${name}"; this stack then goes on by itself`,
      patienceMs: cause?.patienceMs,
    };
  }

  /** Why a preview has no app of apps. */
  async #awaitFollower(name: string): Promise<Omit<Verdict, 'state'>> {
    const { bootstrap } = this.stage;
    const follower = await this.#get({ ...bootstrap!, metadata: { name, namespace: bootstrap!.metadata.namespace } });
    if (!follower) {
      const message = `the Application ${name}, which brings all previews, is not in context "${this.argoCd.api.connection.context}"`;
      return { message, fix: "apply the previews' file of dist/bootstrap/ once, with kubectl", patienceMs: 0 };
    }
    // Its errors say little: before the first preview it has no branch to read.
    const fix = `wait: Argo CD polls git about every three minutes, or at once with "argocd app get ${name} --refresh"`;
    return { message: `the Application ${name} has not brought this preview yet`, fix };
  }

  /** Adds why the app of apps has not made a stack's Application as dist/ has it. */
  async #blameParent(stack: StackAssembly, verdict: Verdict): Promise<Verdict> {
    const { stage, clone } = this;
    const parent = await this.#getParent();
    const apply = (file: string): string => `kubectl apply -f ${path.join(clone.dist, file)}`;
    if (parent === 'hidden') return { ...verdict, fix: `look at the Application ${stage.bootstrap!.metadata.name}` };
    const follower = stage.bootstrap && annotationOf(stage.bootstrap, BROUGHT_BY);
    if (!parent && follower) return { ...verdict, ...(await this.#awaitFollower(follower)) };
    if (!parent) {
      const message = `${verdict.message}, and the stage is not bootstrapped in context "${this.argoCd.api.connection.context}"`;
      return { ...verdict, message, fix: apply(bootstrapFile(firstIdOf(stage))), patienceMs: 0 };
    }
    const because = ({ message, fix, patienceMs }: Omit<Verdict, 'state'>, state = verdict.state): Verdict => ({
      ...verdict,
      state,
      message: `${verdict.message}; app of apps ${parent.metadata.name}: ${message}`,
      fix,
      patienceMs,
    });
    const source = ({ spec }: Manifest): Manifest => ({ ...parent, spec: { source: spec.source } });
    if (specChanges(source(parent), source(stage.bootstrap!)).length > 0)
      return because({
        message: 'it has another source than in dist/',
        fix: apply(bootstrapFile(firstIdOf(stage))),
        patienceMs: 0,
      });

    const revision = revisionOf(parent);
    const lag = await this.#parentContent(
      path.posix.basename(applicationFile(firstIdOf(stage), firstIdOf(stack))),
    ).whyNotAt(revision);
    const error = errorOf(parent);
    if (error && lag?.patienceMs !== 0) return because(error, error.state === 'refused' ? 'refused' : undefined);
    if (lag) return because(lag);
    const shared = conditionsOf(parent, /^SharedResourceWarning$/);
    if (shared.length > 0) return because({ message: shared.join('; '), fix: fixFor(shared), patienceMs: 0 });
    const operation = operationOf(parent);
    if (operation?.phase === 'failed' && operation.revision === revision) {
      const message = operation.resources.find(hasFailed)?.message ?? operation.message;
      const refused = REFUSAL.test(message) ? 'refused' : undefined;
      return because({ message: `its sync failed: ${message}`, fix: fixFor([message]), patienceMs: 0 }, refused);
    }
    return because({
      message: 'it has not synced that yet',
      fix: `wait, or run "argocd app sync ${parent.metadata.name}"`,
    });
  }

  /** Whether the app of apps has yet to apply this checkout, which may widen a project, or has only just done so. */
  async #mayProjectChange(): Promise<boolean> {
    const parent = await this.#getParent();
    if (!parent || parent === 'hidden' || errorOf(parent)) return false;
    if (!(await this.#parentContent().isAt(revisionOf(parent)))) return true;
    const { phase, finishedAt = '', resources = [] } = operationOf(parent) ?? {};
    if (phase === 'failed') return false;
    const isRecent = this.argoCd.api.now() - Date.parse(finishedAt) < POLL_INTERVAL_MS;
    return parent.status.sync.status !== 'Synced' || (isRecent && resources.some(({ kind }) => kind === 'AppProject'));
  }
}

/** What keeps Argo CD from comparing an Application at all. An error in reading git may pass by itself. */
function errorOf(live: KubeObject): Verdict | undefined {
  const messages = conditionsOf(live, ERRORS);
  if (messages.length === 0) return undefined;
  const [message, fix] = [messages.join('; '), fixFor(messages)];
  return REFUSAL.test(message)
    ? { state: 'refused', message: `the AppProject refuses it: ${message}`, fix, patienceMs: 0 }
    : { state: 'error', message: `Argo CD cannot compare it: ${message}`, fix };
}
