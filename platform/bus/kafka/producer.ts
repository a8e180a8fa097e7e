import pRetry, { AbortError } from "p-retry";
import { type Clock, systemClock } from "../../db/clock.js";
import { type BusRecord, MAX_RECORD_BYTES } from "../transport.js";
import type { RawCluster } from "./internals.js";
import { errorType, Link } from "./link.js";
import { produce, sizeOf } from "./produce.js";
import type { KafkaAccess } from "./settings.js";

/** The least `max.message.bytes` of a topic: the largest value, and room for its key and headers. */
export const MAX_BATCH_BYTES = MAX_RECORD_BYTES + 64 * 1024;

const BATCH_OVERHEAD_BYTES = 128;
const PERSIST_MS = 10_000;
/** Sending again can't mend these. */
const FINAL = /AUTHORIZATION_FAILED|MESSAGE_TOO_LARGE|RECORD_LIST_TOO_LARGE|INVALID_TOPIC|INVALID_RECORD/;

interface Parcel {
  records: readonly BusRecord[];
  resolve(): void;
  reject(error: unknown): void;
}

/**
 * Sends with `acks=all` and its own resend: kafkajs's retry drops records when a partition moves, and its idempotent
 * producer can acknowledge what it never wrote. Whatever is sent while a request is in flight shares the next one.
 */
export class Producer {
  #link: Link | undefined;
  #cluster: RawCluster | undefined;
  #waiting: Parcel[] = [];
  #sending: Promise<void> | undefined;
  #closed = false;

  /**
   * The prefix goes before each record's topic. It connects on first use. The clock stamps the records: Kafka refuses
   * those from over an hour ahead, and deletes early those from long ago.
   */
  readonly #access: KafkaAccess;
  readonly #topicPrefix: string;
  readonly #clock: Clock;

  constructor(access: KafkaAccess, topicPrefix: string, clock: Clock = systemClock) {
    this.#access = access;
    this.#topicPrefix = topicPrefix;
    this.#clock = clock;
  }

  /** Resolves once every record is stored, and gives up after ten seconds of faults. A record may be stored twice. */
  send(records: readonly BusRecord[]): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.#closed) throw new Error("The Kafka producer is closed.");
      this.#waiting.push({ records, resolve, reject });
      this.#sending ??= Promise.resolve().then(() => this.#drain());
    });
  }

  /** What is waiting gets one more try. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#sending;
    this.#disconnect();
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) {
      const parcels = this.#waiting;
      this.#waiting = [];
      await this.#deliver(parcels);
    }
    this.#sending = undefined;
  }

  async #deliver(parcels: Parcel[]): Promise<void> {
    try {
      for (const request of this.#requestsFor(parcels.flatMap(({ records }) => records))) await this.#persist(request);
      for (const { resolve } of parcels) resolve();
    } catch (error) {
      const ownFault = error instanceof RangeError || FINAL.test(errorType(error) ?? "");
      // One sender's refused record must not fail those that travelled with it.
      if (ownFault && parcels.length > 1) for (const parcel of parcels) await this.#deliver([parcel]);
      else for (const { reject } of parcels) reject(error);
    }
  }

  /** All of a topic's records may go to one partition, so that is what must fit. */
  #requestsFor(records: BusRecord[]): BusRecord[][] {
    const requests: BusRecord[][] = [];
    let room = 0;
    for (const record of records) {
      const bytes = sizeOf(record);
      if (bytes > room) {
        room = MAX_BATCH_BYTES - BATCH_OVERHEAD_BYTES;
        if (bytes > room) throw new RangeError(`A record of ${bytes} bytes is too large for ${record.topic}.`);
        requests.push([]);
      }
      room -= bytes;
      requests.at(-1)?.push(record);
    }
    return requests;
  }

  async #persist(records: BusRecord[]): Promise<void> {
    const attempt = async (): Promise<void> => {
      this.#link ??= new Link(this.#access);
      const link = this.#link;
      try {
        this.#cluster ??= await link.cluster([]);
        await link.within(produce(this.#cluster, this.#topicPrefix, records, this.#clock.now()));
      } catch (cause) {
        this.#disconnect();
        const topics = [...new Set(records.map(({ topic }) => this.#topicPrefix + topic))].join(", ");
        const error = new Error(`Kafka did not take the records for ${topics}: ${(cause as Error).message}`, { cause });
        throw this.#closed || FINAL.test(errorType(cause) ?? "") ? new AbortError(error) : error;
      }
    };
    // The first try stays clear of the retry machinery, which costs more than a send.
    await attempt().catch((error) => {
      if (error instanceof AbortError) throw error.originalError;
      return pRetry(attempt, { retries: 40, minTimeout: 50, maxTimeout: 500, maxRetryTime: PERSIST_MS });
    });
  }

  #disconnect(): void {
    this.#link?.close();
    this.#link = undefined;
    this.#cluster = undefined;
  }
}
