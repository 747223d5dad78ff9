import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';

export interface UntilOptions {
  seconds?: number;
  /** Gives more to print if the time runs out. */
  explain?: () => unknown;
}

/**
 * Polls until `condition` gives something truthy, and returns that. A condition that throws counts as not yet,
 * and its last error is shown at the timeout: so use `expect` inside it, and return true.
 */
export async function until<T>(
  what: string,
  condition: () => T | Promise<T>,
  { seconds = 180, explain }: UntilOptions = {},
): Promise<T> {
  const deadline = Date.now() + seconds * 1000;
  let last: string;
  for (let pause = 50; ; pause = Math.min(pause * 2, 400)) {
    try {
      const value = await condition();
      if (value) return value;
      last = inspect(value);
    } catch (error) {
      last = error.message;
    }
    if (Date.now() > deadline) break;
    await sleep(pause);
  }
  const more = await Promise.resolve().then(explain).catch(String);
  const detail = more === undefined ? '' : `\n${typeof more === 'string' ? more : inspect(more, { depth: 8 })}`;
  throw new Error(`Waited ${seconds} s for ${what}. Last seen: ${last}${detail}`);
}
