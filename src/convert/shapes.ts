import { isPlainMap, setKey } from '../base/data';
import type { Shape } from '../k8s/schema';

/**
 * As much of a value as our TypeScript type for it takes: no null, unknown field or wrong type.
 * Undefined if that leaves a list without an item, or a map without a required field.
 */
export function typedPart(value: unknown, shape: Shape): unknown {
  switch (shape.form) {
    case 'any':
      return value ?? undefined;
    case 'enum':
      return shape.values.includes(value as string) ? value : undefined;
    case 'list': {
      const items = Array.isArray(value) ? value.map((item) => typedPart(item, shape.item)) : undefined;
      return items?.includes(undefined) ? undefined : items;
    }
    case 'map':
    case 'struct': {
      if (!isPlainMap(value)) return undefined;
      const map: Record<string, unknown> = {};
      for (const key of Object.keys(value)) {
        const inner = shapeAt(shape, key);
        const part = inner && typedPart(value[key], inner);
        if (part !== undefined) setKey(map, key, part);
      }
      return shape.form === 'struct' && shape.required.some((key) => map[key] === undefined) ? undefined : map;
    }
    default:
      return scalarType(shape.form).includes(typeof value) ? value : undefined;
  }
}

export function scalarType(form: string): string {
  if (form === 'intOrString' || form === 'quantity') return 'string | number';
  if (form === 'boolean') return 'boolean';
  return ['int32', 'int64', 'number'].includes(form) ? 'number' : 'string';
}

/** Whether our type takes all of the value. */
export function fits(value: unknown, shape: Shape | undefined): boolean {
  return shape !== undefined && JSON.stringify(typedPart(value, shape)) === JSON.stringify(value);
}

/** The shape of a field or an item. */
export function shapeAt(shape: Shape | undefined, step: string | number): Shape | undefined {
  if (shape?.form === 'struct') return shape.fields.get(String(step));
  return shape?.form === 'list' || shape?.form === 'map' ? shape.item : undefined;
}
