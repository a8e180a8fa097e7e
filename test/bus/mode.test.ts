import { pino } from "pino";
import { describe, expect, it, onTestFinished } from "vitest";
import { checkMode } from "../../platform/bus/mode.js";
import { openDatabase } from "../../platform/bus/storage.js";
import { openPostgres } from "../../platform/db/postgres.js";
import { CONFIG, eventRows, pay } from "../audit/record.js";
import { clusterEnv, startBus } from "../support/bus.js";
import { escbus } from "../support/cli.js";
import { available, freshDatabaseUrl } from "../support/servers/index.js";
import { execute } from "../support/servers/postgres.js";

const log = pino({ enabled: false });
const OF_A_CLUSTER = /belongs to a cluster on Kafka, and KAFKA_BROKERS is not set: set it/;
const OF_AN_EMBEDDED_BUS = /belongs to an embedded bus, and KAFKA_BROKERS is set: unset it.*restore --move/;

const withoutKafka = ({ DATABASE_URL }) => ({ DATABASE_URL });
const open = async (env) => (await openDatabase({ env, dataFolder: "", log })).close();
/** Leaves the database as the first release wrote it. */
const removeMark = ({ DATABASE_URL }) => execute(DATABASE_URL, "drop schema escbus_mode");

async function serve(env, proposalId, meanwhile) {
  const bus = await startBus({ config: CONFIG, mode: "given", services: ["gate", "audit"], env });
  try {
    await bus.as("agent:bank-1").propose(pay(proposalId, 1), { id: proposalId });
    await expect.poll(async () => JSON.stringify(await eventRows(bus))).toContain(proposalId);
    await meanwhile?.(bus);
  } finally {
    await bus.stop();
  }
}

describe.skipIf(!available("postgres") || !available("kafka"))("a database", { timeout: 180_000 }, () => {
  it("of a cluster is refused without KAFKA_BROKERS, marked or not", async () => {
    const env = await clusterEnv();
    await serve(env, "on-kafka", async () => {
      await expect(serve(withoutKafka(env), "stray")).rejects.toThrow(OF_A_CLUSTER);
      await removeMark(env);
      await expect(serve(withoutKafka(env), "stray")).rejects.toThrow(OF_A_CLUSTER);
    });
    expect((await escbus(["doctor"], { env: withoutKafka(env) })).stdout).toMatch(OF_A_CLUSTER);
    expect((await escbus(["dead-letters", "list"], { env: withoutKafka(env) })).stderr).toMatch(OF_A_CLUSTER);
    await open(env);
  });

  it("of an embedded bus is refused with KAFKA_BROKERS, marked or not, and its move belongs to the cluster", async () => {
    const embedded = { DATABASE_URL: await freshDatabaseUrl() };
    const cluster = await clusterEnv();
    await serve(embedded, "before-the-move", async (bus) => {
      await bus.runtime.transport.publish([{ topic: "run-started", key: "", value: Buffer.from("?"), headers: {} }]);
      await expect.poll(() => bus.deadLetters()).not.toEqual([]);
    });
    await execute(embedded.DATABASE_URL, "delete from bus.records where topic = 'run-started'");
    await expect(open({ ...cluster, ...embedded })).rejects.toThrow(OF_AN_EMBEDDED_BUS);
    await removeMark(embedded);
    await expect(open({ ...cluster, ...embedded })).rejects.toThrow(OF_AN_EMBEDDED_BUS);
    await open(embedded);

    const input = (await escbus(["backup", "-"], { env: embedded })).stdout;
    expect((await escbus(["restore", "-", "--move"], { env: cluster, input })).code).toBe(0);
    await expect(open(withoutKafka(cluster))).rejects.toThrow(OF_A_CLUSTER);
    const listed = await escbus(["dead-letters", "list"], { env: withoutKafka(cluster) });
    expect([listed.code, listed.stdout]).toEqual([0, expect.stringContaining("unsigned")]);

    await removeMark(cluster);
    await serve(cluster, "after-the-move");
    await removeMark(cluster);
    await expect(open(withoutKafka(cluster))).rejects.toThrow(OF_A_CLUSTER);
    await open(cluster);
  });

  it("that was provisioned without KAFKA_BROKERS can go to a cluster, unless a bus holds it", async () => {
    const env = { DATABASE_URL: await freshDatabaseUrl(), ESCBUS_SECRET: "a-secret-0123456789" };
    expect((await escbus(["provision"], { env })).code).toBe(0);
    const db = await openPostgres(env.DATABASE_URL, { log });
    onTestFinished(() => db.close());
    const holder = await openDatabase({ env, dataFolder: "", log });
    await expect(checkMode(db, "kafka").finally(() => holder.close())).rejects.toThrow(OF_AN_EMBEDDED_BUS);
    await expect.poll(() => checkMode(db, "kafka").then(() => "free")).toBe("free");
  });
});
