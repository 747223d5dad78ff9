// The requests that a history's apps get, all the time.
import * as http from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { TRAEFIK_ADDRESS } from '../cluster/support';
import type { Observer } from './observer';
import { hostOf } from './program';
import { Part, Source, isCaller, usedBy } from './source';

const PAUSE_MS = 300;

export interface Failure {
  /** The id of the app that was asked. */
  app: string;
  answer: string;
  at: Date;
}

/** Asks each app that must answer: through Traefik if it has a host, and else at a pod if it calls another. */
export class Traffic {
  requests = 0;
  /** Those of the requests that made an app call another. */
  calls = 0;
  failures: Failure[] = [];
  readonly #targets = new Map<string, { byHost: boolean; calls: boolean }>();
  #isOn = true;

  constructor(
    readonly stage: string,
    readonly observer: Observer,
  ) {
    void this.#run();
  }

  /** From now on, every app of this source must answer. */
  start(source: Source) {
    for (const part of source.parts.filter(isCaller)) this.#targets.set(part.id, targetOf(part, source));
  }

  /** Stops asking for what a commit takes away. */
  narrow(source: Source) {
    for (const [id, { byHost }] of this.#targets) {
      const part = source.parts.find((each) => each.id === id);
      const now = part && targetOf(part, source);
      if (now) this.#targets.set(id, { ...now, byHost: byHost && now.byHost });
      else this.#targets.delete(id);
    }
  }

  stop() {
    this.#isOn = false;
  }

  async #run() {
    for (; this.#isOn; await sleep(PAUSE_MS)) for (const app of this.#targets.keys()) void this.#ask(app);
  }

  async #ask(app: string) {
    const { byHost, calls } = this.#targets.get(app);
    const pods = byHost || !calls ? [] : this.observer.readyPods(app);
    if (!byHost && pods.length === 0) return;
    const at = new Date();
    const answer = await (byHost
      ? get({ host: TRAEFIK_ADDRESS, headers: { host: hostOf({ id: app } as Part, this.stage) } })
      : get({ host: pods[this.requests % pods.length].status.podIP, port: 8080 }));
    // No Service stands before such a pod, so it may be starting or stopping. Only its own calls are judged.
    if (!byHost && !/^\d{3} /.test(answer)) return;
    this.requests++;
    this.calls += Number(calls);
    if (byHost ? !answer.startsWith('200 ') : answer.startsWith('502 ')) this.failures.push({ app, answer, at });
  }
}

const targetOf = (part: Part, source: Source) => ({
  byHost: Boolean(part.expose && source.hasController),
  calls: usedBy(part, 'web', source).length > 0,
});

const get = (options: http.RequestOptions) =>
  new Promise<string>((resolve, reject) => {
    const answer = async (response) => `${response.statusCode} ${(await text(response)).trim()}`;
    http
      .get({ ...options, agent: false, signal: AbortSignal.timeout(30_000) }, (got) => resolve(answer(got)))
      .on('error', reject);
  }).catch((error) => error.message as string);
