import type { Cluster, KafkaMessage } from "kafkajs";
import pRetry from "p-retry";
import type { ReceivedRecord } from "../transport.js";
import { Link } from "./link.js";
import { toRecord } from "./record-queue.js";
import type { KafkaSettings } from "./settings.js";

/** The retries last long enough for a partition to get a new leader. */
const RETRIES = { retries: 60, minTimeout: 50, maxTimeout: 500, maxRetryTime: 15_000 };
const FETCH = { maxWaitTime: 500, isolationLevel: 0 };

interface Cursor {
  partition: number;
  next: number;
  end: number;
  messages: KafkaMessage[];
}

async function offsetsOf(cluster: Cluster, topic: string, fromBeginning: boolean): Promise<Map<number, number>> {
  const partitions = cluster.findTopicPartitionMetadata(topic).map(({ partitionId }) => ({ partition: partitionId }));
  const [found] = await cluster.fetchTopicsOffset([{ topic, partitions, fromBeginning }]);
  return new Map(found?.partitions.map(({ partition, offset }) => [partition, Number(offset)]));
}

async function fetchMore(cluster: Cluster, topic: string, cursor: Cursor): Promise<void> {
  const { partition, end } = cursor;
  // Retention may delete records during the reading.
  const next = Math.max(cursor.next, (await offsetsOf(cluster, topic, true)).get(partition) ?? 0);
  const [nodeId = ""] = Object.keys(cluster.findLeaderForPartitions(topic, [partition]));
  const topics = [{ topic, partitions: [{ partition, fetchOffset: String(next), maxBytes: 1024 * 1024 }] }];
  const { responses } = await (await cluster.findBroker({ nodeId })).fetch({ ...FETCH, topics });
  const fetched: (KafkaMessage & { isControlRecord: boolean })[] = responses[0].partitions[0].messages;
  cursor.messages = fetched.filter(
    ({ offset, isControlRecord }) => !isControlRecord && +offset >= next && +offset < end,
  );
  cursor.next = Math.max(next, Number(fetched.at(-1)?.offset ?? -1) + 1);
}

/** Merges the partitions by their records' timestamps. It joins no group, so it needs no right to one. */
export async function* readTopic(settings: KafkaSettings, name: string): AsyncGenerator<ReceivedRecord> {
  const topic = settings.topicPrefix + name;
  let link = new Link(settings);
  let cluster: Cluster | undefined;
  function reconnect(): void {
    link.close();
    link = new Link(settings);
    cluster = undefined;
  }
  function ask<Result>(request: (cluster: Cluster) => Promise<Result>): Promise<Result> {
    const attempt = async (): Promise<Result> => {
      cluster ??= await link.cluster([topic]);
      return link.within(request(cluster));
    };
    return pRetry(attempt, { ...RETRIES, onFailedAttempt: reconnect });
  }

  try {
    const ends = await ask((cluster) => offsetsOf(cluster, topic, false));
    const cursors = Array.from(ends, ([partition, end]): Cursor => ({ partition, next: 0, end, messages: [] }));
    const time = ({ messages }: Cursor): number => Number(messages[0]?.timestamp ?? Number.MAX_VALUE);
    for (;;) {
      for (const cursor of cursors) {
        while (!cursor.messages[0] && cursor.next < cursor.end)
          await ask((cluster) => fetchMore(cluster, topic, cursor));
      }
      const oldest = cursors.reduce((a, b) => (time(b) < time(a) ? b : a));
      const message = oldest.messages.shift();
      if (!message) return;
      yield toRecord(name, oldest.partition, message);
    }
  } finally {
    link.close();
  }
}
