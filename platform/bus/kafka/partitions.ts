import type { RawCluster } from "./internals.js";

/** A reader's place in one partition. */
export interface Cursor {
  /** With its prefix. */
  topic: string;
  partition: number;
  /** The first offset that has not been handled. Negative until it is known. */
  next: number;
  /** The partition's end, as last seen. */
  end: number;
}

export function groupBy<Key, Item>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** The shape in which the protocol lists partitions. */
export function byTopic<Entry>(
  cursors: readonly Cursor[],
  entry: (cursor: Cursor) => Entry,
): { topic: string; partitions: Entry[] }[] {
  const topics = groupBy(cursors, ({ topic }) => topic);
  return Array.from(topics, ([topic, partitions]) => ({ topic, partitions: partitions.map(entry) }));
}

export function findCursor(cursors: readonly Cursor[], topic: string, partition: number): Cursor {
  return cursors.find((cursor) => cursor.partition === partition && cursor.topic === topic) as Cursor;
}

export function leaderOf(cluster: RawCluster, { topic, partition }: Pick<Cursor, "topic" | "partition">): number {
  return cluster.findTopicPartitionMetadata(topic).find(({ partitionId }) => partitionId === partition)?.leader ?? -1;
}

/** Sets `next` to each partition's oldest offset, or `end` to its newest. */
export async function locate(cluster: RawCluster, cursors: readonly Cursor[], field: "next" | "end"): Promise<void> {
  const wanted = byTopic(cursors, ({ partition }) => ({ partition }));
  const found = await cluster.fetchTopicsOffset(wanted.map((topic) => ({ ...topic, fromBeginning: field === "next" })));
  for (const { topic, partitions } of found) {
    for (const { partition, offset } of partitions) findCursor(cursors, topic, partition)[field] = Number(offset);
  }
}
