import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { ReceivedRecord, SubscriptionOptions } from "../transport.js";

export const MAX_BATCH_RECORDS = 1_000;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2_000;

/** Ends early, and quietly, on the signal. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}

interface Offer {
  records: ReceivedRecord[];
  signal: AbortSignal;
  resolve(handled: boolean): void;
}

/** Gives the handler one batch at a time, made of whatever the brokers have sent meanwhile, until it accepts it. */
export class Handover {
  #offers: Offer[] = [];
  /** Resolves when the handler is not running. */
  idle: Promise<void> | undefined;
  readonly #subscriber: Pick<SubscriptionOptions, "handle">;
  readonly #log: Logger;

  constructor(subscriber: Pick<SubscriptionOptions, "handle">, log: Logger) {
    this.#subscriber = subscriber;
    this.#log = log;
  }

  /** False if the signal withdrew the records before they were handled. */
  offer(records: ReceivedRecord[], signal: AbortSignal): Promise<boolean> {
    return new Promise((resolve) => {
      this.#offers.push({ records, signal, resolve });
      this.idle ??= Promise.resolve().then(() => this.#drain());
    });
  }

  async #drain(): Promise<void> {
    let pauseMs = FIRST_PAUSE_MS;
    for (let batch = this.#take(); batch[0]; batch = this.#take()) {
      try {
        await this.#subscriber.handle(batch.flatMap(({ records }) => records));
        for (const { resolve } of batch) resolve(true);
        pauseMs = FIRST_PAUSE_MS;
      } catch (error) {
        this.#log.warn({ err: error }, "A batch of records failed, and will be tried again");
        await pause(pauseMs, batch[0].signal);
        pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS);
        this.#offers.unshift(...batch);
      }
    }
    this.idle = undefined;
  }

  #take(): Offer[] {
    const batch: Offer[] = [];
    let room = MAX_BATCH_RECORDS;
    for (let offer = this.#offers[0]; offer && offer.records.length <= room; offer = this.#offers[0]) {
      this.#offers.shift();
      if (offer.signal.aborted) offer.resolve(false);
      else {
        batch.push(offer);
        room -= offer.records.length;
      }
    }
    return batch;
  }
}
