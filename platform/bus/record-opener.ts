import { LRUCache } from "lru-cache";
import { KEY_ID_HEADER, SIGNATURE_HEADER } from "../../schemas/events/envelope.js";
import type { Keyring } from "../keys/keyring.js";
import { type Opened, openRecord } from "./records.js";
import type { BusRecord } from "./transport.js";

/** This is enough for the audit and analytics, which read last. */
const KEPT_BYTES = 4 * 1024 * 1024;

export type RecordOpener = (record: BusRecord) => Opened;

/**
 * Checks and parses a service's record once for all the services of a process, so they must not change
 * an event. Whoever copies a signature onto other bytes gets the event that it signed, which is only a repeat.
 */
export function sharedOpener(keys: Keyring): RecordOpener {
  const opened = new LRUCache<string, Opened>({ maxSize: KEPT_BYTES });
  return (record) => {
    const { [KEY_ID_HEADER]: keyId = "", [SIGNATURE_HEADER]: signature } = record.headers;
    if (!keyId.startsWith("service:") || !keys.accepts(keyId)) return openRecord(keys, record);
    const name = `${record.topic} ${keyId} ${signature}`;
    const known = opened.get(name);
    if (known) return known;
    const result = openRecord(keys, record);
    if ("event" in result) opened.set(name, result, { size: record.value.length });
    return result;
  };
}
