import type { Queryable } from "./database.js";

export interface Clock {
  now(): Date;
}

export const systemClock: Clock = { now: () => new Date() };

/** Follows the database server's time, so that a replica whose own clock is wrong neither expires early nor accepts late. */
export class DatabaseClock implements Clock {
  readonly #db: Queryable;
  #offsetMs = performance.timeOrigin;

  constructor(db: Queryable) {
    this.#db = db;
  }

  now(): Date {
    return new Date(performance.now() + this.#offsetMs);
  }

  async synchronize(): Promise<void> {
    const askedAt = performance.now();
    const [row] = await this.#db.query<{ now: Date }>("select clock_timestamp() as now");
    if (!row) return;
    // The server read its clock at some moment of the round trip. Move only as far as that proves necessary.
    const [lowest, highest] = [row.now.getTime() - performance.now(), row.now.getTime() + 1 - askedAt];
    this.#offsetMs = Math.min(Math.max(this.#offsetMs, lowest), highest);
  }
}
