import kafkajs from "kafkajs";
import type { BusRecord } from "../transport.js";
import { crc32c, Encoder, produceResponse, type RawCluster } from "./internals.js";
import { groupBy, leaderOf } from "./partitions.js";
import { AT } from "./record-batches.js";

const ALL_REPLICAS = -1;
const ACK_LIMIT_MS = 5_000;
const RECORD_OVERHEAD_BYTES = 32;
const HEADER_OVERHEAD_BYTES = 10;

/** The Java client's, so that a key's partition is the same from both. */
const choosePartition = kafkajs.Partitioners.DefaultPartitioner();

/** No less than the record takes in a batch. */
export function sizeOf({ key, value, headers }: BusRecord): number {
  let bytes = RECORD_OVERHEAD_BYTES + value.length + Buffer.byteLength(key ?? "");
  for (const name in headers) bytes += HEADER_OVERHEAD_BYTES + Buffer.byteLength(name + headers[name]);
  return bytes;
}

/** Into one buffer. kafkajs allocates several for each record, which was most of what publishing cost. */
function encodeBatch(records: BusRecord[], time: Date): Buffer {
  const batch = Buffer.allocUnsafe(records.reduce((bytes, record) => bytes + sizeOf(record), AT.records));
  let at = AT.records;
  function putNumber(value: number): void {
    let rest = (value << 1) ^ (value >> 31);
    for (; rest > 0x7f; rest >>>= 7) batch[at++] = (rest & 0x7f) | 0x80;
    batch[at++] = rest;
  }
  function putText(text: string | null): void {
    putNumber(text === null ? -1 : Buffer.byteLength(text));
    if (text) at += batch.write(text, at);
  }
  for (const [index, { key, value, headers }] of records.entries()) {
    // A record begins with its length, which takes up to five bytes. It is written past those, and moved back.
    const start = at;
    at += 5;
    putNumber(0); // attributes
    putNumber(0); // timestamp delta
    putNumber(index);
    putText(key);
    putNumber(value.length);
    at += value.copy(batch, at);
    const entries = Object.entries(headers);
    putNumber(entries.length);
    for (const [name, text] of entries) {
      putText(name);
      putText(text);
    }
    const end = at;
    at = start;
    putNumber(end - start - 5);
    batch.copyWithin(at, start + 5, end);
    at += end - start - 5;
  }
  const now = BigInt(time.getTime());
  batch.fill(0, 0, AT.producer).fill(0xff, AT.producer, AT.count); // -1: neither idempotent nor in a transaction
  batch.writeInt32BE(at - AT.length - 4, AT.length);
  batch[AT.magic] = 2;
  batch.writeInt32BE(records.length - 1, AT.lastOffsetDelta);
  batch.writeBigInt64BE(now, AT.timestamp);
  batch.writeBigInt64BE(now, AT.lastTimestamp);
  batch.writeInt32BE(records.length, AT.count);
  batch.writeUInt32BE(crc32c(batch.subarray(AT.attributes, at)), AT.crc);
  return batch.subarray(0, at);
}

/** One request to each leader, and no retry. Resolves once every replica in sync has every record. */
export async function produce(
  cluster: RawCluster,
  topicPrefix: string,
  records: BusRecord[],
  time: Date,
): Promise<void> {
  const topics = groupBy(records, ({ topic }) => topicPrefix + topic);
  await cluster.addMultipleTargetTopics([...topics.keys()]);
  await cluster.refreshMetadataIfNecessary();
  const batches = [...topics].flatMap(([topic, ofTopic]) => {
    const partitionMetadata = cluster.findTopicPartitionMetadata(topic);
    const partitions = groupBy(ofTopic, (message) => choosePartition({ topic, partitionMetadata, message }));
    return Array.from(partitions, ([partition, records]) => ({ topic, partition, bytes: encodeBatch(records, time) }));
  });
  const requests = Array.from(
    groupBy(batches, (batch) => leaderOf(cluster, batch)),
    async ([nodeId, share]) => {
      const ofTopics = groupBy(share, ({ topic }) => topic);
      const body = new Encoder(share.reduce((size, { bytes, topic }) => size + bytes.length + topic.length + 16, 16));
      body.writeString(null).writeInt16(ALL_REPLICAS).writeInt32(ACK_LIMIT_MS).writeInt32(ofTopics.size);
      for (const [topic, partitions] of ofTopics) {
        body.writeString(topic).writeInt32(partitions.length);
        for (const { partition, bytes } of partitions) body.writeInt32(partition).writeBytes(bytes);
      }
      const request = { apiKey: 0, apiVersion: 7, apiName: "Produce", encode: () => body };
      await (await cluster.findBroker({ nodeId })).connectionPool.send({ request, response: produceResponse });
    },
  );
  await Promise.all(requests);
}
