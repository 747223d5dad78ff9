import type { PinChange } from '../project/pin';

/** What `pin` and `promote` say of one pin. */
export function pinLine({ name, from, to }: PinChange): string {
  if (from === to) return `${name} stays ${to ?? 'at its default'}`;
  return `${name} is ${to === undefined ? 'no longer pinned' : `now ${to}`}${from === undefined ? '' : ` (was ${from})`}`;
}
