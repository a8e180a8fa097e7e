import { LRUCache } from "lru-cache";
import { SIGNATURE_HEADER } from "../../schemas/events/envelope.js";
import { batched } from "../db/batcher.js";
import type { BusRecord, ReceivedRecord } from "./transport.js";

const MAX_WAITING_BYTES = 16 * 1024 * 1024;
/** A record that is forgotten before the bus brings it is only a repeat. */
const MAX_REMEMBERED = 10_000;

function nameOf({ topic, headers }: BusRecord): string {
  return `${topic} ${headers[SIGNATURE_HEADER]}`;
}

/**
 * Hands a consumer the records of a service in the same process as soon as they are committed. The bus still brings each of
 * them, and that copy is skipped only once this one is committed, so a failure or a crash here loses nothing.
 */
export class Shortcut {
  readonly #handle: (record: ReceivedRecord) => Promise<boolean>;
  readonly #handled = new LRUCache<string, Promise<boolean>>({ max: MAX_REMEMBERED });
  #waitingBytes = 0;
  #latest?: Promise<boolean>;
  #stopped = false;

  /** `handle` says whether it could use every record. */
  constructor(handle: (records: ReceivedRecord[]) => Promise<boolean>) {
    this.#handle = batched(async (records: ReceivedRecord[]) => {
      const used = await handle(records).catch(() => false);
      return records.map(() => used);
    });
  }

  /** Returns false if the consumer must get the record from the bus instead. */
  take(record: BusRecord): boolean {
    if (this.#stopped || this.#waitingBytes > MAX_WAITING_BYTES) return false;
    this.#waitingBytes += record.value.length;
    this.#latest = this.#handle({ ...record, position: "shortcut" }).finally(() => {
      this.#waitingBytes -= record.value.length;
    });
    this.#handled.set(nameOf(record), this.#latest);
    return true;
  }

  /** Returns those of the bus's records that have not been handled this way. */
  async notYetHandled(records: readonly ReceivedRecord[]): Promise<ReceivedRecord[]> {
    const rest: ReceivedRecord[] = [];
    for (const record of records) {
      const handled = this.#handled.peek(nameOf(record));
      if (!handled || !(await handled)) rest.push(record);
    }
    return rest;
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#latest;
  }
}
