import { withoutSecrets } from '../k8s/secrets';
import { Api } from './api';
import type { ObjectStatus, Reporter, ResultEvent, Subject } from './events';
import type { Connection } from './kubeconfig';
import { Objects, idOfRef } from './objects';
import { Watches } from './watch';

/** How long something may make no progress. It is a Deployment's own default. */
export const STALL_MS = 600_000;

/** One command's use of one cluster, and where it says what it sees. */
export class Client {
  readonly api: Api;
  readonly objects: Objects;
  readonly watches: Watches;
  readonly #running = new Map<string, ResultEvent['running'][number]>();
  readonly #warned = new Set<string>();

  constructor(
    connection: Connection,
    readonly reporter: Reporter,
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
    this.reporter.emit({ type: 'object', ...subject, status, message: message && withoutSecrets(message) });
  }

  /** Says each thing once. */
  warn(message: string): void {
    if (!this.#warned.has(message)) this.reporter.emit({ type: 'warning', message });
    this.#warned.add(message);
  }
}
