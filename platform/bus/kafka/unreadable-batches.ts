// kafkajs fails a whole fetch, every time, for one batch that it can't decode. So every batch passes through a codec
// that is registered here, which replaces a bad one with one unsigned record. That record becomes a dead letter.
import kafkajs from "kafkajs";
import { DECOMPRESSORS, MAX_INFLATED_BYTES } from "./codecs.js";

/** kafkajs takes time in the square of a record's number of headers. */
const MAX_HEADERS = 64;
const BATCH_HEADER = { bytes: 61, lastOffsetDeltaAt: 23, countAt: 57 };

/** Throws unless the bytes are exactly `count` records in Kafka's format. */
function checkRecords(bytes: Buffer, count: number): void {
  let at = 0;
  function readNumber(): number {
    let value = 0;
    for (let shift = 0; shift < 64; shift += 7) {
      const byte = bytes.readUInt8(at++);
      value += (byte & 0x7f) * 2 ** shift;
      if (byte < 0x80) return value % 2 ? -(value + 1) / 2 : value / 2;
    }
    throw new Error("A number is too long");
  }
  function skipField(): void {
    const length = readNumber();
    if (length < -1) throw new Error("A length is negative");
    at += Math.max(length, 0);
  }
  for (let left = count; left > 0; left--) {
    const end = readNumber() + at;
    at += 1; // attributes
    readNumber(); // timestamp
    readNumber(); // offset
    skipField(); // key
    skipField(); // value
    const headers = readNumber();
    if (headers < 0 || headers > MAX_HEADERS) throw new Error(`A record has ${headers} headers`);
    for (let field = 0; field < headers * 2; field++) skipField();
    if (at !== end) throw new Error("A record is not as long as it says");
  }
  if (at !== bytes.length) throw new Error("The batch has too many records, or is not as long as it says");
}

function encodeNumber(value: number): Buffer {
  const bytes: number[] = [];
  let rest = ((value << 1) ^ (value >> 31)) >>> 0;
  for (; rest > 0x7f; rest >>>= 7) bytes.push((rest & 0x7f) | 0x80);
  return Buffer.from([...bytes, rest]);
}

function encodeRecord(offsetDelta: number, value: Buffer, reason: string): Buffer {
  const sized = (bytes: Buffer): Buffer => Buffer.concat([encodeNumber(bytes.length), bytes]);
  const header = ["escbus-unreadable-batch", reason].map((text) => sized(Buffer.from(text)));
  const start = [0, 0, offsetDelta, -1].map(encodeNumber); // attributes, timestamp, offset and no key
  return sized(Buffer.concat([...start, sized(value), encodeNumber(1), ...header]));
}

/** kafkajs reads as many records as the batch claims, and drops those that lie before the offset that it asked for. */
const DROPPED_RECORD = encodeRecord(-(2 ** 30), Buffer.alloc(0), "");
/** How much the batches of each fetch have inflated to. They all lie in the memory of the broker's answer. */
const inflated = new WeakMap<ArrayBufferLike, number>();

async function decompress(codec: number, body: Buffer): Promise<Buffer> {
  const used = inflated.get(body.buffer) ?? 0;
  // An error of this name makes kafkajs leave the rest of the partition for the next fetch.
  if (codec !== 0 && used >= MAX_INFLATED_BYTES) {
    throw Object.assign(new Error("The fetch is full"), { name: "KafkaJSPartialMessageError" });
  }
  // A codec is given only the batch's body, and the header lies just before it.
  const batch = Buffer.from(body.buffer, body.byteOffset - BATCH_HEADER.bytes, BATCH_HEADER.bytes + body.length);
  const count = batch.readInt32BE(BATCH_HEADER.countAt);
  try {
    const decompressor = DECOMPRESSORS[codec];
    if (!decompressor) throw new Error(`Unknown compression codec ${codec}`);
    const records = await decompressor(body);
    inflated.set(body.buffer, used + records.length);
    checkRecords(records, count);
    return records;
  } catch (error) {
    if (error instanceof RangeError) inflated.set(body.buffer, MAX_INFLATED_BYTES);
    const substitute = encodeRecord(batch.readInt32BE(BATCH_HEADER.lastOffsetDeltaAt), batch, (error as Error).message);
    return Buffer.concat([...Array(count - 1).fill(DROPPED_RECORD), substitute]);
  }
}

const codecs: Record<number, () => { compress(records: unknown): unknown; decompress: unknown }> =
  kafkajs.CompressionCodecs;
// A batch names its codec in three bits, and 0 means no compression.
for (let codec = 0; codec < 8; codec++) {
  const previous = codecs[codec];
  codecs[codec] = () => ({
    compress: (records) => previous?.().compress(records),
    decompress: (body: Buffer) => decompress(codec, body),
  });
}
