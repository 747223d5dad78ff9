/** What one path may hold. Each is far above real use; docs/moving-in.md states them. */
export const LIMITS = {
  /** Bytes of all its files together. */
  bytes: 64 * 1024 * 1024,
  /** Maps and lists inside each other. The deepest public CRDs reach about 40. */
  depth: 200,
  /** Values that aliases add to those that are written out. */
  aliasedValues: 1_000_000,
  /** Characters that aliases add. */
  aliasedText: 64 * 1024 * 1024,
} as const;

/** What aliases may still add. All documents of a path share one, or many small bombs would add up to a large one. */
export interface AliasBudget {
  values: number;
  text: number;
}

export function aliasBudget(): AliasBudget {
  return { values: LIMITS.aliasedValues, text: LIMITS.aliasedText };
}
