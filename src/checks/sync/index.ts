import type { BuiltInCheck } from '../check';

export const SYNC_CHECKS: readonly BuiltInCheck[] = [];
