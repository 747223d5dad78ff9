import { createHash } from 'node:crypto';

/** Choices that follow from a seed alone. */
export class Random {
  #drawn = 0;

  constructor(readonly seed: string) {}

  /** A whole number from 0 up to, and not including, `limit`. */
  below(limit: number) {
    return createHash('sha256').update(`${this.seed} ${this.#drawn++}`).digest().readUInt32BE() % limit;
  }

  percent(chance: number) {
    return this.below(100) < chance;
  }

  /** One of the items, or undefined if there is none. */
  pick<T>(items: readonly T[]): T | undefined {
    return items[this.below(items.length || 1)];
  }

  /** One of the keys, each as likely as its weight says. */
  weighted<Key extends string>(weights: Record<Key, number>) {
    return this.pick(Object.entries<number>(weights).flatMap(([key, weight]) => Array<Key>(weight).fill(key as Key)));
  }
}
