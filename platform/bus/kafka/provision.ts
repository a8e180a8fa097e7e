import kafkajs, { type Admin } from "kafkajs";
import pRetry from "p-retry";
import type { Logger } from "pino";
import { UserError } from "../../../schemas/user-error.js";
import { errorType, type Link } from "./link.js";
import { MAX_BATCH_BYTES } from "./producer.js";
import { provisionSchemas } from "./provision-schemas.js";
import { subjectsOf } from "./registry.js";
import { DEFAULT_PARTITIONS, DEFAULT_TOPIC_PREFIX, type KafkaSettings } from "./settings.js";
import {
  forbidden,
  inspectTopics,
  nameSome,
  type TopicSpec,
  type TopicState,
  topicsThatAre,
  withLink,
} from "./topics.js";

const DEFAULT_REPLICATION = 3;
const CREATE_LIMIT_MS = 30_000;

function topicConfig(replication: number): Record<string, string> {
  return {
    "max.message.bytes": String(MAX_BATCH_BYTES),
    "min.insync.replicas": replication >= 3 ? "2" : "1",
    "cleanup.policy": "delete",
  };
}

async function createTopics(link: Link, admin: Admin, settings: KafkaSettings, names: string[]): Promise<string> {
  const { brokers } = await link.within(admin.describeCluster());
  const { partitions, replication = Math.min(DEFAULT_REPLICATION, brokers.length) } = settings;
  const configEntries = Object.entries(topicConfig(replication)).map(([name, value]) => ({ name, value }));
  const topics = names.map((topic) => ({
    topic,
    numPartitions: partitions,
    replicationFactor: replication,
    configEntries,
  }));
  // Its own wait for leaders fails when KRaft's metadata is a moment behind.
  const creating = admin.createTopics({ topics, waitForLeaders: false, timeout: CREATE_LIMIT_MS });
  await link.within(creating, CREATE_LIMIT_MS + 1_000).catch((error: Error & { errors?: Error[] }) => {
    const refusal = error.errors?.find((inner) => errorType(inner) !== "TOPIC_ALREADY_EXISTS");
    if (!refusal) throw error;
    const remedy =
      errorType(refusal) === "INVALID_REPLICATION_FACTOR"
        ? `set KAFKA_REPLICATION to at most ${brokers.length}`
        : "have your Kafka team make what `escbus provision --print` lists";
    throw new UserError(`Kafka refused to create ${nameSome(names)} (${errorType(refusal)}): ${remedy}.`);
  });
  return `Created ${names.length} topics (partitions: ${partitions}, replication: ${replication}).`;
}

/** Each broker learns of a new topic in its own time, so each seed is asked. */
async function awaitLeaders(settings: KafkaSettings, names: string[]): Promise<void> {
  async function check(broker: string): Promise<void> {
    const access = { ...settings, brokers: [broker] };
    // A seed that is down will have caught up before it serves anyone.
    const states = await withLink(access, (link) => inspectTopics(link, names)).catch(() => []);
    const late = states.filter(({ state }) => state !== "ready").map(({ topic }) => topic);
    if (late.length > 0) throw new UserError(`${nameSome(late)} got no leader: check the brokers, and run this again.`);
  }
  const retries = { retries: CREATE_LIMIT_MS / 100, factor: 1, minTimeout: 100 };
  await Promise.all(settings.brokers.map((broker) => pRetry(() => check(broker), retries)));
}

/** Refuses topics that would lose events or refuse them, and returns warnings about those that might. */
async function checkTopics(link: Link, admin: Admin, states: TopicState[]): Promise<string[]> {
  const resources = states.map(({ topic }) => ({ type: kafkajs.ConfigResourceTypes.TOPIC, name: topic }));
  const described = await link.within(admin.describeConfigs({ resources, includeSynonyms: false })).catch((error) => {
    if (errorType(error) !== "TOPIC_AUTHORIZATION_FAILED") throw error;
  });
  if (!described) {
    return [
      `Without DescribeConfigs the topics can't be checked: each needs max.message.bytes=${MAX_BATCH_BYTES} or more.`,
    ];
  }
  const where = (test: (value: (name: string) => string, replicas: number) => boolean): string =>
    nameSome(
      described.resources
        .filter(({ resourceName, configEntries }) =>
          test(
            (name) => configEntries.find(({ configName }) => configName === name)?.configValue ?? "",
            states.find(({ topic }) => topic === resourceName)?.replicas ?? 1,
          ),
        )
        .map(({ resourceName }) => resourceName)
        .sort(),
    );
  const small = where((value) => Number(value("max.message.bytes")) < MAX_BATCH_BYTES);
  if (small)
    throw new UserError(`The largest events would not fit ${small}: set max.message.bytes to ${MAX_BATCH_BYTES}.`);
  const compacted = where((value) => value("cleanup.policy").includes("compact"));
  if (compacted) throw new UserError(`Compaction would drop events from ${compacted}: set cleanup.policy to delete.`);
  const unsafe = where((value, replicas) => replicas > 1 && Number(value("min.insync.replicas")) < 2);
  const unclean = where((value) => value("unclean.leader.election.enable") === "true");
  return [
    unsafe && `Losing one broker can lose events in ${unsafe}: use three replicas and min.insync.replicas=2.`,
    unclean && `A stale replica can take over ${unclean}: set unclean.leader.election.enable to false.`,
  ].filter(Boolean);
}

/** It is safe to repeat. It changes no topic that exists, and needs the right to create only those that don't. */
export async function provisionKafka(
  settings: KafkaSettings,
  { topics, log }: { topics: readonly TopicSpec[]; log: Logger },
): Promise<string[]> {
  const names = topics.map(({ name }) => settings.topicPrefix + name);
  const report = await withLink(settings, async (link) => {
    const states = await inspectTopics(link, names);
    const denied = topicsThatAre("forbidden", states);
    if (denied.length > 0) throw forbidden(denied);
    const admin = link.kafka.admin();
    await link.within(admin.connect());
    const lines: string[] = [];
    const existing = states.filter(({ state }) => state !== "missing");
    if (existing.length > 0) {
      const warnings = await checkTopics(link, admin, existing);
      lines.push(`Found ${existing.length} topics already there.`, ...warnings.map((warning) => `Warning: ${warning}`));
    }
    const missing = topicsThatAre("missing", states);
    if (missing.length > 0) {
      lines.push(await createTopics(link, admin, settings, missing));
      await awaitLeaders(settings, missing);
    }
    return lines;
  });
  if (!settings.registry) return report;
  return [...report, await provisionSchemas(settings.registry, subjectsOf(settings.topicPrefix, topics), log)];
}

export interface Principal {
  name: string;
  writes: string[];
  reads: string[];
  group?: string;
}

export interface ProvisionPlan {
  topics: { name: string; partitions: number; replication: number; config: Record<string, string>; subject?: string }[];
  /** All are ALLOW, on literal names. Read and Write each imply Describe. */
  acls: { principal: string; operation: "Read" | "Write"; resource: "topic" | "group"; name: string }[];
}

/** Lists what a Kafka team must make, without asking any server. */
export function describeProvision(
  settings: KafkaSettings | undefined,
  topics: readonly TopicSpec[],
  principals: readonly Principal[],
): ProvisionPlan {
  const { topicPrefix = DEFAULT_TOPIC_PREFIX, partitions = DEFAULT_PARTITIONS } = settings ?? {};
  const replication = settings?.replication ?? DEFAULT_REPLICATION;
  const subjects = subjectsOf(topicPrefix, topics);
  return {
    topics: topics.map(({ name }) => ({
      name: topicPrefix + name,
      partitions,
      replication,
      config: topicConfig(replication),
      subject: subjects.find(({ topic }) => topic === name)?.subject,
    })),
    acls: principals.flatMap(({ name: principal, writes, reads, group }) => {
      const allow = (
        operation: "Read" | "Write",
        resource: "topic" | "group",
        names: string[],
      ): ProvisionPlan["acls"] =>
        [...new Set(names)].map((name) => ({ principal, operation, resource, name: topicPrefix + name }));
      return [
        ...allow("Write", "topic", writes),
        ...allow("Read", "topic", reads),
        ...allow("Read", "group", group ? [group] : []),
      ];
    }),
  };
}
