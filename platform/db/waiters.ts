import { randomUUID } from "node:crypto";
import type { Database } from "./database.js";

const KEYS_PER_NOTIFICATION = 150;

/** Holds requests that wait for a row to change, until whichever replica changes it wakes them. Keys are ids of at most 48 characters. */
export class Waiters {
  readonly #db: Database;
  readonly #channel: string;
  readonly #self = randomUUID();
  readonly #waiting = new Map<string, Set<() => void>>();
  #released = false;

  constructor(db: Database, channel: string) {
    this.#db = db;
    this.#channel = channel;
  }

  listen(): Promise<void> {
    return this.#db.listen(this.#channel, (payload) => {
      const [sender, ...keys] = payload === null ? ["", ...this.#waiting.keys()] : payload.split(" ");
      if (sender !== this.#self) this.#wakeHere(keys);
    });
  }

  /** Call it after the commit. */
  wake(keys: readonly string[]): void {
    this.#wakeHere(keys);
    for (let start = 0; start < keys.length; start += KEYS_PER_NOTIFICATION) {
      this.#db.notify(this.#channel, [this.#self, ...keys.slice(start, start + KEYS_PER_NOTIFICATION)].join(" "));
    }
  }

  /** Lets every request answer with what it has, for a stop. */
  release(): void {
    this.#released = true;
    this.#wakeHere([...this.#waiting.keys()]);
  }

  /** Reads until the value is `done`, again after each wake, and a last time when the wait is over. */
  async until<Value>(
    key: string,
    { waitMs, hangUp }: { waitMs: number; hangUp?: (listener: () => void) => void },
    read: () => Promise<Value>,
    done: (value: Value) => boolean,
  ): Promise<Value> {
    if (waitMs <= 0) return read();
    let over = false;
    let resume = (): void => {};
    const wake = (): void => resume();
    const end = (): void => {
      over = true;
      resume();
    };
    const timer = setTimeout(end, waitMs);
    hangUp?.(end);
    const listeners = this.#waiting.get(key) ?? new Set();
    this.#waiting.set(key, listeners.add(wake));
    try {
      for (;;) {
        // The promise is made before the read, so that a change during the read is not missed.
        const woken = new Promise<void>((resolve) => {
          resume = resolve;
        });
        const last = over || this.#released;
        const value = await read();
        if (last || done(value)) return value;
        await woken;
      }
    } finally {
      clearTimeout(timer);
      listeners.delete(wake);
      if (listeners.size === 0) this.#waiting.delete(key);
    }
  }

  #wakeHere(keys: readonly string[]): void {
    for (const key of keys) for (const wake of this.#waiting.get(key) ?? []) wake();
  }
}
