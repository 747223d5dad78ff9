import type { BuiltInCheck } from '../check';

export const WARNING_CHECKS: readonly BuiltInCheck[] = [];
