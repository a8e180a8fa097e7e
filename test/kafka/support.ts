import { randomBytes } from "node:crypto";
import kafkajs from "kafkajs";
import { pino } from "pino";
import { provisionKafka } from "../../platform/bus/kafka/provision.js";
import { kafkaSettings } from "../../platform/bus/kafka/settings.js";
import { openKafka } from "../../platform/bus/kafka/transport.js";
import { kafkaBrokers } from "../support/servers/index.js";

export const log = pino({ enabled: false });
export const TOPICS = [{ name: "a" }, { name: "b" }];

export function record(text, topic = "a", key = text) {
  return { topic, key, value: Buffer.from(text), headers: {} };
}

export const numbered = (count, from = 0) => Array.from({ length: count }, (_, index) => `record ${from + index}`);

/** Settings with a topic prefix that no other test has. */
export async function ownSettings(env = {}) {
  return kafkaSettings({
    KAFKA_BROKERS: env.KAFKA_BROKERS ?? (await kafkaBrokers()),
    KAFKA_TOPIC_PREFIX: `test-${randomBytes(5).toString("hex")}.`,
    ...env,
  });
}

export async function open({ onTestFinished }, settings, topics = TOPICS) {
  const transport = await openKafka(settings, { topics, log });
  onTestFinished(() => transport.close());
  return transport;
}

export async function provisioned(context, env) {
  const settings = await ownSettings(env);
  await provisionKafka(settings, { topics: TOPICS, log });
  return { settings, transport: await open(context, settings) };
}

/** A subscriber that keeps the text of whatever `before` lets through. */
export async function collect(transport, { before = async (_records) => {}, ...options } = {}) {
  const texts = [];
  const subscription = await transport.subscribe({
    group: "readers",
    topics: ["a", "b"],
    async handle(records) {
      await before(records);
      for (const { value } of records) texts.push(value.toString());
    },
    ...options,
  });
  return { texts, subscription };
}

export async function readAll(transport, topic = "a") {
  const records = [];
  for await (const found of transport.read(topic)) records.push(found);
  return records;
}

/** kafkajs as anyone else would use it. */
export async function outsider({ onTestFinished }, { brokers }) {
  const kafka = new kafkajs.Kafka({ brokers, logLevel: kafkajs.logLevel.NOTHING });
  const admin = kafka.admin();
  await admin.connect();
  onTestFinished(() => admin.disconnect());
  return { kafka, admin };
}
