import { isPlainMap } from '../base/data';
import { UserError } from '../base/errors';

/** Refuses the result of a user's edit that shows its changes to be lost: a promise, or a changed copy. */
export function checkEdit(result: unknown, edited: object): void {
  if (typeof (result as PromiseLike<unknown> | undefined)?.then === 'function') {
    throw new UserError('an edit is async, and synth does not wait for it; await what it needs before, and drop async');
  }
  // An arrow function that only assigns returns what it assigned, which is then within the object.
  const isCopy = isPlainMap(result) && ('spec' in result || 'metadata' in result) && !isWithin(result, edited);
  if (isCopy) throw new UserError('an edit returns a new object, which would be lost; change its argument in place');
}

function isWithin(part: object, whole: unknown): boolean {
  return (
    part === whole ||
    (typeof whole === 'object' && !!whole && Object.values(whole).some((field) => isWithin(part, field)))
  );
}
