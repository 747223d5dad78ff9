import { mapsIn } from '../base/data';
import { typeOf } from '../k8s/manifest';
import { containersOf } from '../k8s/pods';
import type { Manifest } from '../k8s/types';
import { isCustom } from './index';
import type { Kinds } from './kind';
import { podsOf } from './pods';

// A client-side apply matches the items of some lists by one field, although two items may share its value.

export interface KeyedList {
  /** As in `the ports of container web`. */
  readonly title: string;
  readonly items: readonly Record<string, unknown>[];
  /** The field that a client-side apply goes by. */
  readonly key: string;
  /** The field by which a server-side apply also tells items apart, with its default. Without one, it refuses them. */
  readonly second?: readonly [field: string, usual?: string];
}

const PROTOCOL = ['protocol', 'TCP'] as const;

/** Those lists of an object that have several items. A custom resource's lists are replaced whole. */
export function keyedListsOf(manifest: Manifest, kinds: Kinds): KeyedList[] {
  const lists: KeyedList[] = [];
  const add = (title: string, items: unknown, key: string, second?: KeyedList['second']): void => {
    if (Array.isArray(items) && items.length > 1) lists.push({ title, items: mapsIn(items), key, second });
  };
  if (typeOf(manifest) === 'Service') add('ports', manifest.spec?.ports, 'port', PROTOCOL);
  const spec = isCustom(typeOf(manifest)) ? undefined : podsOf(manifest, kinds)?.spec;
  if (!spec) return lists;
  for (const { name, ports, env } of containersOf(spec)) {
    add(`ports of container ${name}`, ports, 'containerPort', PROTOCOL);
    add(`variables of container ${name}`, env, 'name');
  }
  add('topologySpreadConstraints', spec.topologySpreadConstraints, 'topologyKey', ['whenUnsatisfiable']);
  add('hostAliases', spec.hostAliases, 'ip');
  add('imagePullSecrets', spec.imagePullSecrets, 'name');
  return lists;
}

/** The values of the key that several items have. */
export function sharedKeysOf({ items, key }: KeyedList): unknown[] {
  const values = items.map((item) => item[key]);
  return [...new Set(values.filter((value, at) => values.indexOf(value) < at))];
}

/** Whether a server-side apply tells all items apart. */
export function isDistinct({ items, key, second }: KeyedList): boolean {
  const [field = key, usual] = second ?? [];
  return new Set(items.map((item) => `${item[key]}/${item[field] ?? usual}`)).size === items.length;
}
