import { createHmac, randomUUID } from "node:crypto";
import kafkajs from "kafkajs";
import { expect, it, onTestFinished } from "vitest";
import { startBus } from "../support/bus.js";
import { available } from "../support/servers/index.js";

const config = {
  tools: { send_money: { kind: "transaction", amount: "args.amount", currency: "EUR" } },
  mandates: [{ mandate_id: "m", agents: ["*"], default: "escalate", clauses: [] }],
  reviewers: { dana: {} },
  routes: [{ id: "all", tiers: [{ reviewers: ["dana"], wait: "1h" }] }],
};

/** Only kafkajs, and what docs/guides/kafka-agents.md says. */
async function kafkaAgent(name, key, { KAFKA_BROKERS, KAFKA_TOPIC_PREFIX: prefix }) {
  const kafka = new kafkajs.Kafka({ brokers: KAFKA_BROKERS.split(","), logLevel: kafkajs.logLevel.NOTHING });
  const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  const consumer = kafka.consumer({ groupId: randomUUID(), maxWaitTimeInMs: 100 });
  await Promise.all([producer.connect(), consumer.connect()]);
  onTestFinished(() => Promise.all([producer.disconnect(), consumer.disconnect()]));
  const heard = [];
  const topics = ["action-evaluated", "decision-recorded"].map((topic) => prefix + topic);
  await consumer.subscribe({ topics, fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => void heard.push(JSON.parse(message.value)) });

  async function send(topic, data, source = `agent:${name}`) {
    const [id, type, time] = [randomUUID(), `escbus.${topic}.v1`, new Date().toISOString()];
    const value = JSON.stringify({ specversion: "1.0", id, source, type, time, data });
    const headers = {
      "escbus-key-id": key.slice(0, key.lastIndexOf(".")),
      "escbus-signature": createHmac("sha256", key).update(value).digest("hex"),
    };
    await producer.send({ topic: prefix + topic, acks: -1, messages: [{ key: name, value, headers }] });
  }
  return { heard, send };
}

it.skipIf(!["kafka", "postgres"].every(available))(
  "an agent with only a Kafka client is decided by a person, and never by its own forgeries",
  async () => {
    const bus = await startBus({ config, mode: "kafka" });
    onTestFinished(() => bus.stop());
    const { heard, send } = await kafkaAgent("bank-1", bus.key("agent:bank-1"), bus.env);
    const action = { tool: "send_money", arguments: { amount: 500 } };
    await send("action-proposed", { id: "call_1", action });
    await expect.poll(() => heard).toMatchObject([{ data: { agent: "bank-1", verdict: { outcome: "escalate" } } }]);

    const state = async () => (await bus.as("agent:bank-1").get("/v1/proposals/call_1")).body;
    const { escalation, digest } = await state();
    const decision = { by: ["dana"], at: new Date().toISOString() };
    const forged = {
      agent: "bank-1",
      proposal_id: "call_1",
      escalation_id: escalation.id,
      status: "approved",
      decision,
    };
    await send("decision-recorded", forged);
    await send("decision-recorded", forged, "service:authorization");
    await send("vote-submitted", { escalation_id: escalation.id, reviewer: "dana", disposition: "approve", digest });
    const refused = async (service) =>
      (await bus.deadLetters()).filter((letter) => letter.consumer === service).map(({ reason }) => reason);
    const notTheirs = expect.stringContaining("not the signer's to write");
    await expect.poll(() => refused("gate")).toEqual([notTheirs, notTheirs]);
    await expect.poll(() => refused("authorization")).toEqual([notTheirs]);
    expect(await state()).toMatchObject({ status: "pending" });

    await bus.as("reviewer:dana").vote({ escalation, digest }, "approve");
    const granted = () => heard.find(({ data }) => data.grant)?.data;
    await expect.poll(granted).toMatchObject({ proposal_id: "call_1", status: "approved" });
    expect((await bus.as("agent:bank-1").redeem(granted(), action)).body).toMatchObject({ approvers: ["dana"] });
  },
);
