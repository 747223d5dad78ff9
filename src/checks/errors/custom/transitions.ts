// A CRD's transition rules, which compare a value with the one that it replaces (`oldSelf`).
import { getKey, isPlainMap, mapsIn } from '../../../base/data';
import type { CrdSchema } from '../../../k8s/crd';
import type { Manifest } from '../../../k8s/types';
import { describePath } from '../walk/path';
import type { PathSegment } from '../walk/rule';
import { brokenRule } from './cel';
import {
  LIST_KEYS,
  LIST_TYPE,
  RULES,
  asStored,
  fieldSchema,
  isTransition,
  itemKey,
  readsUnknown,
  rulesOf,
} from './schema';

/** What the server would say against replacing one custom resource by another of the same version, or against a new one. */
export function brokenTransitions(before: Manifest | undefined, after: Manifest, root: CrdSchema): string[] {
  const messages: string[] = [];
  const visit = (old: unknown, value: unknown, schema: CrdSchema, path: readonly PathSegment[]): void => {
    if (!schema || value == null) return;
    for (const rule of rulesOf(schema).filter(isTransition)) {
      // Without `optionalOldSelf`, a rule runs only where both objects have a value.
      if ((old == null && !rule.optionalOldSelf) || readsUnknown(rule, path, after)) continue;
      const broken = brokenRule(rule, schema, value, old ?? undefined);
      if (!broken) continue;
      const subject = describePath(after, [...path, ...broken.below]);
      const isPlain = /^\s*(?:self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$/.test(rule.rule);
      const change = old == null ? 'start with this value' : isPlain ? 'change' : 'change in this way';
      messages.push(`${subject} cannot ${change}, by its CRD's rule "${broken.message}"`);
    }
    if (isPlainMap(value)) {
      for (const field in value) {
        visit(isPlainMap(old) ? getKey(old, field) : undefined, value[field], fieldSchema(schema, field), [
          ...path,
          field,
        ]);
      }
    } else if (Array.isArray(value) && schema[LIST_TYPE] === 'map') {
      const keyOf = itemKey(schema) ?? (() => undefined);
      const byKey = new Map((Array.isArray(old) ? old : []).map((item) => [keyOf(item), item]));
      value.forEach((item, index) => visit(byKey.get(keyOf(item)), item, schema.items, [...path, index]));
    }
  };
  visit(before && asStored(before, root), asStored(after, root), root, []);
  return messages;
}

/** By version, the part of a CRD's schema that `brokenTransitions` reads. None if it has no transition rule. */
export function transitionsOf(crd: Manifest): Record<string, CrdSchema> | undefined {
  const versions = mapsIn<Manifest>(crd.spec?.versions).flatMap(({ name, schema }) => {
    const { status, ...properties } = schema?.openAPIV3Schema?.properties ?? {};
    const kept = cut({ ...schema?.openAPIV3Schema, properties }, false);
    return kept ? [[name, kept] as const] : [];
  });
  return versions.length > 0 ? Object.fromEntries(versions) : undefined;
}

/** Keeps the rules and the way to them. Where a rule reads, it also keeps what gives a value its default or CEL type. */
function cut(schema: CrdSchema, isRead: boolean): CrdSchema {
  if (!isPlainMap(schema as unknown)) return undefined;
  const rules = rulesOf(schema).filter(isTransition);
  const reads = isRead || rules.length > 0;
  const isKeyed = schema[LIST_TYPE] === 'map';
  const fields = Object.entries<CrdSchema>(schema.properties ?? {}).flatMap(([field, child]) => {
    const kept = cut(child, reads);
    return kept ? [[field, kept] as const] : [];
  });
  const kept: CrdSchema = {
    [RULES]: rules.length > 0 ? rules : undefined,
    properties: fields.length > 0 ? Object.fromEntries(fields) : undefined,
    additionalProperties: cut(schema.additionalProperties, reads),
    items: cut(schema.items, reads),
  };
  if (!reads && Object.values(kept).every((part) => part === undefined)) return undefined;
  // Items are paired by their keys, which may have defaults.
  if (isKeyed && kept.items) kept.items = cut(schema.items, true);
  Object.assign(kept, {
    default: schema.default,
    nullable: schema.nullable,
    type: schema.type === 'number' ? 'number' : undefined,
    format: /^(?:byte|date|date-time|duration)$/.test(schema.format) ? schema.format : undefined,
    [LIST_TYPE]: itemKey(schema) && schema[LIST_TYPE],
    [LIST_KEYS]: schema[LIST_KEYS],
  });
  const parts = Object.entries(kept).filter(([, part]) => part !== undefined);
  return parts.length > 0 ? Object.fromEntries(parts) : undefined;
}
