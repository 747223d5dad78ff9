/** Lets a number of jobs run at once, and queues the others. */
export class Limiter {
  readonly #queue: (() => void)[] = [];
  #free: number;

  constructor(size: number) {
    this.#free = size;
  }

  async run<T>(job: () => Promise<T>): Promise<T> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#queue.push(resolve));
    try {
      return await job();
    } finally {
      const next = this.#queue.shift();
      if (next) next();
      else this.#free++;
    }
  }
}

/** Wakes a loop that sleeps until something changes. A ring while it is awake cuts its next sleep short. */
export class Bell {
  #rung = false;
  #wake?: () => void;

  readonly ring = (): void => {
    this.#rung = true;
    this.#wake?.();
  };

  async sleep(milliseconds: number): Promise<void> {
    if (!this.#rung) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        timer = setTimeout(resolve, milliseconds);
      });
      clearTimeout(timer);
    }
    this.#rung = false;
  }
}

/** Like `Promise.all`, but nothing is still at work when it rejects. */
export async function allFinished<T>(jobs: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(jobs);
  return Promise.all(jobs);
}

/** The value under a key, made at its first use. */
export function cached<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  if (!map.has(key)) map.set(key, make());
  return map.get(key)!;
}
