import { canonicalJson, getKey, isPlainMap, mapsIn, setKey } from '../base/data';
import { LAST_APPLIED } from './manifest';
import { HIDDEN, SETTING_LINE, flagAt, isNamedSecret, isSecretField, withoutSecrets } from './secrets';
import type { Manifest } from './types';

/** One difference between two versions of an object. A side that lacks the field has no value. */
export interface FieldChange {
  /**
   * As in `spec.template.spec.containers[web].env[TZ].value` or `metadata.labels["example.com/team"]`.
   * A path that ends in `[*]` is a change of order, and its values list the items' names.
   */
  readonly path: string;
  readonly before?: unknown;
  readonly after?: unknown;
}

/** Maps that are reported key by key, even when one side lacks the whole map. */
const OPEN_MAPS = new Set(['labels', 'annotations', 'data', 'stringData', 'binaryData']);

/** A value beside the same value with its secrets hidden. The first is compared, and only the second is reported. */
interface Side {
  readonly real: unknown;
  readonly shown: unknown;
}

/** The fields in which two objects differ, as written: call `normalize` first to ignore defaults. */
export function diffManifests(before: Manifest, after: Manifest): FieldChange[] {
  const changes: FieldChange[] = [];
  const report = (path: string, a: unknown, b: unknown): void => {
    changes.push({
      path: withoutSecrets(path),
      ...(a !== undefined && { before: a }),
      ...(b !== undefined && { after: b }),
    });
  };

  const compare = (path: string, field: string, a: Side, b: Side): void => {
    if (isSame(a.real, b.real)) return;
    const [x, y] = [a.real ?? emptyLike(b.real, field), b.real ?? emptyLike(a.real, field)];
    const visible = a.shown !== HIDDEN && b.shown !== HIDDEN;
    const found = changes.length;
    if (visible && isPlainMap(x) && isPlainMap(y)) {
      for (const key of new Set([...Object.keys(x), ...Object.keys(y)])) {
        if (getKey(x, key) !== getKey(y, key)) compare(pathTo(path, key), key, childOf(a, key), childOf(b, key));
      }
      if (changes.length > found || (x === a.real && y === b.real)) return;
    } else if (visible && Array.isArray(x) && Array.isArray(y)) {
      const [xNames, yNames] = [namesOf(x, field), namesOf(y, field)];
      if (xNames && yNames) {
        for (const name of new Set([...xNames, ...yNames])) {
          compare(`${path}[${name}]`, '', childOf(a, xNames.indexOf(name)), childOf(b, yNames.indexOf(name)));
        }
        // Any other order may matter: in a pod template it replaces the pods, if nothing else.
        const unordered = after.kind === 'Service' && path === 'spec.ports';
        const shared = xNames.filter((name) => yNames.includes(name));
        const moved = yNames.filter((name) => xNames.includes(name)).some((name, at) => name !== shared[at]);
        if (moved && !unordered) report(`${path}[*]`, xNames, yNames);
        if (changes.length > found || (x === a.real && y === b.real)) return;
      } else if (x.length === y.length && x.every(isPlainMap) && y.every(isPlainMap)) {
        x.forEach((_, at) => compare(`${path}[${at}]`, '', childOf(a, at), childOf(b, at)));
        return;
      }
    }
    const same = a.real !== undefined && b.real !== undefined && canonicalJson(a.real) === canonicalJson(b.real);
    if (!same) report(path, a.shown, b.shown);
  };

  compare('', '', { real: before, shown: hideSecrets(before) }, { real: after, shown: hideSecrets(after) });
  return changes;
}

/** A quick test for what nearly all of two versions is: the same data, in the same order. */
function isSame(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a) ? !Array.isArray(b) : !isPlainMap(a) || !isPlainMap(b)) return false;
  const x = a as Record<string, unknown>;
  const y = b as Record<string, unknown>;
  const keys = Object.keys(y);
  let at = 0;
  for (const key in x) if (key !== keys[at++] || !isSame(x[key], y[key])) return false;
  return at === keys.length;
}

/** What stands for a missing value, where the other side is better reported item by item. */
function emptyLike(other: unknown, field: string): unknown {
  if (Array.isArray(other)) return [];
  return isPlainMap(other) && OPEN_MAPS.has(field) ? {} : undefined;
}

function childOf({ real, shown }: Side, key: string | number): Side {
  const child = (parent: unknown): unknown => getKey(parent as Record<string, unknown> | undefined, String(key));
  return { real: child(real), shown: child(shown) };
}

function pathTo(parent: string, key: string): string {
  if (!/^[A-Za-z_][\w-]*$/.test(key)) return `${parent}[${JSON.stringify(key)}]`;
  return parent ? `${parent}.${key}` : key;
}

/** What tells the items of a list apart, if every item has such a name and no two share one. */
export function namesOf(list: unknown[], field: string): string[] | undefined {
  const names = list.map((item) => {
    if (!isPlainMap(item)) return undefined;
    if (field === 'volumeMounts') return item.mountPath;
    if (field === 'volumeClaimTemplates') return (item as Partial<Manifest>).metadata?.name;
    const port = item.containerPort ?? item.port;
    if (field === 'ports' && !item.name && typeof port === 'number') return `${port}/${item.protocol ?? 'TCP'}`;
    return item.name;
  });
  const usable = names.every((name): name is string => typeof name === 'string' && name !== '');
  return usable && new Set(names).size === names.length ? names : undefined;
}

/** A copy without secret values. It looks at every depth, since templates and operators' objects embed Secrets. */
function hideSecrets(value: unknown): unknown {
  if (typeof value === 'string') return hideInText(value);
  if (Array.isArray(value)) {
    return value.map((item, at) => {
      const flag = flagAt(value, at);
      return flag && isSecretField(...flag) ? `${item.slice(0, -flag[1].length)}${HIDDEN}` : hideSecrets(item);
    });
  }
  if (!isPlainMap(value)) return value;
  const copy = mapValues(value, (item, key) => {
    const isVariable = key === 'value' && isNamedSecret(String(value.name), item);
    return key === LAST_APPLIED || isVariable || isSecretField(key, item) ? HIDDEN : hideSecrets(item);
  });
  if (copy.kind === 'ConfigMap' && isPlainMap(copy.data))
    copy.data = mapValues(copy.data, (item, key) => (isNamedSecret(key, item) ? HIDDEN : item));
  if (copy.kind === 'BuildConfig') {
    const webhooks = mapsIn(mapsIn<Manifest>((copy as Manifest).spec?.triggers).flatMap(Object.values));
    for (const webhook of webhooks) if (webhook.secret) webhook.secret = HIDDEN;
  }
  if (copy.kind === 'Secret') {
    for (const field of ['data', 'stringData']) {
      const values = copy[field];
      if (values != null) copy[field] = isPlainMap(values) ? mapValues(values, () => HIDDEN) : HIDDEN;
    }
  }
  const tls: unknown = copy.kind === 'Route' ? (copy as Manifest).spec?.tls : undefined;
  if (isPlainMap(tls) && tls.key) tls.key = HIDDEN;
  return copy;
}

function hideInText(text: string): string {
  const hideSetting = (line: string, start: string, name: string, value: string): string =>
    isNamedSecret(name, value) ? start + HIDDEN : line;
  return withoutSecrets(text).replace(SETTING_LINE, hideSetting);
}

function mapValues(
  map: Record<string, unknown>,
  convert: (value: unknown, key: string) => unknown,
): Record<string, unknown> {
  const result: Record<string, unknown> = {};
  for (const key in map) if (map[key] !== undefined) setKey(result, key, convert(map[key], key));
  return result;
}
