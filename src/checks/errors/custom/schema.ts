// How the API server reads a custom resource by its CRD's schema.
import { canonicalJson, getKey, isPlainMap, mapsIn, setKey } from '../../../base/data';
import type { CrdSchema } from '../../../k8s/crd';
import type { Manifest } from '../../../k8s/types';
import type { PathSegment } from '../walk/rule';

/** An entry of `x-kubernetes-validations`. */
export interface CelRule {
  readonly rule: string;
  readonly message?: string;
  readonly messageExpression?: string;
  readonly fieldPath?: string;
  readonly optionalOldSelf?: boolean;
}

export const RULES = 'x-kubernetes-validations';
export const LIST_TYPE = 'x-kubernetes-list-type';
export const LIST_KEYS = 'x-kubernetes-list-map-keys';

export function rulesOf(schema: CrdSchema): CelRule[] {
  return mapsIn<CelRule>(schema?.[RULES]).filter(({ rule }) => typeof rule === 'string');
}

/** Whether a rule compares an object with the one that it replaces. */
export function isTransition({ rule }: CelRule): boolean {
  return /\boldSelf\b/.test(rule);
}

/** Whether a rule at this path may read what only the server knows: the status, or the name for a `generateName`. */
export function readsUnknown({ rule }: CelRule, path: readonly PathSegment[], { metadata }: Manifest): boolean {
  if (path.length > 0) return path[0] === 'metadata' && !metadata.name;
  return /\bstatus\b/.test(rule) || (!metadata.name && /\bmetadata\b/.test(rule));
}

/** The schema of a field of a map, if there is one. */
export function fieldSchema(schema: CrdSchema, field: string): CrdSchema {
  const found: unknown = getKey(schema?.properties, field) ?? schema?.additionalProperties;
  return isPlainMap(found) ? found : undefined;
}

/** What tells the items of a set or of a keyed list apart. None for a list whose order counts. */
export function itemKey(schema: CrdSchema): ((item: unknown) => string) | undefined {
  if (schema?.[LIST_TYPE] === 'set') return canonicalJson;
  const keys: unknown = schema?.[LIST_TYPE] === 'map' && schema[LIST_KEYS];
  if (!Array.isArray(keys)) return undefined;
  return (item) => canonicalJson(keys.map((key) => (isPlainMap(item) ? getKey(item, key) : undefined)));
}

/** An object as the server validates it, but for the status, which is not git's to say. */
export function asStored(manifest: Manifest, schema: CrdSchema): Record<string, unknown> {
  const { status, ...stored } = withDefaults(manifest, schema) as Record<string, unknown>;
  const { name, generateName } = manifest.metadata;
  return { ...stored, metadata: withDefaults({ name, generateName }, undefined) };
}

/** A copy with the schema's defaults, and without the nulls that the server drops. */
function withDefaults(given: unknown, schema: CrdSchema): unknown {
  if (given === null && schema?.nullable) return null;
  const value: unknown = given ?? schema?.default;
  if (Array.isArray(value)) return value.map((item) => withDefaults(item, schema?.items) ?? null);
  if (!isPlainMap(value)) return value ?? undefined;
  const result: Record<string, unknown> = {};
  for (const field of new Set([...Object.keys(value), ...Object.keys(schema?.properties ?? {})])) {
    const child = withDefaults(getKey(value, field), fieldSchema(schema, field));
    if (child !== undefined) setKey(result, field, child);
  }
  return result;
}
