import type { Manifest } from '../k8s/types';

/** Every `from` follows every `to`. Groups keep the number of edges linear in the number of objects. */
export interface Edge {
  readonly from: Manifest[];
  readonly to: Manifest[];
  /**
   * `ready`: in a later wave. `follows`: in no earlier wave. `needs`: the same, and `to` moves to the wave of its first
   * user. `serves`: `to` moves so too, as a Service does, but never holds `from` back.
   */
  readonly kind: 'ready' | 'follows' | 'needs' | 'serves';
  readonly reason: string;
  /** It gives way where it would close a cycle: operators retry, so two custom resources may need each other. */
  readonly weak?: boolean;
  /** Set on a weak edge that is read from what pods run and name. In a cycle, those give way first: see `GUESSES`. */
  readonly guess?: Guess;
}

/** From the guess that gives way last to the one that gives way first. */
export const GUESSES = ['image', 'switch', 'call', 'peer', 'task-call'] as const;
export type Guess = (typeof GUESSES)[number];
