// The objects of one kind, kept current by a watch, and the loop that runs controllers over them.
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { api, find, ignore, send } from './cluster.mjs';

const keyOf = ({ metadata }) => `${metadata.namespace ?? ''}/${metadata.name}`;
const collections = [];
const controllers = [];
const running = new Set();
let wake;

export class Collection {
  #objects = new Map();

  constructor(prefix, plural) {
    Object.assign(this, { prefix, plural });
    collections.push(this);
  }

  path(namespace, name) {
    return `${this.prefix}${namespace ? `/namespaces/${namespace}` : ''}/${this.plural}${name ? `/${name}` : ''}`;
  }

  all(namespace) {
    return [...this.#objects.values()].filter(({ metadata }) => !namespace || metadata.namespace === namespace);
  }

  cached(namespace, name) {
    return this.#objects.get(keyOf({ metadata: { namespace, name } }));
  }

  live(namespace, name) {
    return find(this.path(namespace, name));
  }

  async create(object) {
    return this.#remember(await api('POST', this.path(object.metadata.namespace), object));
  }

  /** Edits the live object, again after a conflict. An `edit` that returns false writes nothing. */
  async update({ metadata: { namespace, name } }, edit) {
    for (;;) {
      const object = await api('GET', this.path(namespace, name));
      if ((await edit(object)) === false) return this.#remember(object);
      const written = await api('PUT', this.path(namespace, name), object).catch(ignore(409));
      if (written) return this.#remember(written);
    }
  }

  // Our own writes count at once. Otherwise a controller could act twice on what it has just changed.
  #remember(object) {
    const known = this.#objects.get(keyOf(object));
    if (!known || Number(known.metadata.resourceVersion) < Number(object.metadata.resourceVersion)) {
      this.#objects.set(keyOf(object), object);
      wake ??= setTimeout(reconcile, 10);
    }
    return object;
  }

  async watch() {
    for (; ; await sleep(500)) {
      try {
        const { items, metadata } = await api('GET', this.path());
        this.#objects = new Map(items.map((object) => [keyOf(object), object]));
        const input = await send('GET', `${this.path()}?watch=true&resourceVersion=${metadata.resourceVersion}`);
        for await (const line of createInterface({ input })) {
          const { type, object } = JSON.parse(line);
          if (type === 'DELETED') this.#objects.delete(keyOf(object));
          else if (type !== 'ERROR') this.#remember(object);
        }
      } catch (error) {
        console.error(`watching ${this.plural}: ${error.message}`);
      }
    }
  }
}

/** Starts a task unless one with this key is under way. One that fails is started again by a later round. */
export function once(key, task) {
  if (running.has(key)) return;
  running.add(key);
  task()
    .catch((error) => {
      console.error(`${key}: ${error.code ? error.message : error.stack}`);
      return sleep(500);
    })
    .finally(() => running.delete(key));
}

/** Has `look` see every object after each change, and a few times a second. It acts through `once`. */
export const control = (collection, look) => controllers.push({ collection, look });

function reconcile() {
  wake = undefined;
  for (const { collection, look } of controllers) {
    for (const object of collection.all()) {
      try {
        if (!object.metadata.deletionTimestamp) look(object);
      } catch (error) {
        once(`looking at ${collection.plural} ${keyOf(object)}`, () => Promise.reject(error));
      }
    }
  }
}

export function startControllers() {
  for (const collection of collections) collection.watch();
  setInterval(reconcile, 250);
}
