import { UserError } from "../../../schemas/user-error.js";
import { errorType, Link } from "./link.js";
import type { KafkaAccess } from "./settings.js";

export interface TopicSpec {
  /** Without the prefix. */
  name: string;
  jsonSchema?: object;
}

export function nameSome(names: readonly string[]): string {
  return names.length > 3 ? `${names.slice(0, 3).join(", ")} and ${names.length - 3} more` : names.join(", ");
}

function explain({ brokers, ssl, sasl }: KafkaAccess, error: Error): UserError {
  const kafka = `Kafka at ${brokers.join(",")}`;
  const reason = error.message.replace(/^Connection error: /, "").trim() || "connection refused";
  if (/SASL/.test(reason + errorType(error))) {
    return new UserError(
      `${kafka} refused the sign-in (${reason}): check KAFKA_SASL_MECHANISM, KAFKA_SASL_USERNAME and KAFKA_SASL_PASSWORD.`,
    );
  }
  if (ssl && /certificate/i.test(reason)) {
    return new UserError(
      `${kafka} failed the TLS handshake (${reason}): check KAFKA_TLS_CA_FILE and the other TLS files.`,
    );
  }
  if (/ECONNREFUSED|connection refused|ENOTFOUND|EAI_AGAIN|UNREACH|Connection timeout/.test(reason)) {
    return new UserError(`${kafka} can't be reached (${reason}): start it, or correct KAFKA_BROKERS.`);
  }
  const now = `now ${ssl ? "with" : "without"} TLS and ${sasl ? "with" : "without"} SASL`;
  return new UserError(
    `${kafka} gave no usable answer (${reason}): check that KAFKA_TLS and KAFKA_SASL_MECHANISM suit its listener (${now}).`,
  );
}

/** Lends a link for some work at start-up, when a fault is most likely in the settings. */
export async function withLink<Result>(access: KafkaAccess, use: (link: Link) => Promise<Result>): Promise<Result> {
  const link = new Link(access);
  try {
    return await use(link);
  } catch (error) {
    throw error instanceof UserError ? error : explain(access, error as Error);
  } finally {
    link.close();
  }
}

export interface TopicState {
  topic: string;
  /** Kafka doesn't tell a principal whether a topic that it may not use exists. */
  state: "ready" | "leaderless" | "missing" | "forbidden";
  replicas?: number;
}

const STATES: Record<string, TopicState["state"]> = {
  UNKNOWN_TOPIC_OR_PARTITION: "missing",
  TOPIC_AUTHORIZATION_FAILED: "forbidden",
  LEADER_NOT_AVAILABLE: "leaderless",
  REPLICA_NOT_AVAILABLE: "leaderless",
};

/** One request a topic, since kafkajs fails a request for many without saying which was at fault. */
export async function inspectTopics(link: Link, topics: readonly string[]): Promise<TopicState[]> {
  const cluster = await link.cluster([]);
  const broker = await link.within(cluster.brokerPool.findConnectedBroker());
  const states = topics.map(async (topic): Promise<TopicState> => {
    try {
      const partitions = (await broker.metadata([topic])).topicMetadata.flatMap((found) => found.partitionMetadata);
      return { topic, state: "ready", replicas: Math.min(...partitions.map(({ replicas }) => replicas.length)) };
    } catch (error) {
      const state = STATES[errorType(error) ?? ""];
      if (!state) throw error;
      return { topic, state };
    }
  });
  return link.within(Promise.all(states));
}

export function topicsThatAre(state: TopicState["state"], states: TopicState[]): string[] {
  return states.filter((found) => found.state === state).map(({ topic }) => topic);
}

export function forbidden(topics: string[]): UserError {
  return new UserError(
    `Kafka denies this principal ${nameSome(topics)}: grant the ACLs that \`escbus provision --print\` lists.`,
  );
}
