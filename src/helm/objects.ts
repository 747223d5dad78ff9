// A render's objects as JSON. Most of their bytes are CRDs that all stages share, so each is parsed and stored once.
import { createHash } from 'node:crypto';
import { canonicalJson } from '../base/data';
import { type AliasBudget, aliasBudget } from '../k8s/read/limits';
import type { Manifest } from '../k8s/types';
import { recall, storeJson } from './cache';
import { definedApis } from './capabilities';
import { objectsInPart, partsOf } from './template';

export interface PackedObject {
  /** Keys are sorted, since a template's `keys` gives them in another order at each run. */
  readonly json: string;
  readonly digest: string;
  /** Those that it defines, if it is a CRD. */
  readonly apis: readonly string[];
}

/** The length from which a text is worth keeping by itself. */
const LARGE = 8192;

export const digestOf = (text: string): string => createHash('sha256').update(text).digest('hex');

export function pack(manifest: Manifest): PackedObject {
  const json = canonicalJson(manifest);
  return { json, digest: digestOf(json), apis: definedApis([manifest]) };
}

export function unpack(objects: readonly PackedObject[]): Manifest[] {
  return objects.map(({ json }) => JSON.parse(json));
}

/** By the digest of a large part of an output: its objects, and what it takes from the budget for aliases. */
const parsed = new Map<string, { objects: PackedObject[]; cost: AliasBudget }>();

export function packedObjectsIn(output: string): PackedObject[] {
  const budget = aliasBudget();
  return partsOf(output).flatMap((part) => {
    const digest = digestOf(part);
    const known = parsed.get(digest);
    if (known && known.cost.values <= budget.values && known.cost.text <= budget.text) {
      budget.values -= known.cost.values;
      budget.text -= known.cost.text;
      return known.objects;
    }
    const { values, text } = budget;
    const objects = objectsInPart(part, budget).map(pack);
    const cost = { values: values - budget.values, text: text - budget.text };
    if (part.length >= LARGE) parsed.set(digest, { objects, cost });
    return objects;
  });
}

/** Returns their id, which is equal for equal objects. In the list, the digest of a large object stands for it. */
export function storeObjects(objects: readonly PackedObject[]): string {
  const id = digestOf(objects.map(({ digest }) => digest).join());
  for (const { json, digest } of objects) if (json.length >= LARGE) storeJson(['object', digest], json);
  storeJson(
    ['object list', id],
    `[${objects.map(({ json, digest }) => (json.length < LARGE ? json : `"${digest}"`))}]`,
  );
  return id;
}

export function recallObjects(id: string): Manifest[] | undefined {
  const list = recall<(Manifest | string)[]>(['object list', id]);
  const objects = list?.map((item) => (typeof item === 'string' ? recall<Manifest>(['object', item]) : item));
  return objects?.every((object) => object !== undefined) ? objects : undefined;
}
