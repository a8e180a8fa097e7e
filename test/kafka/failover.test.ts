import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { provisionKafka } from "../../platform/bus/kafka/provision.js";
import { available, startKafka } from "../support/servers/index.js";
import type { KafkaCluster } from "../support/servers/kafka.js";
import { collect, log, numbered, outsider, ownSettings, provisioned, readAll, record } from "./support.js";

describe.skipIf(!available("own-kafka"))("three brokers", () => {
  let cluster: KafkaCluster;
  beforeAll(async () => {
    cluster = await startKafka({ nodes: 3 });
  });
  afterAll(() => cluster.stop());

  it("get a warning for a team's topic that one broker's loss could cut short", async (context) => {
    const settings = await ownSettings({ KAFKA_BROKERS: cluster.brokers });
    const { admin } = await outsider(context, settings);
    await expect.poll(async () => (await admin.describeCluster()).brokers.length).toBe(3);
    const provision = (changes, name) => provisionKafka({ ...settings, ...changes }, { topics: [{ name }], log });
    expect(await provision({}, "safe")).toEqual(["Created 1 topics (partitions: 3, replication: 3)."]);
    expect(await provision({}, "safe")).toEqual(["Found 1 topics already there."]);
    await provision({ replication: 2 }, "unsafe");
    expect((await provision({}, "unsafe"))[1]).toBe(
      `Warning: Losing one broker can lose events in ${settings.topicPrefix}unsafe: use three replicas and min.insync.replicas=2.`,
    );
  });

  // kafkajs's own retry loses records when a partition moves to a broker that has already answered.
  it("lose no acknowledged record while one hands over its partitions and another is killed", async (context) => {
    const { settings, transport } = await provisioned(context, {
      KAFKA_BROKERS: cluster.brokers,
      KAFKA_PARTITIONS: "6",
    });
    const { admin } = await outsider(context, settings);
    const { texts } = await collect(transport);
    const acknowledged = [];
    let writing = true;
    const writer = (async () => {
      for (let from = 0; writing; from += 12) {
        const batch = numbered(12, from);
        await transport.publish(batch.map((text) => record(text))).then(
          () => acknowledged.push(...batch),
          () => {},
        );
        await new Promise((resolve) => setTimeout(resolve, 5));
      }
    })();
    context.onTestFinished(() => {
      writing = false;
    });
    async function flows() {
      const mark = acknowledged.length + 24;
      await expect.poll(() => texts.includes(acknowledged[mark]), { timeout: 45_000 }).toBe(true);
    }
    async function inSync() {
      const { topics } = await admin.fetchTopicMetadata({ topics: ["__consumer_offsets", `${settings.topicPrefix}a`] });
      return topics.every(({ partitions }) => partitions.every(({ isr }) => isr.length === 3));
    }

    await flows();
    await cluster.nodes[0].kill("SIGTERM");
    await flows();
    await cluster.nodes[0].restart();
    await expect.poll(inSync, { timeout: 45_000 }).toBe(true);
    await cluster.nodes[1].kill();
    await flows();
    writing = false;
    await writer;

    const lacking = (found) => {
      const present = new Set(found);
      return acknowledged.filter((text) => !present.has(text));
    };
    expect(lacking((await readAll(transport)).map(({ value }) => value.toString()))).toEqual([]);
    await expect.poll(() => lacking(texts)).toEqual([]);
  }, 180_000);
});
