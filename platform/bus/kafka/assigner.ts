import kafkajs, { type Assignment, type PartitionAssigner } from "kafkajs";

const { MemberAssignment, MemberMetadata } = kafkajs.AssignerProtocol;
const NO_USER_DATA = { version: 0, userData: Buffer.alloc(0) };

/**
 * Deals out each topic's partitions among the members that asked for it. kafkajs's own assigner assumes that all ask for
 * the same topics, which is untrue during an upgrade. Replicas can share a group only while the name stays the same.
 */
export const roundRobin: PartitionAssigner = ({ cluster }) => ({
  name: "roundrobin",
  version: 0,
  protocol: ({ topics }) => ({ name: "roundrobin", metadata: MemberMetadata.encode({ ...NO_USER_DATA, topics }) }),
  async assign({ members }) {
    const shares = members.map(({ memberId, memberMetadata }) => ({
      memberId,
      topics: MemberMetadata.decode(memberMetadata)?.topics ?? [],
      assignment: {} as Assignment,
    }));
    const topics = [...new Set(shares.flatMap((share) => share.topics))];
    await cluster.addMultipleTargetTopics(topics);
    let turn = 0;
    for (const topic of topics) {
      const readers = shares.filter((share) => share.topics.includes(topic));
      for (const { partitionId } of cluster.findTopicPartitionMetadata(topic)) {
        const { assignment } = readers[turn++ % readers.length] as (typeof shares)[number];
        assignment[topic] = [...(assignment[topic] ?? []), partitionId];
      }
    }
    return shares.map(({ memberId, assignment }) => ({
      memberId,
      memberAssignment: MemberAssignment.encode({ ...NO_USER_DATA, assignment }),
    }));
  },
});
