import { setMaxListeners } from 'node:events';
import type { IncomingMessage } from 'node:http';
import * as https from 'node:https';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { SERVER, agent, request } from './api';

/** The API path of a kind's objects in all namespaces, for the kinds whose plural is regular. */
export function pathOf({ apiVersion, kind }, namespace?: string) {
  const plural = `${kind
    .toLowerCase()
    .replace(/s$/, 'se')
    .replace(/(?<![ae])y$/, 'ie')}s`;
  return `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}${namespace ? `/namespaces/${namespace}` : ''}/${plural}`;
}

/** Every change to the objects of some kinds whose name or namespace holds a mark, as the API server tells it. */
export class Recorder {
  /** The objects that are there now, by UID. */
  readonly #live = new Map();
  readonly #paths = new Set<string>();
  readonly #stop = new AbortController();
  #failure: Error | undefined;

  constructor(
    readonly mark: string,
    readonly onEvent: (type: 'ADDED' | 'MODIFIED' | 'DELETED', object) => void = () => {},
  ) {
    setMaxListeners(0, this.#stop.signal);
  }

  /** Throws if an event may have been lost. */
  objects(kind?: string) {
    if (this.#failure) throw this.#failure;
    return [...this.#live.values()].filter((object) => !kind || object.kind === kind);
  }

  /** Resolves once the server has answered. A kind that it does not serve yet is watched from when it does. */
  watch(type: { apiVersion: string; kind: string }) {
    const path = pathOf(type);
    if (this.#paths.has(path)) return undefined;
    this.#paths.add(path);
    return new Promise<void>((answered) => {
      this.#follow(type, answered)
        .catch((error) => (this.#failure ??= this.#stop.signal.aborted ? undefined : error))
        .finally(answered);
    });
  }

  stop() {
    this.#stop.abort();
  }

  async #follow(type, answered) {
    const { signal } = this.#stop;
    // The server ends a watch now and then, and whenever its CRD changes.
    for (let version: string; ; await sleep(500, undefined, { signal })) {
      version ??= await this.#list(type);
      answered();
      if (!version) continue;
      const url = `${SERVER}${pathOf(type)}?watch=1&allowWatchBookmarks=1&resourceVersion=${version}`;
      const response = await open(url, signal);
      for await (const line of createInterface({ input: response })) {
        const event = response.statusCode === 200 ? JSON.parse(line) : { type: 'ERROR' };
        version = event.object?.metadata.resourceVersion;
        if (event.type !== 'BOOKMARK' && event.type !== 'ERROR') this.#record(event.type, event.object);
      }
    }
  }

  /** Catches up with what is there now, and gives the version to watch from, if the kind is served. */
  async #list({ apiVersion, kind }) {
    const { status, body } = await request('GET', pathOf({ apiVersion, kind }));
    if (status !== 200) return undefined;
    const there = new Set(body.items.map(({ metadata }) => metadata.uid));
    for (const object of this.objects(kind)) {
      if (object.apiVersion === apiVersion && !there.has(object.metadata.uid)) this.#record('DELETED', object);
    }
    for (const item of body.items) this.#record('ADDED', { apiVersion, kind, ...item });
    return body.metadata.resourceVersion;
  }

  #record(type, object) {
    const { name, namespace, uid } = object.metadata;
    if (!`${name} ${namespace}`.includes(this.mark)) return;
    const isKnown = this.#live.has(uid);
    if (type === 'DELETED') this.#live.delete(uid);
    else this.#live.set(uid, object);
    this.onEvent(type === 'ADDED' && isKnown ? 'MODIFIED' : type, object);
  }
}

const open = (url, signal) =>
  new Promise<IncomingMessage>((resolve, reject) => https.get(url, { agent, signal }, resolve).on('error', reject));
