import { CODECS, MAX_INFLATED_BYTES } from "./codecs.js";
import { Decoder } from "./internals.js";

const CODEC_BITS = 0x07;
const CONTROL_BIT = 0x20;
/** Where each field of a batch's header begins, in Kafka's record format 2. */
export const AT = {
  length: 8,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  timestamp: 27,
  lastTimestamp: 35,
  producer: 43,
  count: 57,
  records: 61,
};

export interface StoredRecord {
  offset: number;
  timestampMs: number;
  key: string | null;
  value: Buffer;
  headers: Record<string, string>;
}

async function decodeBatch(batch: Buffer, firstOffset: number, firstTimestampMs: number): Promise<StoredRecord[]> {
  const codec = batch.readInt16BE(AT.attributes) & CODEC_BITS;
  const decompress = CODECS[codec];
  if (!decompress) throw new Error(`Unknown compression codec ${codec}`);
  const bytes = await decompress(batch.subarray(AT.records));
  const decoder = new Decoder(bytes);
  const records: StoredRecord[] = [];
  for (let left = batch.readInt32BE(AT.count); left > 0; left--) {
    const end = decoder.readVarInt() + decoder.offset;
    decoder.forward(1);
    const timestampMs = firstTimestampMs + decoder.readVarLong().toNumber();
    const offset = firstOffset + decoder.readVarInt();
    const key = decoder.readVarIntBytes()?.toString() ?? null;
    const value = decoder.readVarIntBytes() ?? Buffer.alloc(0);
    const headers: Record<string, string> = {};
    for (let headersLeft = decoder.readVarInt(); headersLeft > 0 && decoder.offset < end; headersLeft--) {
      const name = decoder.readVarIntBytes()?.toString() ?? "";
      headers[name] = decoder.readVarIntBytes()?.toString() ?? "";
    }
    if (decoder.offset !== end || end > bytes.length) throw new Error("A record is not as long as it says");
    records.push({ offset, timestampMs, key, value, headers });
  }
  return records;
}

/**
 * The records of one partition's part of a fetch from `fromOffset` on, and the offset to fetch next. kafkajs fails the whole
 * fetch for one batch that it can't read, every time. Here such a batch becomes one unsigned record that holds its bytes.
 */
export async function decodeBatches(
  bytes: Buffer,
  fromOffset: number,
): Promise<{ records: StoredRecord[]; nextOffset: number }> {
  const records: StoredRecord[] = [];
  let nextOffset = fromOffset;
  let inflatedBytes = 0;
  let rest = bytes;
  // The broker cuts the last batch wherever the fetch's limit falls. Whatever we leave comes again.
  while (rest.length > AT.magic && inflatedBytes < MAX_INFLATED_BYTES) {
    const size = AT.length + 4 + rest.readInt32BE(AT.length);
    if (size > rest.length) break;
    const batch = rest.subarray(0, size);
    rest = rest.subarray(size);
    const firstOffset = Number(batch.readBigInt64BE(0));
    const current = batch[AT.magic] === 2;
    const lastOffset = firstOffset + (current ? batch.readInt32BE(AT.lastOffsetDelta) : 0);
    const timestampMs = current ? Number(batch.readBigInt64BE(AT.timestamp)) : 0;
    nextOffset = Math.max(nextOffset, lastOffset + 1);
    try {
      if (!current) throw new Error("The batch is in a format from before Kafka 0.11");
      if (batch.readInt16BE(AT.attributes) & CONTROL_BIT) continue;
      for (const record of await decodeBatch(batch, firstOffset, timestampMs)) {
        inflatedBytes += record.value.length;
        if (record.offset >= fromOffset) records.push(record);
      }
    } catch (error) {
      const headers = { "escbus-unreadable-batch": (error as Error).message };
      records.push({ offset: lastOffset, timestampMs, key: null, value: batch, headers });
    }
  }
  return { records, nextOffset };
}
