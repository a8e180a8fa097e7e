import type { ReceivedRecord } from "../transport.js";
import { Decoder, Encoder, errorFromCode, type RawBroker } from "./internals.js";
import type { Link } from "./link.js";
import { type Cursor, findCursor, groupBy } from "./partitions.js";
import { decodeBatches, type StoredRecord } from "./record-batches.js";

const NONE = -1;
const READ_UNCOMMITTED = 0;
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

/** Version 11, into one buffer. kafkajs allocates several for each partition, and a reader asks very often. */
function encodeRequest(cursors: Cursor[], waitMs: number): object {
  const topics = groupBy(cursors, ({ topic }) => topic);
  const bytes = Buffer.allocUnsafe(cursors.reduce((size, { topic }) => size + Buffer.byteLength(topic) + 34, 35));
  let at = 0;
  function put(...numbers: number[]): void {
    for (const number of numbers) at = bytes.writeInt32BE(number, at);
  }
  put(NONE, waitMs, 1, FETCH_BYTES); // replica, longest wait, least bytes, most bytes
  bytes[at++] = READ_UNCOMMITTED;
  put(0, NONE, topics.size); // no session
  for (const [topic, partitions] of topics) {
    at = bytes.writeInt16BE(Buffer.byteLength(topic), at);
    at += bytes.write(topic, at);
    put(partitions.length);
    for (const { partition, next } of partitions) {
      put(partition, NONE); // leader epoch
      at = bytes.writeBigInt64BE(BigInt(next), at);
      put(NONE, NONE, PARTITION_BYTES); // the log's start, in eight bytes
    }
  }
  put(0); // topics to forget
  at = bytes.writeInt16BE(0, at); // rack
  return new Encoder(at).writeBuffer(bytes.subarray(0, at));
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
  const body = encodeRequest([...cursors.slice(first), ...cursors.slice(0, first)], waitMs);
  const request = { apiKey: 1, apiVersion: 11, apiName: "Fetch", encode: () => body };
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
