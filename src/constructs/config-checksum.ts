import { type Hash, createHash } from 'node:crypto';
import { CONFIG_CHECKSUM } from '../assembly/annotations';
import { cached, canonicalJson, compareText, getKey } from '../base/data';
import type { Finish } from '../core/resource';
import type { Manifest } from '../k8s/types';
import { annotatePods, podNeedsOf } from '../kinds/pods';
import type { ObjectIndex } from '../model/object-index';

/** What the pods read of one ConfigMap or Secret. */
interface ConfigUse {
  readonly source: Manifest;
  readonly keys: string[];
  all: boolean;
}

/** The hash of some readings so far, and those that other workloads went on to from there. */
interface Prefix {
  readonly hash: Hash;
  readonly next: Map<string, Prefix>;
}

/** What a stage's workloads share, so that a large Config is not written and hashed again for each of its readers. */
interface Shared {
  readonly start: Prefix;
  readonly entries: Map<string, string>;
  readonly values: Map<Manifest, Record<string, unknown>>;
}

const sharedByStage = new WeakMap<ObjectIndex, Shared>();

/**
 * Puts a hash of the values that the pods read into their template, so that they restart when one of those changes.
 * It is `hashOf` a map from `Kind/name/key` to the value, and can never change, since that would restart every pod.
 */
export const addConfigChecksum: Finish = (manifest, stage) => {
  const readings = readingsOf(manifest, stage);
  if (readings.length === 0) return;
  const shared = cached(sharedByStage, stage, () => ({
    start: { hash: createHash('sha256'), next: new Map() },
    entries: new Map(),
    values: new Map(),
  }));
  let prefix = shared.start;
  for (const [name, reading] of readings) {
    const entries = entriesOf(name, reading, shared);
    if (!entries) continue;
    const { hash, next } = prefix;
    const separator = prefix === shared.start ? '{' : ',';
    prefix = cached(next, entries, () => ({ hash: hash.copy().update(separator).update(entries), next: new Map() }));
  }
  if (prefix === shared.start) return;
  annotatePods(manifest, stage, CONFIG_CHECKSUM, prefix.hash.copy().update('}').digest('hex').slice(0, 16));
};

/** By `Kind/name/`, in the order of those. */
function readingsOf(workload: Manifest, stage: ObjectIndex): [string, ConfigUse][] {
  const readings = new Map<string, ConfigUse>();
  for (const { kind, name, keys, use } of podNeedsOf(workload, stage)) {
    const source = use === 'pull' ? undefined : stage.find(kind, workload.metadata.namespace, name);
    if (!source) continue;
    const reading = cached(readings, `${kind}/${name}/`, () => ({ source, keys: [], all: false }));
    if (keys) reading.keys.push(...keys.map(String));
    else reading.all = true;
  }
  return [...readings].sort(([a], [b]) => compareText(a, b));
}

/** A reading's part of the JSON that is hashed. */
function entriesOf(name: string, { source, keys, all }: ConfigUse, shared: Shared): string {
  const values = cached(shared.values, source, () => ({ ...source.data, ...source.binaryData, ...source.stringData }));
  const more = all ? keys.filter((key) => !Object.hasOwn(values, key)) : keys;
  return cached(shared.entries, JSON.stringify([source.metadata.namespace, name, all, more]), () => {
    const read = [...(all ? Object.keys(values) : []), ...more];
    const map = Object.fromEntries(read.map((key) => [`${name}${key}`, getKey(values, key) ?? null]));
    return canonicalJson(map).slice(1, -1);
  });
}
