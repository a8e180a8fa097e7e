import type { ReceivedRecord } from "../transport.js";
import { Decoder, errorFromCode, fetchRequest, type RawBroker } from "./internals.js";
import type { Link } from "./link.js";
import { byTopic, type Cursor, findCursor } from "./partitions.js";
import { decodeBatches, type StoredRecord } from "./record-batches.js";

const OFFSET_OUT_OF_RANGE = 1;
const PARTITION_BYTES = 1024 * 1024;
const FETCH_BYTES = 4 * 1024 * 1024;
const ANSWER_LIMIT_MS = 5_000;

export interface Fetched {
  cursor: Cursor;
  records: StoredRecord[];
  /** Past the records, and past anything that holds none, such as a transaction's marker. */
  nextOffset: number;
}

export function received({ partition }: Cursor, topic: string, record: StoredRecord): ReceivedRecord {
  const { key, value, headers, offset } = record;
  return { topic, key, value, headers, position: `${partition}:${offset}` };
}

interface PartitionReply {
  topic: string;
  partition: number;
  errorCode: number;
  highWatermark: number;
  bytes: Buffer | null;
}

/** Version 11 of the reply, with each partition's error and bytes kept apart. */
function decodeReply(payload: Buffer): { clientSideThrottleTime: number; partitions: PartitionReply[] } {
  const decoder = new Decoder(payload);
  const clientSideThrottleTime = decoder.readInt32();
  const errorCode = decoder.readInt16();
  if (errorCode !== 0) throw errorFromCode(errorCode);
  decoder.forward(4); // session id
  const topics = decoder.readArray(() => {
    const topic = decoder.readString();
    return decoder.readArray(() => {
      const partition = decoder.readInt32();
      const errorCode = decoder.readInt16();
      const highWatermark = Number(decoder.readInt64());
      decoder.forward(16); // last stable offset, log start offset
      decoder.readArray(() => decoder.forward(16)); // aborted transactions
      decoder.forward(4); // preferred replica
      return { topic, partition, errorCode, highWatermark, bytes: decoder.readBytes() };
    });
  });
  return { clientSideThrottleTime, partitions: topics.flat() };
}

/**
 * Returns as soon as any partition has records. It reads uncommitted, so that no other client's open transaction can hold
 * up a partition. A cursor that retention has overtaken gets a negative `next`.
 */
export async function fetchFrom(link: Link, broker: RawBroker, cursors: Cursor[], waitMs: number): Promise<Fetched[]> {
  // Only the first partition that has records may exceed the limits, so each gets its turn in front.
  const first = Math.floor(Math.random() * cursors.length);
  const topics = byTopic([...cursors.slice(first), ...cursors.slice(0, first)], ({ partition, next }) => ({
    partition,
    fetchOffset: next,
    maxBytes: PARTITION_BYTES,
  }));
  const limits = { maxWaitTime: waitMs, minBytes: 1, maxBytes: FETCH_BYTES };
  const request = fetchRequest({ replicaId: -1, isolationLevel: 0, topics, ...limits });
  const exchange = broker.connectionPool.send({ request, response: { decode: decodeReply, parse: (reply) => reply } });
  const reply = await link.within(exchange, waitMs + ANSWER_LIMIT_MS);
  const fetched: Fetched[] = [];
  for (const { topic, partition, errorCode, highWatermark, bytes } of reply.partitions) {
    const cursor = findCursor(cursors, topic, partition);
    if (errorCode === OFFSET_OUT_OF_RANGE) cursor.next = -1;
    if (errorCode !== 0) throw errorFromCode(errorCode);
    cursor.end = highWatermark;
    if (bytes?.length) fetched.push({ cursor, ...(await decodeBatches(bytes, cursor.next)) });
  }
  return fetched;
}
