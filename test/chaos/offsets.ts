import kafkajs from "kafkajs";
import pRetry from "p-retry";
import type { ServiceName } from "../../schemas/roles.js";
import type { Fleet } from "./fleet.js";
import type { Servers } from "./servers.js";

/** Makes stopped services read from the start, by deleting their groups. Kafka refuses until a group has no members. */
export async function rewindGroups(servers: Servers, fleet: Fleet, services: readonly ServiceName[]): Promise<void> {
  const brokers = servers.kafka.brokers.split(",");
  async function deleteGroups(): Promise<void> {
    const admin = new kafkajs.Kafka({ brokers, logLevel: kafkajs.logLevel.NOTHING, retry: { retries: 1 } }).admin();
    try {
      await admin.connect();
      const existing = (await admin.listGroups()).groups.map(({ groupId }) => groupId);
      const groups = services.map((name) => fleet.topicPrefix + name).filter((group) => existing.includes(group));
      if (groups.length > 0) await admin.deleteGroups(groups);
    } finally {
      await admin.disconnect();
    }
  }
  await pRetry(deleteGroups, { retries: 120, minTimeout: 100, maxTimeout: 500 });
}
