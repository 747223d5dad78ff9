import type { StageAssembly } from '../assembly/assembly';
import { Api } from './api';
import type { ObjectStatus, Reporter, ResultEvent, Subject } from './events';
import type { Connection } from './kubeconfig';
import { Objects, idOfRef } from './objects';
import { Watches } from './watch';

export interface SessionOptions {
  /** The whole stage, also where only some of its stacks are named. */
  readonly stage: StageAssembly;
  /** The stacks that the user named; none for all. */
  readonly stacks: readonly string[];
  readonly dryRun?: boolean;
  /** Acts on objects that Argo CD manages. */
  readonly takeOver?: boolean;
  /** Waits on an object that makes no progress, since the caller has a time limit of its own. */
  readonly patient?: boolean;
  /** Asks the user, and throws unless the answer is yes. */
  confirm(question: string, details: readonly string[]): Promise<void>;
}

/** One run of `deploy` or `destroy`. */
export class Session {
  readonly api: Api;
  readonly objects: Objects;
  readonly watches: Watches;
  readonly #running = new Map<string, ResultEvent['running'][number]>();
  readonly #warned = new Set<string>();

  constructor(
    connection: Connection,
    readonly reporter: Reporter,
    readonly options: SessionOptions,
  ) {
    this.api = new Api(connection, (message) => this.warn(message));
    this.objects = new Objects(this.api);
    this.watches = new Watches(this.objects);
  }

  get running(): ResultEvent['running'] {
    return [...this.#running.values()];
  }

  /** Notes work that the cluster would go on with if we stopped now or, with no message, that it has ended. */
  track(subject: Subject, message: string | undefined): void {
    if (message === undefined) this.#running.delete(idOfRef(subject.object));
    else this.#running.set(idOfRef(subject.object), { ...subject, message });
  }

  say(subject: Subject, status: ObjectStatus, message?: string): void {
    if (status === 'waiting') this.track(subject, message);
    else if (status === 'ready' || status === 'failed' || status === 'deleted') this.track(subject, undefined);
    this.reporter.emit({ type: 'object', ...subject, status, message });
  }

  /** Says each thing once. */
  warn(message: string): void {
    if (!this.#warned.has(message)) this.reporter.emit({ type: 'warning', message });
    this.#warned.add(message);
  }

  /** The name by which live objects know a stack of this stage. */
  ownerName(stack: string): string {
    return `${this.options.stage.name}/${stack}`;
  }
}
