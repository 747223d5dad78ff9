/** Limits on one file or folder of manifests. Each is far above real use, and its error states it. */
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

/** What aliases may still add. All documents share one budget, so that many small expansions cannot add up. */
export interface AliasBudget {
  values: number;
  text: number;
}

export function aliasBudget(): AliasBudget {
  return { values: LIMITS.aliasedValues, text: LIMITS.aliasedText };
}
