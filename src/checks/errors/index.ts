import type { BuiltInCheck } from '../check';

export const ERROR_CHECKS: readonly BuiltInCheck[] = [];
