// Tells a typo from a name that is only similar, where not all valid names are known.

export type Typo = 'case' | 'swapped' | 'doubled' | 'missing' | 'replaced';

/**
 * The one slip of the keyboard that makes two names differ, if there is one. Real names often differ in a capital, a
 * digit or a short word (VMAgent and VLAgent, Role and Rule, team-a and team-b), so those do not count.
 */
export function typoBetween(a: string, b: string): Typo | undefined {
  if (a === b || Math.abs(a.length - b.length) > 1) return undefined;
  if (a.toLowerCase() === b.toLowerCase()) return 'case';
  const [long, short] = a.length >= b.length ? [a, b] : [b, a];
  let at = 0;
  while (long[at] === short[at]) at++;
  const [before, rest, otherRest] = [long.slice(0, at), long.slice(at), short.slice(at)];
  const ending = /^[a-z]*/.exec(rest)![0];
  const word = /[A-Z]?[a-z]*$/.exec(before)![0] + ending;
  if (ending === '' || word.length < 4) return undefined;

  if (rest.slice(1) === otherRest) {
    if (before.endsWith(rest[0]!)) return 'doubled';
    // Route and Router are two words.
    return ending === 'r' && before.endsWith('e') ? undefined : 'missing';
  }
  if (ending.length > 1 && rest[1]! + rest[0]! + rest.slice(2) === otherRest) return 'swapped';
  const isReplaced = word.length > 4 && /^[a-z]/.test(otherRest) && rest.slice(1) === otherRest.slice(1);
  return isReplaced ? 'replaced' : undefined;
}
