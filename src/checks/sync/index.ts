import type { BuiltInCheck } from '../check';
import { neededEarlier } from './needed-earlier';
import { syncAnnotation } from './sync-annotation';
import { waitDeadlock } from './wait-deadlock';
import { waveDeadlock } from './wave-deadlock';

/** Schedules that Argo CD cannot get through. */
export const SYNC_CHECKS: readonly BuiltInCheck[] = [neededEarlier, syncAnnotation, waitDeadlock, waveDeadlock];
