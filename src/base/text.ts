import { distance } from 'fastest-levenshtein';

/** A number with its noun, as in `1 object` or `3 objects`. */
export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** The candidate that a mistyped word most likely meant, if any is close. */
export function nearest(
  word: string,
  candidates: Iterable<string>,
  mostEdits = Math.max(2, Math.floor(word.length / 3)),
): string | undefined {
  let best: string | undefined;
  let least = mostEdits + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) >= least) continue;
    const edits = distance(word.toLowerCase(), candidate.toLowerCase());
    if (edits < least) [best, least] = [candidate, edits];
  }
  return best;
}

/** The pin that a name is the last part of, or else the one that it is a misspelling of. */
export function meantPin(name: string, pins: readonly string[]): string | undefined {
  return pins.find((pin) => pin.endsWith('/' + name)) ?? nearest(name, pins);
}
