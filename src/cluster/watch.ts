import type { IncomingMessage } from 'node:http';
import { addTo, cached, mapsIn } from '../base/data';
import type { KubeObject } from '../k8s/kube-object';
import { hasStatus } from './api';
import type { Objects, Scope } from './objects';

/** The objects of one kind in one namespace, kept current through broken connections and expired watches. */
export class Watch {
  readonly listeners = new Set<() => void>();
  /** Why the user may not see these objects, if that is so. */
  refusal?: string;
  /** Resolves once the objects have been listed, or that has failed. */
  readonly loaded: Promise<void>;
  #onLoaded?: () => void;
  #live = new Map<string, KubeObject>();
  /** The last states of deleted objects: a Job with a TTL may be gone before anyone has looked at its result. */
  readonly #gone = new Map<string, KubeObject>();
  #owned?: Map<string, KubeObject[]>;
  #response?: IncomingMessage;
  #stopped = false;
  #broken = false;
  #timer?: NodeJS.Timeout;

  constructor(objects: Objects, scope: Scope) {
    this.loaded = new Promise((resolve) => (this.#onLoaded = resolve));
    // It rejects only when the connection is closed for good.
    this.#run(objects, scope).catch(() => {});
  }

  /** Nothing while the watch is broken, so that the caller asks the server and meets the error itself. */
  get(uid: string): KubeObject | undefined {
    return this.#broken ? undefined : this.#live.get(uid);
  }

  lastStateOf(uid: string): KubeObject | undefined {
    return this.#gone.get(uid);
  }

  /** The objects that belong to another or, for events, that are about it. */
  of({ metadata }: KubeObject): KubeObject[] {
    if (!this.#owned) {
      this.#owned = new Map();
      for (const object of this.#live.values()) {
        const owners = object.involvedObject ? [object.involvedObject] : mapsIn(object.metadata.ownerReferences);
        for (const owner of owners) addTo(this.#owned, owner.uid, object);
      }
    }
    return this.#owned.get(metadata.uid!) ?? [];
  }

  stop(): void {
    this.#stopped = true;
    this.#response?.destroy();
  }

  async #run(objects: Objects, scope: Scope): Promise<void> {
    const selector: Record<string, string> = scope.kind === 'Event' ? { fieldSelector: 'type=Warning' } : {};
    let resourceVersion: string | undefined;
    for (let quickEnds = 0; !this.#stopped;) {
      const started = Date.now();
      try {
        if (resourceVersion === undefined) {
          const list = await objects.list(scope, selector);
          this.#live = new Map(list.items.map((item) => [item.metadata.uid!, item]));
          resourceVersion = list.resourceVersion;
          this.#broken = false;
          this.#changed();
        }
        const query = { ...selector, watch: true, resourceVersion, allowWatchBookmarks: true, timeoutSeconds: 55 };
        this.#response = await objects.api.stream(await objects.pathOf(scope), query);
        if (this.#stopped) return this.stop();
        resourceVersion = await this.#read(this.#response, resourceVersion);
      } catch (error) {
        resourceVersion = undefined;
        this.#broken = true;
        if (hasStatus(error, 403, 405)) {
          this.refusal = await objects.describeRight(['list', 'watch'], scope);
          return this.#changed();
        }
      }
      this.#onLoaded?.();
      quickEnds = Date.now() - started < 1000 ? quickEnds + 1 : 0;
      await objects.api.pause(Math.min(50 * 2 ** quickEnds, 2000));
    }
  }

  /** Returns the version to go on from, or none if the server no longer has it. */
  async #read(response: IncomingMessage, version: string | undefined): Promise<string | undefined> {
    let rest = '';
    for await (const chunk of response.setEncoding('utf8')) {
      const lines = (rest + chunk).split('\n');
      rest = lines.pop()!;
      for (const line of lines) {
        const { type, object } = JSON.parse(line) as { type: string; object: KubeObject };
        if (type === 'ERROR') return undefined;
        version = object.metadata.resourceVersion;
        if (type === 'BOOKMARK') continue;
        const uid = object.metadata.uid!;
        if (type === 'DELETED') {
          this.#live.delete(uid);
          this.#gone.set(uid, object);
        } else this.#live.set(uid, object);
        this.#changed();
      }
    }
    return version;
  }

  #changed(): void {
    this.#onLoaded?.();
    this.#owned = undefined;
    if (this.#timer) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      for (const listener of this.listeners) listener();
    }, 25);
  }
}

/** Shares one watch among all who wait on a kind in a namespace. */
export class Watches {
  readonly #watches = new Map<string, Watch>();

  constructor(readonly objects: Objects) {}

  open({ apiVersion, kind, namespace }: Scope, listener: () => void): Watch {
    const make = (): Watch => new Watch(this.objects, { apiVersion, kind, namespace });
    const watch = cached(this.#watches, `${apiVersion}/${kind}/${namespace}`, make);
    watch.listeners.add(listener);
    return watch;
  }

  /** Takes a listener off all its watches, and ends those that nobody else needs. */
  close(listener: () => void): void {
    for (const [key, watch] of this.#watches) {
      watch.listeners.delete(listener);
      if (watch.listeners.size > 0) continue;
      watch.stop();
      this.#watches.delete(key);
    }
  }
}
