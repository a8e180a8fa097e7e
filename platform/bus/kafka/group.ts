import kafkajs, { type TopicOffsets } from "kafkajs";
import type { RawBroker, RawCluster } from "./internals.js";
import type { Link } from "./link.js";
import { byTopic, type Cursor, findCursor } from "./partitions.js";

const { MemberAssignment, MemberMetadata } = kafkajs.AssignerProtocol;

/** How long the others wait for a killed replica's partitions. Brokers refuse less than 6 s by default. */
const SESSION_MS = 8_000;
const REBALANCE_MS = 10_000;
const JOIN_LIMIT_MS = REBALANCE_MS + 3_000;
const PARTITION_CHECK_MS = 60_000;
const NO_DATA = Buffer.alloc(0);

/** It outlives a generation: a member that comes back under its id is not waited for as if it had died. */
export interface Identity {
  groupId: string;
  memberId: string;
}

/** A member's part in one generation of its consumer group. Any method's rejection ends it. */
export interface Generation {
  cursors: Cursor[];
  heartbeat(): Promise<void>;
  /** Stores each cursor's `next`, where it has moved. */
  commit(): Promise<void>;
  leave(): Promise<void>;
}

function partitionsOf(cluster: RawCluster, topic: string): number[] {
  return cluster.findTopicPartitionMetadata(topic).map(({ partitionId }) => partitionId);
}

/** Round robin among those who asked for each topic, which during an upgrade is not everyone. */
async function assign(cluster: RawCluster, members: { memberId: string; memberMetadata: Buffer }[]): Promise<object[]> {
  const shares = members.map(({ memberId, memberMetadata }) => ({
    memberId,
    topics: MemberMetadata.decode(memberMetadata)?.topics ?? [],
    assignment: {} as Record<string, number[]>,
  }));
  const topics = [...new Set(shares.flatMap((share) => share.topics))];
  await cluster.addMultipleTargetTopics(topics);
  let turn = 0;
  for (const topic of topics) {
    const takers = shares.filter((share) => share.topics.includes(topic));
    for (const partition of partitionsOf(cluster, topic)) {
      const { assignment } = takers[turn++ % takers.length] as (typeof shares)[number];
      assignment[topic] = [...(assignment[topic] ?? []), partition];
    }
  }
  return shares.map(({ memberId, assignment }) => ({
    memberId,
    memberAssignment: MemberAssignment.encode({ version: 0, assignment, userData: NO_DATA }),
  }));
}

async function findCoordinator(cluster: RawCluster, groupId: string): Promise<RawBroker> {
  // kafkajs's own search swallows the reason for a failure, such as a missing ACL.
  const anyBroker = await cluster.brokerPool.findConnectedBroker();
  const { coordinator } = await anyBroker.findGroupCoordinator({ groupId, coordinatorType: 0 });
  return cluster.findBroker(coordinator);
}

async function loadOffsets(coordinator: RawBroker, groupId: string, cursors: Cursor[]): Promise<void> {
  if (cursors.length === 0) return;
  const topics = byTopic(cursors, ({ partition }) => ({ partition })) as TopicOffsets[];
  for (const { topic, partitions } of (await coordinator.offsetFetch({ groupId, topics })).responses) {
    for (const { partition, offset } of partitions) findCursor(cursors, topic, partition).next = Number(offset);
  }
}

export async function joinGroup(link: Link, identity: Identity, topics: string[]): Promise<Generation> {
  const cluster = await link.cluster(topics);
  const coordinator = await link.within(findCoordinator(cluster, identity.groupId));
  const metadata = MemberMetadata.encode({ version: 0, topics, userData: NO_DATA });
  const joining = coordinator.joinGroup({
    ...identity,
    sessionTimeout: SESSION_MS,
    rebalanceTimeout: REBALANCE_MS,
    groupProtocols: [{ name: "roundrobin", metadata }],
  });
  const { generationId, memberId, leaderId, members } = await link.within(joining, JOIN_LIMIT_MS);
  identity.memberId = memberId;
  const leads = leaderId === memberId;
  const groupAssignment = leads ? await link.within(assign(cluster, members)) : [];
  const syncing = coordinator.syncGroup({ ...identity, generationId, groupAssignment });
  const { memberAssignment } = await link.within(syncing, JOIN_LIMIT_MS);
  const cursors = Object.entries(MemberAssignment.decode(memberAssignment)?.assignment ?? {}).flatMap(
    ([topic, partitions]) => partitions.map((partition) => ({ topic, partition, next: -1, end: 0 })),
  );
  await link.within(loadOffsets(coordinator, identity.groupId, cursors));

  const member = { ...identity, groupGenerationId: generationId };
  const committed = new Map(cursors.map((cursor) => [cursor, cursor.next]));
  const countPartitions = (): number => topics.flatMap((topic) => partitionsOf(cluster, topic)).length;
  const partitionCount = countPartitions();
  let checkedAt = performance.now();
  return {
    cursors,
    async heartbeat() {
      await link.within(coordinator.heartbeat(member));
      if (!leads || performance.now() - checkedAt < PARTITION_CHECK_MS) return;
      checkedAt = performance.now();
      await link.within(cluster.refreshMetadata());
      // When the leader joins again, everyone does.
      if (countPartitions() !== partitionCount) throw new Error("A topic has gained partitions");
    },
    async commit() {
      const moved = cursors.filter((cursor) => cursor.next >= 0 && cursor.next !== committed.get(cursor));
      if (moved.length === 0) return;
      const offsets = moved.map((cursor) => [cursor, cursor.next] as const);
      const topics = byTopic(moved, ({ partition, next }) => ({ partition, offset: String(next) }));
      await link.within(coordinator.offsetCommit({ ...member, topics }));
      for (const [cursor, offset] of offsets) committed.set(cursor, offset);
    },
    async leave() {
      await link.within(coordinator.leaveGroup(identity));
    },
  };
}
