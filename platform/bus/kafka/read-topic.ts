import pRetry from "p-retry";
import type { ReceivedRecord } from "../transport.js";
import { fetchFrom, received } from "./fetch.js";
import type { RawCluster } from "./internals.js";
import { Link } from "./link.js";
import { type Cursor, leaderOf, locate } from "./partitions.js";
import type { StoredRecord } from "./record-batches.js";
import type { KafkaSettings } from "./settings.js";

/** Long enough for a partition to get a new leader. */
const PATIENCE = { retries: 60, minTimeout: 50, maxTimeout: 500, maxRetryTime: 15_000 };
const FETCH_WAIT_MS = 500;

type Attempt = <Result>(step: (link: Link, cluster: RawCluster) => Promise<Result>) => Promise<Result>;
type PartitionRecords = AsyncGenerator<StoredRecord, undefined>;

async function* readPartition(attempt: Attempt, cursor: Cursor): PartitionRecords {
  const { end } = cursor;
  while (cursor.next < end) {
    const fetched = await attempt(async (link, cluster) => {
      if (cursor.next < 0) await link.within(locate(cluster, [cursor], "next"));
      const broker = await link.within(cluster.findBroker({ nodeId: leaderOf(cluster, cursor) }));
      return fetchFrom(link, broker, [cursor], FETCH_WAIT_MS);
    });
    for (const { records, nextOffset } of fetched) {
      yield* records.filter(({ offset }) => offset < end);
      cursor.next = nextOffset;
    }
  }
}

/** Joins no group. Partitions are merged by their records' timestamps. */
export async function* readTopic(settings: KafkaSettings, name: string): AsyncGenerator<ReceivedRecord> {
  const topic = settings.topicPrefix + name;
  let link = new Link(settings);
  let cluster: RawCluster | undefined;
  const attempt: Attempt = (step) =>
    pRetry(
      async () => {
        cluster ??= await link.cluster([topic]);
        return step(link, cluster);
      },
      {
        ...PATIENCE,
        onFailedAttempt() {
          link.close();
          link = new Link(settings);
          cluster = undefined;
        },
      },
    );

  const heads: { cursor: Cursor; rest: PartitionRecords; record: StoredRecord }[] = [];
  async function advance(cursor: Cursor, rest: PartitionRecords): Promise<void> {
    const { value: record } = await rest.next();
    if (record) heads.push({ cursor, rest, record });
    heads.sort((a, b) => a.record.timestampMs - b.record.timestampMs);
  }

  try {
    const cursors = await attempt(async (link, cluster) => {
      const partitions = cluster.findTopicPartitionMetadata(topic);
      const cursors = partitions.map(({ partitionId }) => ({ topic, partition: partitionId, next: 0, end: 0 }));
      for (const field of ["next", "end"] as const) await link.within(locate(cluster, cursors, field));
      return cursors;
    });
    for (const cursor of cursors) await advance(cursor, readPartition(attempt, cursor));
    for (let head = heads.shift(); head; head = heads.shift()) {
      yield received(head.cursor, name, head.record);
      await advance(head.cursor, head.rest);
    }
  } finally {
    link.close();
  }
}
