/** Lets a loop sleep until something changes. A `wake` while it is awake ends its next sleep at once. */
export class Sleeper {
  #woken = false;
  #resolve?: () => void;

  readonly wake = (): void => {
    this.#woken = true;
    this.#resolve?.();
  };

  async sleep(milliseconds: number): Promise<void> {
    const timer = setTimeout(this.wake, milliseconds);
    if (!this.#woken) await new Promise<void>((resolve) => (this.#resolve = resolve));
    clearTimeout(timer);
    this.#woken = false;
  }
}

/** Like `Promise.all`, but rejects only once every job has ended. */
export async function allFinished<T>(jobs: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(jobs);
  return Promise.all(jobs);
}
