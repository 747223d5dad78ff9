import type { StackStatus } from '../cluster/events';

/** Why a stack is as it is. */
export interface Verdict extends Pick<StackStatus, 'state' | 'message' | 'fix' | 'wave' | 'changes'> {
  readonly objects?: StackStatus['objects'];
  /**
   * How long `--wait` bears with it. 0 for what only a person can fix.
   * @default until the timeout, or without one for ten minutes
   */
  readonly patienceMs?: number;
}

/** A commit as git abbreviates it. */
export const short = (commit: string | undefined): string => commit?.slice(0, 7) ?? 'an unknown commit';
