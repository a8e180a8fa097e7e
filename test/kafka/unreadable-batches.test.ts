import { gzipSync } from "node:zlib";
import fc from "fast-check";
import Decoder from "kafkajs/src/protocol/decoder.js";
import createRecord from "kafkajs/src/protocol/recordBatch/record/v0/index.js";
import batches from "kafkajs/src/protocol/recordBatch/v0/index.js";
import decodeMessages from "kafkajs/src/protocol/requests/fetch/v4/decodeMessages.js";
import lz4 from "lz4-napi";
import snappy from "snappyjs";
import { describe, expect, it } from "vitest";
import "../../platform/bus/kafka/link.js";

const AT = { length: 8, attributes: 21, records: 61 };

// A broker checks what it is sent, so batches that a faulty disk or another server might give are made here.
async function batchOf(firstOffset, ...values) {
  const records = values.map((value, offsetDelta) => createRecord({ offsetDelta, value }));
  return (await batches.RecordBatch({ firstOffset, lastOffsetDelta: values.length - 1, records })).buffer;
}

function withBody(batch, codec, body) {
  const changed = Buffer.concat([batch.subarray(0, AT.records), body]);
  changed.writeInt16BE(codec, AT.attributes);
  changed.writeInt32BE(changed.length - AT.length - 4, AT.length);
  return changed;
}

function asJavaWritesSnappy(bytes) {
  const parts = [Buffer.from("82534e41505059000000000100000001", "hex")];
  for (let at = 0; at < bytes.length; at += 32_768) {
    const chunk = snappy.compress(bytes.subarray(at, at + 32_768));
    const length = Buffer.alloc(4);
    length.writeUInt32BE(chunk.length);
    parts.push(length, chunk);
  }
  return Buffer.concat(parts);
}

const COMPRESSORS = {
  gzip: [1, (bytes) => gzipSync(bytes, { level: 1 })],
  snappy: [2, (bytes) => snappy.compress(bytes)],
  "Java's snappy": [2, asJavaWritesSnappy],
  lz4: [3, (bytes) => lz4.compressFrameSync(bytes)],
  "lz4 with checksums": [3, (bytes) => lz4.compressFrameSync(bytes, { contentChecksum: true, blockChecksums: true })],
};

async function decode(parts, from = 0) {
  const bytes = Buffer.concat([Buffer.alloc(4), ...parts]);
  bytes.writeInt32BE(bytes.length - 4);
  // A broker's answer has memory of its own, and kafkajs's consumer drops what lies before the offset.
  const decoded = await decodeMessages(new Decoder(Buffer.from(new Uint8Array(bytes).buffer)));
  const records = decoded.filter(({ offset }) => Number(offset) >= from);
  const shown = records.map(({ value, headers }) => (headers["escbus-unreadable-batch"] ? "unreadable" : `${value}`));
  return [shown, Number(records.at(-1).offset) + 1];
}

describe("decoding fetched batches", () => {
  it.for([0, 1, 2, 3, 4, 7])("passes a corrupt batch in codec %i on as one record, and goes on", async (codec) => {
    const corrupt = withBody(await batchOf(1, "x", "y"), codec, Buffer.from("\x04not what it should be"));
    expect(await decode([await batchOf(0, "before"), corrupt, await batchOf(3, "after")])).toEqual([
      ["before", "unreadable", "after"],
      4,
    ]);
  });

  it.for(Object.keys(COMPRESSORS))("reads a batch in %s, unless it inflates past 64 MiB", async (name) => {
    const [codec, compress] = COMPRESSORS[name];
    const text = "word ".repeat(40_000);
    const plain = [await batchOf(0, Buffer.alloc(65 * 1024 * 1024)), await batchOf(1, text)];
    const parts = plain.map((batch) => withBody(batch, codec, compress(batch.subarray(AT.records))));
    expect(await decode(parts.slice(0, 1))).toEqual([["unreadable"], 1]);
    expect(await decode(parts.slice(1))).toEqual([[text], 2]);
  });

  it("leaves the rest for the next fetch once 64 MiB have been inflated", async () => {
    const plain = await batchOf(0, Buffer.alloc(33 * 1024 * 1024));
    const batch = withBody(plain, 1, gzipSync(plain.subarray(AT.records), { level: 1 }));
    expect((await decode([batch, batch, batch]))[0].length).toBe(2);
  });

  it("skips what comes before the offset, and leaves a batch that was cut anywhere for the next fetch", async () => {
    const [whole, cut] = [await batchOf(5, "old", "new"), await batchOf(7, "cut")];
    for (let length = 0; length < cut.length; length++) {
      expect(await decode([whole, cut.subarray(0, length)], 6)).toEqual([["new"], 7]);
    }
  });

  it("always gets past a batch, whatever its records' bytes are", async () => {
    const batch = await batchOf(0, "x", "y");
    const property = fc.asyncProperty(fc.uint8Array({ maxLength: 60 }), async (body) => {
      expect((await decode([withBody(batch, 0, body)]))[1]).toBe(2);
    });
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
