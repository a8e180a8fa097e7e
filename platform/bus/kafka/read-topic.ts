import type { ReceivedRecord } from "../transport.js";
import { fetchFrom, received } from "./fetch.js";
import type { RawCluster } from "./internals.js";
import { Link } from "./link.js";
import { type Cursor, leaderOf, locate } from "./partitions.js";
import type { StoredRecord } from "./record-batches.js";
import type { KafkaSettings } from "./settings.js";

async function* readPartition(
  link: Link,
  cluster: RawCluster,
  cursor: Cursor,
): AsyncGenerator<StoredRecord, undefined> {
  const { end } = cursor;
  while (cursor.next < end) {
    const broker = await link.within(cluster.findBroker({ nodeId: leaderOf(cluster, cursor) }));
    for (const { records, nextOffset } of await fetchFrom(link, broker, [cursor], 500)) {
      yield* records.filter(({ offset }) => offset < end);
      cursor.next = nextOffset;
    }
  }
}

/** Joins no group. Partitions are merged by their records' timestamps. */
export async function* readTopic(settings: KafkaSettings, name: string): AsyncGenerator<ReceivedRecord> {
  const topic = settings.topicPrefix + name;
  const link = new Link(settings);
  try {
    const cluster = await link.cluster([topic]);
    const cursors = cluster
      .findTopicPartitionMetadata(topic)
      .map(({ partitionId }) => ({ topic, partition: partitionId, next: 0, end: 0 }));
    await link.within(locate(cluster, cursors, "next"));
    await link.within(locate(cluster, cursors, "end"));
    const heads: { cursor: Cursor; rest: AsyncGenerator<StoredRecord, undefined>; record: StoredRecord }[] = [];
    const advance = async (cursor: Cursor, rest: AsyncGenerator<StoredRecord, undefined>): Promise<void> => {
      const { value: record } = await rest.next();
      if (record) heads.push({ cursor, rest, record });
      heads.sort((a, b) => a.record.timestampMs - b.record.timestampMs);
    };
    for (const cursor of cursors) await advance(cursor, readPartition(link, cluster, cursor));
    for (let head = heads.shift(); head; head = heads.shift()) {
      yield received(head.cursor, name, head.record);
      await advance(head.cursor, head.rest);
    }
  } finally {
    link.close();
  }
}
