import { equal } from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import kafkajs from "kafkajs";
import { Producer } from "../platform/bus/kafka/producer.js";
import { readTopic } from "../platform/bus/kafka/read-topic.js";
import { type KafkaSettings, kafkaSettings } from "../platform/bus/kafka/settings.js";
import { signedRecord } from "../platform/bus/records.js";
import type { BusRecord } from "../platform/bus/transport.js";
import { eventType } from "../schemas/events/envelope.js";
import { AMOUNTS, payment } from "./actions.js";
import {
  type ClusterEnv,
  type Figures,
  keyOf,
  listening,
  provision,
  type Served,
  type Stack,
  serve,
  TYPESCRIPT,
  usageOf,
} from "./stack.js";

const RECORDS_PER_SECOND = 10_000;
const AGENTS = Array.from({ length: 16 }, (_, n) => `agent-${n}`);

/** Signs a proposal as an agent on Kafka does. */
export function proposedRecord(agent: string, data: { id: string }): BusRecord {
  const [topic, source, time] = ["action-proposed" as const, `agent:${agent}`, new Date().toISOString()];
  const event = { specversion: "1.0", id: data.id, source, type: eventType(topic), time, data };
  return signedRecord(keyOf("agent", agent), { topic, key: agent, value: Buffer.from(JSON.stringify(event)) });
}

/** Fills the topic while the readers are suspended, so that the load takes none of their time. */
async function drain(env: ClusterEnv, readers: Served[], count: number, answered: number): Promise<number> {
  const settings = kafkaSettings(env) as KafkaSettings;
  const producer = new Producer(settings, settings.topicPrefix);
  const records = Array.from({ length: count }, (_, n) =>
    proposedRecord(AGENTS[n % AGENTS.length] as string, payment(AMOUNTS.permitted)),
  );
  const admin = new kafkajs.Kafka({ brokers: settings.brokers, logLevel: kafkajs.logLevel.NOTHING }).admin();
  await admin.connect();
  for (const { pid } of readers) process.kill(pid, "SIGSTOP");
  await producer.send(records);
  const began = performance.now();
  for (const { pid } of readers) process.kill(pid, "SIGCONT");
  for (let written = 0; written < answered + count; await sleep(25)) {
    const ends = await admin.fetchTopicOffsets(`${settings.topicPrefix}action-evaluated`);
    written = ends.reduce((sum, { high }) => sum + Number(high), 0);
  }
  const perSecond = (count * 1000) / (performance.now() - began);
  await Promise.all([producer.close(), admin.disconnect()]);
  return perSecond;
}

async function backlogSpeed(
  stack: Stack,
  start: (env: ClusterEnv) => Promise<Served>[],
  isRight: (answer: string) => boolean,
): Promise<{ perSecond: number; leastShare: number }> {
  const env = await provision(stack);
  const readers = await Promise.all(start(env));
  const count = Math.ceil(stack.seconds * RECORDS_PER_SECOND);
  const warmUp = Math.ceil(count / 2);
  await drain(env, readers, warmUp, 0);
  const before = readers.map((reader) => usageOf(reader).cpuS);
  const perSecond = await drain(env, readers, count, warmUp);
  const cpu = readers.map((reader, n) => usageOf(reader).cpuS - (before[n] ?? 0));
  await Promise.all(readers.map((reader) => reader.kill()));
  const answers = new Set<string>();
  for await (const { value } of readTopic(kafkaSettings(env) as KafkaSettings, "action-evaluated")) {
    if (isRight(value.toString())) answers.add(JSON.parse(value.toString()).id);
  }
  equal(answers.size, warmUp + count);
  return { perSecond, leastShare: Math.min(...cpu) / cpu.reduce((sum, each) => sum + each) };
}

function gates(stack: Stack, replicas: number): ReturnType<typeof backlogSpeed> {
  return backlogSpeed(
    stack,
    (env) => Array.from({ length: replicas }, () => serve(stack, env, "gate")),
    (answer) => JSON.parse(answer).data.verdict.outcome === "permit",
  );
}

export async function overKafka(stack: Stack): Promise<Figures> {
  const relay = await backlogSpeed(
    stack,
    (env) => [listening([...TYPESCRIPT, join(import.meta.dirname, "limits/relay.ts")], env, stack.folder)],
    (answer) => JSON.parse(answer).data.action.tool === "send_money",
  );
  return { "relay.kafka.perSecond": relay.perSecond, "bus.kafka.perSecond": (await gates(stack, 1)).perSecond };
}

export async function twoReplicas(stack: Stack): Promise<Figures> {
  const [one, two] = [await gates(stack, 1), await gates(stack, 2)];
  return {
    "Verdicts a second over Kafka, one gate": one.perSecond,
    "Verdicts a second over Kafka, two gates": two.perSecond,
    "The less busy gate's share of their CPU time, %": two.leastShare * 100,
  };
}
